"""Tensors to columns and back, as JSON or in the binary extension's little-endian form."""

import struct
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from lifebelt.model.records.columns import Column, Factored
from lifebelt.model.trees import core
from lifebelt.model.wording import excerpt
from lifebelt.service.http.replies import Refusal
from lifebelt.service.routes.v2.shapes import InputTensor

if core.IS_BUILT:
    from lifebelt.model.trees import _core

_LENGTH = struct.Struct("<I")  # before each element of a BYTES tensor


def malformed(message: str) -> Refusal:
    return Refusal.of(400, "malformed", message)


def _wrong(tensor: InputTensor, message: str) -> Refusal:
    return malformed(f"input {excerpt(tensor['name'])} {message}")


class _Shape(msgspec.Struct, array_like=True):
    records: int


class _Tensor(msgspec.Struct):
    shape: _Shape


class _Inputs(msgspec.Struct, array_like=True):
    first: _Tensor


class _Outline(msgspec.Struct):
    inputs: _Inputs


def stated_records(text: bytes) -> int:
    """From the first tensor's shape, without building any data. 0 if `text` shows none."""
    try:
        return msgspec.json.decode(text, type=_Outline).inputs.first.shape.records
    except (ValueError, RecursionError):
        return 0


def count_records(inputs: Sequence[InputTensor]) -> int:
    records = (inputs[0]["shape"] or [1])[0]
    for tensor in inputs:
        if (tensor["shape"] or [1]) not in ([records], [records, 1]):
            raise _wrong(
                tensor,
                f"must have the shape [{excerpt(records)}]: send one tensor per field, "
                "named after it, with one element per record",
            )
    return records


def read_tensors(inputs: Sequence[InputTensor], records: int, binary: bytes) -> list[Column]:
    """`binary` holds the binary tensors' data, one after another."""
    columns, start = [], 0
    for tensor in inputs:
        size = (tensor.get("parameters") or {}).get("binary_data_size")
        if size is None:
            column = _from_json(tensor)
        elif type(size) is not int or not 0 <= size <= len(binary) - start:
            raise _wrong(tensor, "has a binary_data_size that the body does not hold")
        else:
            column = _from_binary(tensor, binary[start : start + size], records)
            start += size
        if len(column) != records:
            raise _wrong(tensor, f"has {len(column):,} elements, but its shape says {records:,}")
        columns.append(column)
    if start < len(binary):
        raise malformed(f"the body has {len(binary) - start:,} bytes that no input accounts for")
    return columns


def _from_json(tensor: InputTensor) -> Column:
    if (data := tensor.get("data")) is None:
        raise _wrong(tensor, "needs either data or parameters.binary_data_size")
    if data and isinstance(data[0], list):  # the shape [records, 1], nested
        data = [row[0] if isinstance(row, list) and len(row) == 1 else row for row in data]
    return [None if value != value else value for value in data]  # NaN is missing


def _from_binary(tensor: InputTensor, data: bytes, records: int) -> Column:
    datatype = tensor["datatype"]
    if datatype == "BYTES":
        try:
            return _texts(data, records)
        except (struct.error, ValueError):
            raise _wrong(tensor, f"is not {records:,} length-prefixed UTF-8 strings") from None
    dtype = np.dtype(datatype.lower().replace("fp", "float")).newbyteorder("<")
    if len(data) != records * dtype.itemsize:
        raise _wrong(tensor, f"has {len(data):,} bytes, which is not {records:,} of {datatype}")
    values = np.frombuffer(data, dtype)
    column: Column = values.tolist() if datatype == "BOOL" else values  # not read as 0 and 1
    return column


def _texts(data: bytes, count: int) -> Column:
    if core.IS_BUILT and count > 0:
        distinct, places = _core.factor_tensor(data, count)
        return Factored(list(map(bytes.decode, distinct)), places)
    texts, end, unpack = [], 0, _LENGTH.unpack_from
    for _ in range(count):
        start = end + 4
        end = start + unpack(data, end)[0]
        texts.append(data[start:end].decode())
    if end != len(data):
        raise struct.error
    return texts


def to_binary(values: Any) -> bytes:
    """`values` is an array of floats, or a list of strings."""
    if isinstance(values, np.ndarray):
        return values.astype("<f8", copy=False).tobytes()
    encoded = {text: _LENGTH.pack(len(text.encode())) + text.encode() for text in set(values)}
    return b"".join(map(encoded.__getitem__, values))
