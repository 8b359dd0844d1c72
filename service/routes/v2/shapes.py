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
NO_SUCH_MODEL = {
    "description": "No such model.",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/V2Error"}}},
}

Datatype = Literal[
    "BOOL", "UINT8", "UINT16", "UINT32", "UINT64", "INT8", "INT16", "INT32", "INT64",
    "FP16", "FP32", "FP64", "BYTES",
]  # fmt: skip
Parameters = dict[str, Any] | None

_described = with_config(ConfigDict(use_attribute_docstrings=True))


@_described
class TensorMetadata(TypedDict):
    name: str
    """Its name."""
    datatype: Datatype
    """The type of its elements."""
    shape: list[int]
    """The number of records first, with -1 for any number."""


@_described
class InputTensor(TypedDict):
    name: str
    """Its name."""
    datatype: Datatype
    """The type of its elements."""
    shape: Annotated[list[Annotated[int, Field(ge=0, lt=2**63)]], Field(max_length=2)]
    """The number of records first, with -1 for any number."""
    parameters: NotRequired[Parameters]
    """Extras, such as those of the binary tensor extension."""
    data: NotRequired[list[Any] | None]
    """Its elements, unless they follow the JSON in binary."""


@_described
class RequestedOutput(TypedDict):
    name: str
    """Its name."""
    parameters: NotRequired[Parameters]
    """Extras, such as those of the binary tensor extension."""


@_described
class InferRequest(TypedDict):
    id: NotRequired[str | None]
    """Echoed in the response."""
    parameters: NotRequired[Parameters]
    """Extras, such as those of the binary tensor extension."""
    inputs: Annotated[list[InputTensor], Field(min_length=1, fail_fast=True)]
    """One tensor per field."""
    outputs: NotRequired[Annotated[list[RequestedOutput], Field(fail_fast=True)] | None]
    """The tensors of the answer."""


@_described
class OutputTensor(TypedDict):
    name: str
    """Its name."""
    datatype: Datatype
    """The type of its elements."""
    shape: list[int]
    """The number of records first."""
    parameters: NotRequired[dict[str, int]]
    """Extras, such as those of the binary tensor extension."""
    data: NotRequired[list[float] | list[str]]
    """Its elements, unless they follow the JSON in binary."""


@_described
class InferResponse(TypedDict):
    model_name: str
    """The model that answered."""
    model_version: str
    """Its id."""
    id: NotRequired[str]
    """Echoed in the response."""
    parameters: dict[str, int]
    """Extras, such as those of the binary tensor extension."""
    outputs: list[OutputTensor]
    """The tensors of the answer."""


@_described
class ServerMetadata(TypedDict):
    name: str
    """Its name."""
    version: str
    """Lifebelt's version."""
    extensions: list[str]
    """The protocol's extensions that are supported."""


@_described
class ModelMetadata(TypedDict):
    name: str
    """Its name."""
    versions: list[str]
    """The model's id, which is its one version."""
    platform: str
    """What trained it."""
    inputs: list[TensorMetadata]
    """One tensor per field."""
    outputs: list[TensorMetadata]
    """The tensors of the answer."""


@_described
class Live(TypedDict):
    live: bool
    """Whether the process is up."""


@_described
class Ready(TypedDict):
    name: NotRequired[str]
    """Its name."""
    ready: bool
    """Whether it can answer."""


def input_tensors(schema: Schema) -> list[TensorMetadata]:
    return [
        {"name": feature.name, "datatype": feature.datatype(), "shape": [-1]}
        for feature in schema.features_and_time
    ]


def output_tensors(records: int, trees: int) -> dict[str, TensorMetadata]:
    tensors: list[TensorMetadata] = [
        {"name": "probability", "datatype": "FP64", "shape": [records]},
        {"name": "prediction", "datatype": "BYTES", "shape": [records]},
        {"name": "log_odds", "datatype": "FP64", "shape": [records]},
        {"name": "tree_contributions", "datatype": "FP64", "shape": [records, trees]},
    ]
    return {tensor["name"]: tensor for tensor in tensors}
