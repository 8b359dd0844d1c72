"""CSV, TSV, JSON and JSON Lines."""

import csv
import re
from collections.abc import Iterable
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
    """Writes one object per line, with or without an array around them."""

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
            names = self._fields(Cells.of_text([*inputs, *added]))
            self._write_lines([self._separator.join(names.to_pylist())])
            self._has_header = True
        columns = [*map(self._fields, inputs.values()), *map(self._result_fields, added.values())]
        lines = pc.binary_join_element_wise(*columns, self._separator, null_handling="replace")
        self._write_lines(lines.to_pylist())

    def finish(self) -> None:
        pass

    def _write_lines(self, lines: list[str]) -> None:
        self._stream.write("\n".join([*lines, ""]).encode())

    def _result_fields(self, array: Any) -> Any:
        if array.type == pa.string():
            return self._fields(Cells.of_arrow(array))
        # A whole number keeps its ".0", so that a reader sees a column of floats.
        return pc.replace_substring_regex(array.cast(pa.string()), r"^-?\d+$", r"\0.0")

    def _fields(self, cells: Cells) -> Any:
        """The cells, quoted and escaped. Most need neither, and are never converted to Python."""
        texts = cells.to_arrow() if cells.is_text else pa.array(cells.texts(), pa.string())
        texts = texts.cast(pa.string())
        may_need_care = f'^[^0-9A-Za-z]|["\r\n{self._separator}]'
        rows = pc.match_substring_regex(texts, may_need_care).fill_null(False)
        if not rows.true_count:
            return texts
        quoted = self._quoted(map(_harmless, texts.filter(rows).to_pylist()))
        return pc.replace_with_mask(texts, rows, pa.array(quoted, pa.string()))

    def _quoted(self, texts: Iterable[str]) -> list[str]:
        """Quotes each text by having the csv module write it as a one-cell row."""
        lines: list[str] = []
        collector = SimpleNamespace(write=lines.append)
        csv.writer(collector, delimiter=self._separator).writerows(zip(texts, strict=True))
        return [line.removesuffix("\r\n") for line in lines]


def _harmless(text: str) -> str:
    """Prefixes an apostrophe to text that a spreadsheet would run as a formula."""
    if not _FORMULA.match(text):
        return text
    amount = split_unit(text)
    is_number = amount.marks_that_fit() and not any(map(str.isalpha, amount.unit or ""))
    return text if is_number else f"'{text}"
