"""JSON (an array of records, or records one after another) and JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import IO, Any

from lifebelt.model.records.encoder import WHOLE_TABLE, holds_a_table
from lifebelt.model.records.names import fold
from lifebelt.model.wording import excerpt
from lifebelt.tables.cells import Cell, Cells, to_cell
from lifebelt.tables.reading.json_stream import DEEPEST, TOO_DEEP, JsonObject, stream_values
from lifebelt.tables.reading.text import UNDECODED, read_lines
from lifebelt.tables.table import LONGEST_LINE, MOST_COLUMNS, TOO_WIDE, Origin, Table, chunk_rows

# Every row has a cell for every key, so keys that are data, such as ids, would cost rows x rows.
_MOST_ABSENT_KEYS = 1000
_TOO_MANY_KEYS = (
    f"the records so far have over {_MOST_ABSENT_KEYS:,} more keys than any one of them; "
    "give every record the same keys, and put ids and dates in the values"
)
_LONGEST_INTEGER = 18  # digits that always fit in 64 bits; a longer integer is kept as text


@dataclass(frozen=True)
class _Unreadable:
    reason: str


def read_json(text: IO[str], head: str, origin: Origin) -> Iterator[Table]:
    """`head` is how the file starts."""
    first_line = head.lstrip().splitlines()[0].rstrip()
    is_array = first_line.startswith("[")
    if not is_array and not first_line.endswith(("{", "[", ",")):
        return chunks_of(origin, _line_values(text, origin.name), _MOST_ABSENT_KEYS)
    values = stream_values(text, is_array, origin.name)
    return chunks_of(replace(origin, unit="record"), enumerate(values, 1), _MOST_ABSENT_KEYS)


def _line_values(text: IO[str], name: str) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    for number, line in enumerate(read_lines(text, name), 1):
        if not line.strip():
            continue
        try:
            value = decoder.decode(line)
        except RecursionError:
            value = _Unreadable(TOO_DEEP)
        except ValueError as error:
            cause = getattr(error, "msg", "a number is too long").lower()
            value = _Unreadable(f"is not valid JSON ({cause}): {excerpt(line)}")
        if line.count("[") + line.count("{") > DEEPEST and _is_deeper(value, DEEPEST):
            value = _Unreadable(TOO_DEEP)
        yield number, value


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    members = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper(each, levels - 1) for each in members)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    plain = dict(pairs)
    return plain if len(plain) == len(pairs) else JsonObject(pairs)


def chunks_of(
    origin: Origin, values: Iterator[tuple[int, Any]], most_absent: int = MOST_COLUMNS
) -> Iterator[Table]:
    origin = replace(origin, gains_columns=True)
    keys = _Keys()
    records: dict[int, dict[str, Cell] | _Unreadable] = {}  # by line
    characters = widest = 0
    for line, value in values:
        if isinstance(value, dict) and len(value) > MOST_COLUMNS:
            raise origin.error(line, TOO_WIDE)
        record = records[line] = _record(value, keys)
        if len(keys.columns) > MOST_COLUMNS:
            raise origin.error(line, f"the table {TOO_WIDE}")
        if isinstance(record, dict):
            characters += sum(len(cell) for cell in record.values() if isinstance(cell, str))
            widest = max(widest, len(record))
            if len(keys.columns) > widest + most_absent:
                raise origin.error(line, _TOO_MANY_KEYS)
        if len(records) >= chunk_rows(len(keys.columns)) or characters > LONGEST_LINE:
            yield _table(origin, keys.columns, records)
            records, characters = {}, 0
    if records:
        yield _table(origin, keys.columns, records)


def _table(
    origin: Origin, names: Iterable[str], records: dict[int, dict[str, Cell] | _Unreadable]
) -> Table:
    rows = list(records.values())
    faults = {row: each.reason for row, each in enumerate(rows) if isinstance(each, _Unreadable)}
    cells = [{} if isinstance(each, _Unreadable) else each for each in rows]
    columns = {name: Cells.of_values([each.get(name) for each in cells]) for name in names}
    lines = list(records)
    if faults and not columns:  # no record was readable, so the table has no columns
        raise origin.error(lines[min(faults)], faults[min(faults)])
    return Table(origin, columns, lines, faults)


class _Keys:
    """The columns that the records' keys have named so far."""

    def __init__(self) -> None:
        self.columns: dict[str, None] = {}
        self._by_key: dict[str, str] = {}
        self._by_folded: dict[str, str] = {}

    def column(self, key: str, record: dict[str, Any]) -> str:
        if key not in self._by_key:
            # Keys that differ only in case or spacing are one column, unless a record has both.
            twin = self._by_folded.setdefault(fold(key), key.strip())
            self._by_key[key] = key.strip() if twin in record else twin
            self.columns[self._by_key[key]] = None
        return self._by_key[key]


def _record(value: Any, keys: _Keys) -> dict[str, Cell] | _Unreadable:
    if isinstance(value, _Unreadable):
        return value
    if not isinstance(value, dict):
        return _Unreadable(f"must be a JSON object with one key per column; got {excerpt(value)}")
    if isinstance(value, JsonObject) and value.doubled is not None:
        return _Unreadable(f"gives the key {excerpt(value.doubled)} twice; keep one")
    if holds_a_table(value):
        return _Unreadable(WHOLE_TABLE)
    cells = list(map(_cell, value.values()))
    text = "".join([*value, *(cell for cell in cells if isinstance(cell, str))])
    if not text.isascii() and UNDECODED.search(text):
        return _Unreadable("is not valid Unicode; save the file as UTF-8, or give --encoding")
    record = {keys.column(key, value): cell for key, cell in zip(value, cells, strict=True)}
    if len(record) < len(value):
        return _Unreadable("gives one key in two spellings; keep one")
    return record


def _cell(value: Any) -> Cell:
    if type(value) is int and abs(value) >= 10**_LONGEST_INTEGER:
        return str(value)
    return to_cell(value)
