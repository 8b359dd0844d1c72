"""A fast path for the usual batch: a JSON array whose objects all have the same keys.

Decoding it into structs and then columns avoids making a dict for each record.
"""

from functools import lru_cache
from typing import Any

import msgspec

from lifebelt.model.records.columns import Column
from lifebelt.model.records.encoder import Encoder, WrongName
from lifebelt.service.http.json_body import count


def parse_columns(body: bytes, encoder: Encoder) -> list[tuple[str, Column]] | None:
    """Each key with its values, if every object has the same known keys, once each.

    Returns None for any other array. The general parser then reads it, and reports any errors.
    """
    first = body[1 : body.find(b"}") + 1]
    try:
        keys = tuple(msgspec.json.decode(first, type=dict[str, msgspec.Raw]))
        # Every key is followed by a colon, so an extra colon may mean that a key is repeated.
        if first.count(b":") != len(keys) or not encoder.names_by_role(keys):
            return None
        rows = _decoder(keys).decode(body)
    except (ValueError, RecursionError, WrongName):
        return None
    if count(body, b":") != len(rows) * len(keys):
        return None
    return list(zip(keys, zip(*map(msgspec.structs.astuple, rows), strict=True), strict=True))


@lru_cache(16)
def _decoder(keys: tuple[str, ...]) -> "msgspec.json.Decoder[list[Any]]":
    names = {f"key_{place}": key for place, key in enumerate(keys)}
    row = msgspec.defstruct("Row", names, rename=names, forbid_unknown_fields=True, gc=False)
    return msgspec.json.Decoder(list[row])  # type: ignore[valid-type]
