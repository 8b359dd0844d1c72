"""Answers, and anything else that Lifebelt sends or saves, as JSON."""

from typing import Any

import msgspec
import orjson


def _array_to_json(array: Any) -> msgspec.Raw | float:
    if isinstance(array, float):  # of a subclass
        return float(array)
    # orjson reads NumPy's memory directly, in half the time that going through a list takes.
    return msgspec.Raw(orjson.dumps(array, option=orjson.OPT_SERIALIZE_NUMPY))


_ENCODER = msgspec.json.Encoder(enc_hook=_array_to_json)


def to_json(value: Any) -> bytes:
    return _ENCODER.encode(value)


def extend_array(array: bytearray, items: list[Any]) -> None:
    """Adds items to a JSON array, which may be yet to begin."""
    end = len(array) - 1
    _ENCODER.encode_into(items, array, max(end, 0))
    if end > 0:
        array[end] = ord(",")  # where the old array closed and the new one opens


def to_plain(value: Any) -> Any:
    """What a reader of `to_json(value)` would get."""
    return msgspec.to_builtins(value, enc_hook=lambda array: array.tolist())
