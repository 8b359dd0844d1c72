"""Encodes answers, and anything else that Lifebelt sends or saves, as JSON."""

from typing import Any

import msgspec
import orjson


def _array_to_json(array: Any) -> msgspec.Raw | float:
    if isinstance(array, float):  # a subclass of float, which msgspec does not encode itself
        return float(array)
    # orjson reads NumPy's memory directly. Going through a list takes half as long again.
    return msgspec.Raw(orjson.dumps(array, option=orjson.OPT_SERIALIZE_NUMPY))


_ENCODER = msgspec.json.Encoder(enc_hook=_array_to_json)


def to_json(value: Any) -> bytes:
    return _ENCODER.encode(value)


def extend_array(array: bytearray, items: list[Any]) -> None:
    """Appends items to an encoded JSON array in place. An empty buffer starts a new array."""
    end = len(array) - 1
    _ENCODER.encode_into(items, array, max(end, 0))
    if end > 0:
        array[end] = ord(",")  # where the old array closed and the new one opens


def to_plain(value: Any) -> Any:
    """Converts to the dicts, lists and scalars that parsing `to_json(value)` would give."""
    return msgspec.to_builtins(value, enc_hook=lambda array: array.tolist())
