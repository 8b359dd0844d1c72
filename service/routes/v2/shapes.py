"""The protocol's messages, and the tensors that a model takes and gives."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from lifebelt.model.schema import Schema

TAG = "Open Inference Protocol"
NAME_PARAMETER = {
    "name": "name",
    "in": "path",
    "description": "The model's name.",
    "required": True,
    "schema": {"type": "string"},
}

Datatype = Literal[
    "BOOL", "UINT8", "UINT16", "UINT32", "UINT64", "INT8", "INT16", "INT32", "INT64",
    "FP16", "FP32", "FP64", "BYTES",
]  # fmt: skip

# pydantic does not pass a field's docstring on to subclasses, so shared fields are annotated.
_EXTRAS = Field(description="Extras, such as those of the binary tensor extension.")
_DATA = Field(description="Its elements, unless they follow the JSON in binary.")
_SHAPE = Field(description="The number of records first.")
_Parameters = Annotated[dict[str, Any] | None, _EXTRAS]


@with_config(ConfigDict(use_attribute_docstrings=True))
class _Message(TypedDict):
    """Its subclasses' docstrings of fields appear in OpenAPI."""


class _Named(_Message):
    name: Annotated[str, Field(description="Its name.")]


class _Tensor(_Named):
    datatype: Annotated[Datatype, Field(description="The type of its elements.")]


class TensorMetadata(_Tensor):
    shape: list[int]
    """The number of records first. It is -1 here, and a request gives the true number."""


class InputTensor(_Tensor):
    shape: Annotated[list[Annotated[int, Field(ge=0, lt=2**63)]], Field(max_length=2), _SHAPE]
    parameters: NotRequired[_Parameters]
    data: NotRequired[Annotated[list[Any] | None, _DATA]]


class RequestedOutput(_Named):
    parameters: NotRequired[_Parameters]


class InferRequest(_Message):
    id: NotRequired[str | None]
    """Echoed in the response."""
    parameters: NotRequired[_Parameters]
    inputs: Annotated[list[InputTensor], Field(min_length=1, fail_fast=True)]
    """One tensor per field."""
    outputs: NotRequired[Annotated[list[RequestedOutput], Field(fail_fast=True)] | None]
    """The tensors of the answer."""


class OutputTensor(_Tensor):
    shape: Annotated[list[int], _SHAPE]
    parameters: NotRequired[Annotated[dict[str, int], _EXTRAS]]
    data: NotRequired[Annotated[list[float] | list[str], _DATA]]


class InferResponse(_Message):
    model_name: str
    """The model that answered."""
    model_version: str
    """Its id."""
    id: NotRequired[str]
    """Echoed in the response."""
    parameters: Annotated[dict[str, int], _EXTRAS]
    outputs: list[OutputTensor]
    """The tensors of the answer."""


class ServerMetadata(_Named):
    version: str
    """Lifebelt's version."""
    extensions: list[str]
    """The protocol's extensions that are supported."""


class ModelMetadata(_Named):
    versions: list[str]
    """The model's id, which is its one version."""
    platform: str
    """What trained it."""
    inputs: list[TensorMetadata]
    """One tensor per field."""
    outputs: list[TensorMetadata]
    """The tensors of the answer."""


class Live(_Message):
    live: bool
    """Whether the process is up."""


class Ready(_Message):
    name: NotRequired[str]
    """Its name."""
    ready: bool
    """Whether it can answer."""


def input_tensors(schema: Schema) -> list[TensorMetadata]:
    return [
        {"name": feature.name, "datatype": feature.datatype(), "shape": [-1]}
        for feature in schema.record_fields
    ]


def output_tensors(records: int, trees: int) -> dict[str, TensorMetadata]:
    tensors: list[TensorMetadata] = [
        {"name": "probability", "datatype": "FP64", "shape": [records]},
        {"name": "prediction", "datatype": "BYTES", "shape": [records]},
        {"name": "log_odds", "datatype": "FP64", "shape": [records]},
        {"name": "threshold", "datatype": "FP64", "shape": [records]},
        {"name": "tree_contributions", "datatype": "FP64", "shape": [records, trees]},
    ]
    return {tensor["name"]: tensor for tensor in tensors}
