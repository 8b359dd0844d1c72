"""Parses a JSON body. An invalid one is parsed a second time, to name the faulty field."""

import codecs
import json
import math
from collections.abc import Iterator
from typing import Any

import jiter
import msgspec
import numpy as np

from lifebelt.model.kinds.number import NumberField
from lifebelt.model.records.columns import Column, Factored, as_values
from lifebelt.model.records.encoder import Encoder, WrongName
from lifebelt.model.records.fields import Field
from lifebelt.model.trees import core
from lifebelt.service.http.replies import ErrorDetail, Place, Refusal
from lifebelt.service.limits import QUICK_BODY

if core.IS_BUILT:
    from lifebelt.model.trees import _core

_DEEPEST = 8  # levels; more than any valid request has
_NUMPY_FROM = 8000  # bytes, from which NumPy counts faster than `bytes.count`


class _Skipped(msgspec.Struct, gc=False):
    """An object whose members are not read."""


def parse_json(body: bytes, containers: int, values: int, nan_allowed: bool = False) -> Any:
    """Refuses, unparsed, a body with over `containers` arrays and objects or `values` values."""
    body = body.removeprefix(codecs.BOM_UTF8)
    # Parsing holds the GIL, and a body of brackets needs about 30 times its size in memory.
    if may_exceed_limits(body, containers, values) and may_exceed_limits(
        _outside_strings(body), containers, values
    ):
        message = "the body holds more values than any allowed request; send fewer records"
        raise Refusal.of(413, "too_many_records", message)
    try:
        return jiter.from_json(body, allow_inf_nan=nan_allowed, catch_duplicate_keys=True)
    except ValueError as error:
        reason = f"the body is not valid JSON in UTF-8: {error}" if body else "the body is empty"
    refusal = Refusal(422, _faulty_fields(body, nan_allowed))
    raise refusal if refusal.errors else Refusal.of(422, "json_invalid", reason)


def parse_columns(body: bytes, encoder: Encoder) -> list[tuple[str, Column]] | None:
    """Each key with its values, if every object is flat and has the same known keys, in order.

    This fast path for the usual batch makes no object for each value. It returns None for any
    other body, or without the compiled core. `parse_json` then reads it, and reports any errors.
    """
    if not core.IS_BUILT or not (table := _core.JsonColumns(body)).rows:
        return None
    try:
        keys = jiter.from_json(table.keys())
        if len(set(keys)) < len(keys) or not encoder.names_by_role(keys):
            return None
        fields = [encoder.fields.get(encoder.role_of(key) or "") for key in keys]
        return [(key, _column(table, place, fields[place])) for place, key in enumerate(keys)]
    except (ValueError, WrongName):
        return None


def _column(table: "_core.JsonColumns", place: int, field: Field | None) -> Column:
    is_number = isinstance(field, NumberField)
    if is_number and (numbers := table.numbers(place)) is not None:
        return numbers
    distinct, places = table.factor(place)
    column = Factored(jiter.from_json(distinct, allow_inf_nan=False, cache_mode="none"), places)
    return as_values(column) if is_number else column  # numbers are read fastest from a list


def count(text: bytes, byte: bytes) -> int:
    if len(text) < _NUMPY_FROM:
        return text.count(byte)
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == byte[0]))


def count_objects(body: bytes) -> int:
    """The length of an array of objects, without building them. 0 for any other body."""
    try:
        return len(msgspec.json.decode(body, type=list[_Skipped]))
    except (ValueError, RecursionError):
        return 0


def may_exceed_limits(text: bytes, containers: int, values: int) -> bool:
    """Whether a large text may pass the limits. Brackets and commas in strings count too."""
    if len(text) <= QUICK_BODY:
        return False
    return count(text, b"{") + count(text, b"[") > containers or count(text, b",") > values


def _outside_strings(body: bytes) -> bytes:
    without_escapes = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    codes = np.frombuffer(without_escapes, np.uint8)
    is_inside = np.logical_xor.accumulate(codes == ord('"'))
    return codes[~is_inside].tobytes()


class _Pairs(list[tuple[str, Any]]):
    """An object's members as they were sent."""


def _faulty_fields(body: bytes, nan_allowed: bool) -> Iterator[ErrorDetail]:
    """Locates repeated keys, NaN and broken Unicode. Unlike jiter, `json` can parse those."""
    text = body.decode("utf-8", "surrogateescape")
    try:
        document = json.loads(text, object_pairs_hook=_Pairs, parse_int=float)
    except (ValueError, RecursionError):
        return
    yield from _faults(document, ("body",), nan_allowed)


def _faults(value: Any, place: Place, nan_allowed: bool) -> Iterator[ErrorDetail]:
    if len(place) > _DEEPEST:
        return
    if isinstance(value, _Pairs):
        seen = set()
        for key, member in value:
            if key in seen:
                yield ErrorDetail.at((*place, key), "duplicate_field", "is given twice; keep one")
            seen.add(key)
            yield from _faults(key, (*place, key), nan_allowed)
            yield from _faults(member, (*place, key), nan_allowed)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _faults(item, (*place, index), nan_allowed)
    elif isinstance(value, float):
        if math.isinf(value) or (math.isnan(value) and not nan_allowed):
            message = "must be a finite number; use null for a missing value"
            yield ErrorDetail.at(place, "finite_number", message)
    elif isinstance(value, str) and not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            message = "is not valid Unicode; send the body as UTF-8"
            yield ErrorDetail.at(place, "string_unicode", message)
