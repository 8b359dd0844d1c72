"""CSV, TSV, JSON and JSON Lines."""

import csv
import re
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from lifebelt.model.json_text import to_json
from lifebelt.model.records.units import split_unit
from lifebelt.model.reporter import Reporter
from lifebelt.tables.cells import Cells
from lifebelt.tables.writing.rows import FixedColumns, Rows

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")


class JsonWriter:
    """An object a line, with or without an array around them."""

    def __init__(self, stream: BinaryIO, as_array: bool) -> None:
        self._stream = stream
        self._before_next = b"[\n" if as_array else b""
        self._between = b",\n" if as_array else b"\n"
        self._end = b"\n]\n" if as_array else b"\n"

    def write(self, rows: Rows) -> None:
        columns = rows.nested()
        for row in zip(*columns.values(), strict=True):
            self._stream.write(self._before_next + to_json(dict(zip(columns, row, strict=True))))
            self._before_next = self._between

    def finish(self) -> None:
        self._stream.write(self._end)


class DelimitedWriter:
    def __init__(self, stream: BinaryIO, separator: str, reporter: Reporter) -> None:
        self._stream = stream
        self._separator = separator
        self._columns = FixedColumns(reporter)
        self._has_header = False

    def write(self, rows: Rows) -> None:
        inputs, added = self._columns.of(rows)
        if not self._has_header:
            self._write_rows([_harmless(Cells.of_text([*inputs, *added]))])
            self._has_header = True
        columns = [*map(_harmless, inputs.values()), *map(_result_texts, added.values())]
        self._write_rows(zip(*columns, strict=True))

    def finish(self) -> None:
        pass

    def _write_rows(self, rows: Iterable[Sequence[Any]]) -> None:
        # Before Python 3.13, csv quotes a cell for a "\r" only if its own lines end in one.
        lines: list[str] = []
        collector = SimpleNamespace(write=lines.append)
        csv.writer(collector, delimiter=self._separator, lineterminator="\r\n").writerows(rows)
        self._stream.write("\n".join([line[:-2] for line in lines]).encode() + b"\n")


def _result_texts(array: Any) -> Sequence[str | None]:
    if array.type == pa.string():
        return _harmless(Cells.of_arrow(array))
    # A whole number keeps its ".0", so that a reader sees a column of floats.
    texts = pc.replace_substring_regex(array.cast(pa.string()), r"^-?\d+$", r"\0.0")
    figures: list[str | None] = texts.to_pylist()
    return figures


def _harmless(cells: Cells) -> Sequence[str | None]:
    """Cells as text. An apostrophe goes before any that a spreadsheet would run as a formula."""
    texts: list[Any] = cells.texts()
    for row in cells.rows_starting_with_a_sign().tolist():
        if not _FORMULA.match(texts[row]):
            continue
        amount = split_unit(texts[row])
        is_number = amount.marks_that_fit() and not any(map(str.isalpha, amount.unit or ""))
        if not is_number:
            texts[row] = f"'{texts[row]}"
    return texts
