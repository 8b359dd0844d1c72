"""An array whose objects all have the same keys, as a table's rows do, parsed into columns.

Decoding into structs takes a third of the time that dicts take.
"""

from functools import lru_cache
from typing import Any

import msgspec

from lifebelt.service.http.json_body import count


def first_keys(body: bytes) -> tuple[str, ...]:
    """The keys of the array's first object, or none if they are not plain to see."""
    first = body[1 : body.find(b"}") + 1]
    try:
        keys = tuple(msgspec.json.decode(first, type=dict[str, msgspec.Raw]))
    except (ValueError, RecursionError):
        return ()
    return keys if body.startswith(b"[") and first.count(b":") == len(keys) else ()


def parse_columns(body: bytes, keys: tuple[str, ...]) -> list[tuple[Any, ...]] | None:
    """A column for each key. None unless every object has exactly those keys, once each."""
    try:
        rows = _decoder(keys).decode(body)
    except (ValueError, RecursionError):
        return None
    # Each key has one colon, so any more may belong to a doubled key.
    if count(body, b":") != len(rows) * len(keys):
        return None
    return list(zip(*map(msgspec.structs.astuple, rows), strict=True))


@lru_cache(16)
def _decoder(keys: tuple[str, ...]) -> "msgspec.json.Decoder[list[Any]]":
    names = {f"key_{place}": key for place, key in enumerate(keys)}
    row = msgspec.defstruct("Row", names, rename=names, forbid_unknown_fields=True, gc=False)
    return msgspec.json.Decoder(list[row])  # type: ignore[valid-type]
