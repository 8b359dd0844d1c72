"""The protocol's messages, and the tensors that a model takes and gives."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from lifebelt.model.schema import Feature, Schema

TAG = "Open Inference Protocol"
NAME_PARAMETER = {"name": "name", "in": "path", "required": True, "schema": {"type": "string"}}
NO_SUCH_MODEL = {
    "description": "No such model.",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/V2Error"}}},
}

Datatype = Literal[
    "BOOL", "UINT8", "UINT16", "UINT32", "UINT64", "INT8", "INT16", "INT32", "INT64",
    "FP16", "FP32", "FP64", "BYTES",
]  # fmt: skip
Parameters = dict[str, Any] | None


class TensorMetadata(TypedDict):
    name: str
    datatype: Datatype
    shape: list[int]


class InputTensor(TypedDict):
    name: str
    datatype: Datatype
    shape: Annotated[list[Annotated[int, Field(ge=0, lt=2**63)]], Field(max_length=2)]
    parameters: NotRequired[Parameters]
    data: NotRequired[list[Any] | None]


class RequestedOutput(TypedDict):
    name: str
    parameters: NotRequired[Parameters]


class InferRequest(TypedDict):
    id: NotRequired[str | None]
    parameters: NotRequired[Parameters]
    inputs: Annotated[list[InputTensor], Field(min_length=1, fail_fast=True)]
    outputs: NotRequired[Annotated[list[RequestedOutput], Field(fail_fast=True)] | None]


class OutputTensor(TensorMetadata):
    parameters: NotRequired[dict[str, int]]
    data: NotRequired[list[float] | list[str]]


class InferResponse(TypedDict):
    model_name: str
    model_version: str
    id: NotRequired[str]
    parameters: dict[str, int]
    outputs: list[OutputTensor]


class ServerMetadata(TypedDict):
    name: str
    version: str
    extensions: list[str]


class ModelMetadata(TypedDict):
    name: str
    versions: list[str]
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


class Live(TypedDict):
    live: bool


class Ready(TypedDict):
    name: NotRequired[str]
    ready: bool


def input_tensors(schema: Schema) -> list[TensorMetadata]:
    return [
        {"name": feature.name, "datatype": _datatype(feature), "shape": [-1]}
        for feature in schema.features_and_time
    ]


def _datatype(feature: Feature) -> Datatype:
    if feature.categories:
        by_type: dict[type, Datatype] = {bool: "BOOL", int: "INT64", str: "BYTES"}
        return by_type[type(feature.categories[0])]
    return "BYTES" if feature.dates else "FP64"


def output_tensors(records: int, trees: int) -> dict[str, TensorMetadata]:
    tensors: list[TensorMetadata] = [
        {"name": "probability", "datatype": "FP64", "shape": [records]},
        {"name": "prediction", "datatype": "BYTES", "shape": [records]},
        {"name": "log_odds", "datatype": "FP64", "shape": [records]},
        {"name": "tree_contributions", "datatype": "FP64", "shape": [records, trees]},
    ]
    return {tensor["name"]: tensor for tensor in tensors}
