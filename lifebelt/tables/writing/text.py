"""CSV, TSV, JSON and JSON Lines."""

import re
from collections.abc import Iterable
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from lifebelt.model.json_text import to_json
from lifebelt.model.records.units import split_unit
from lifebelt.tables.results import Flat, Scored, with_free_names

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")


def write_json(parts: Iterable[Scored], stream: BinaryIO, as_array: bool) -> None:
    """Writes one object per line, with or without an array around them."""
    before, between, end = (b"[\n", b",\n", b"\n]\n") if as_array else (b"", b"\n", b"\n")
    for rows, results in parts:
        inputs = {name: cells.values() for name, cells in rows.columns.items()}
        columns = inputs | with_free_names(results.nested() if results else {}, inputs)
        for row in zip(*columns.values(), strict=True):
            stream.write(before + to_json(dict(zip(columns, row, strict=True))))
            before = between
    stream.write(end)


def write_delimited(parts: Iterable[Flat], stream: BinaryIO, separator: str) -> None:
    for index, (rows, added) in enumerate(parts):
        if index == 0:
            names = _fields(pa.array([*rows.columns, *added]), separator)
            stream.write(f"{separator.join(names.to_pylist())}\n".encode())
        arrays = [*(cells.to_arrow_text() for cells in rows.columns.values()), *added.values()]
        columns = [_fields(array, separator) for array in arrays]
        lines = pc.binary_join_element_wise(*columns, separator, null_handling="replace")
        stream.write("\n".join([*lines.to_pylist(), ""]).encode())


def _fields(array: Any, separator: str) -> Any:
    """Text or floats, quoted and escaped. Most need neither, and are never converted to Python."""
    if array.type == pa.float64():
        # A whole number keeps its ".0", so that a reader sees a column of floats.
        return pc.replace_substring_regex(array.cast(pa.string()), r"^-?\d+$", r"\0.0")
    needs_quotes = re.compile(f'["\r\n{separator}]')
    rows = pc.match_substring_regex(array, f"^[^0-9A-Za-z]|{needs_quotes.pattern}").fill_null(False)
    if not rows.true_count:
        return array
    texts = map(_harmless, array.filter(rows).to_pylist())
    fields = ['"{}"'.format(t.replace('"', '""')) if needs_quotes.search(t) else t for t in texts]
    return pc.replace_with_mask(array, rows, pa.array(fields, pa.string()))


def _harmless(text: str) -> str:
    """Prefixes an apostrophe to text that a spreadsheet would run as a formula."""
    if not _FORMULA.match(text):
        return text
    amount = split_unit(text)
    is_number = amount.marks_that_fit() and not any(map(str.isalpha, amount.unit or ""))
    return text if is_number else f"'{text}"
