"""JSON (an array of records, or records one after another) and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import ijson

from lifebelt.model.errors import LifebeltError
from lifebelt.model.records.names import Names
from lifebelt.model.wording import excerpt
from lifebelt.tables.cells import Cell, Cells, to_cell
from lifebelt.tables.reading.text import UNDECODED, split_lines
from lifebelt.tables.table import Origin, Table, chunk_rows

# Python's json module writes these for floats, though JSON has no such values.
_NOT_FINITE = re.compile(r'(?<!\\)(":\s*)(NaN|-?Infinity)(?=\s*(?:[,}]|$))')
_AS_JSON = {"NaN": "null", "Infinity": "1e999", "-Infinity": "-1e999"}
_LONGEST_INTEGER = 18  # digits that surely fit 64 bits. A longer one is kept whole, as text


@dataclass(frozen=True)
class _Unreadable:
    reason: str


class _Object(dict[str, Any]):
    """A JSON object that remembers a key given twice, which a plain dict would hide."""

    doubled: str | None = None

    def __init__(self, pairs: Iterable[tuple[str, Any]] = ()) -> None:
        for key, value in pairs:
            self[key] = value

    def __setitem__(self, key: str, value: Any) -> None:
        if key in self:
            self.doubled = key
        super().__setitem__(key, value)


def read_json(blocks: Iterator[str], head: str, name: str) -> Iterator[Table]:
    """`head` is how the file starts."""
    first_line = head.lstrip().splitlines()[0].rstrip()
    is_array = first_line.startswith("[")
    if not is_array and not first_line.endswith(("{", "[", ",")):
        return _chunks(Origin(name, "line"), _line_values(blocks))
    return _chunks(Origin(name, "record"), enumerate(_document_values(blocks, is_array, name), 1))


def _line_values(blocks: Iterator[str]) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    for number, line in enumerate(split_lines(blocks), 1):
        if not line.strip():
            continue
        try:
            yield number, decoder.decode(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too long or too deeply nested").lower()
            yield number, _Unreadable(f"is not valid JSON ({cause}): {excerpt(line)}")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    plain = dict(pairs)
    return plain if len(plain) == len(pairs) else _Object(pairs)


def _document_values(blocks: Iterator[str], is_array: bool, name: str) -> Iterator[Any]:
    values = ijson.sendable_list()
    parser = ijson.items_coro(
        values, "item" if is_array else "", map_type=_Object, multiple_values=not is_array
    )
    line = 1
    try:
        # Fed by the line, because the parser's errors do not say where they are.
        for piece in _pieces(blocks):
            parser.send(
                _NOT_FINITE.sub(lambda found: found[1] + _AS_JSON[found[2]], piece).encode()
            )
            yield from values
            values.clear()
            line += piece.endswith("\n")
        parser.close()
    except (ijson.JSONError, ValueError) as error:
        cause = str(error).splitlines()[0].rpartition("error: ")[2].rstrip(".")
        raise LifebeltError(f"{name}, line {line} is not valid JSON ({cause}).") from error
    yield from values


def _pieces(blocks: Iterator[str]) -> Iterator[str]:
    """Lines, or parts of a long one that end after a comma, and so never inside a NaN."""
    rest = ""
    for block in blocks:
        text, comma, rest = (rest + block).rpartition(",")
        yield from (text + comma).splitlines(keepends=True)
    yield from rest.splitlines(keepends=True)


def _chunks(origin: Origin, values: Iterator[tuple[int, Any]]) -> Iterator[Table]:
    column_of: dict[str, str] = {}  # by each spelling of a key
    for first in values:
        width = len(first[1]) if isinstance(first[1], dict) else 0
        records: list[dict[str, Cell]] = []
        lines = []
        faults = {}
        for line, value in chain([first], islice(values, chunk_rows(width) - 1)):
            record = _record(value, column_of)
            if isinstance(record, _Unreadable):
                faults[len(records)] = record.reason
                record = {}
            records.append(record)
            lines.append(line)
        columns = {
            name: Cells.of_values([record.get(name) for record in records])
            for name in dict.fromkeys(column_of.values())
        }
        yield Table(origin, columns, lines, faults)


def _record(value: Any, column_of: dict[str, str]) -> dict[str, Cell] | _Unreadable:
    """A value's cells by column. Its new keys are added to `column_of`."""
    if isinstance(value, _Unreadable):
        return value
    if not isinstance(value, dict):
        return _Unreadable(f"must be a JSON object with one key per column; got {excerpt(value)}")
    if isinstance(value, _Object) and value.doubled is not None:
        return _Unreadable(f"gives the key {excerpt(value.doubled)} twice; keep one")
    if value and all(isinstance(cell, dict | list) for cell in value.values()):
        return _Unreadable(
            "holds a whole table, not a row; save an array of objects (pandas: orient='records')"
        )
    cells = list(map(_cell, value.values()))
    text = "".join([*value, *(cell for cell in cells if isinstance(cell, str))])
    if not text.isascii() and UNDECODED.search(text):
        return _Unreadable("holds text that is not valid Unicode; save the file as UTF-8")

    if not value.keys() <= column_of.keys():
        # A key that is respelt in a later record is the same column.
        absent = Names({name: name for name in column_of.values() if name not in value})
        for key in value:
            column_of.setdefault(key, absent.find(key) or key.strip())
    record = dict(zip(map(column_of.__getitem__, value), cells, strict=True))
    if len(record) < len(value):
        return _Unreadable("gives one key in two spellings; keep one")
    return record


def _cell(value: Any) -> Cell:
    if type(value) is int and abs(value) >= 10**_LONGEST_INTEGER:
        return str(value)
    return to_cell(value)
