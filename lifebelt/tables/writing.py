"""Scored rows as CSV or JSON Lines: the input's columns, then the results, then any error."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from lifebelt.model.json_text import to_json
from lifebelt.model.records.numbers import marks_that_fit
from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import as_text, listing
from lifebelt.tables.cells import Cells
from lifebelt.tables.results import Results, free_names

_FORMULA = r"^(?:[\t\r]|[\s\pZ\x{0b}\x{1c}-\x{1f}\x{85}]*[=+\-@])"  # in Arrow's syntax


class JsonLinesWriter:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def write(self, inputs: Mapping[str, Cells], results: Results) -> None:
        added = results.nested()
        names = [*inputs, *free_names(added, inputs)]
        rows = zip(*(cells.values() for cells in inputs.values()), *added.values(), strict=True)
        self._stream.writelines(to_json(dict(zip(names, row, strict=True))) + b"\n" for row in rows)


class CsvWriter:
    def __init__(self, stream: BinaryIO, reporter: Reporter) -> None:
        self._stream = stream
        self._reporter = reporter
        self._inputs: list[str] | None = None  # the input's columns that are in the header
        self._seen: set[str] = set()

    def write(self, inputs: Mapping[str, Cells], results: Results) -> None:
        added = results.flat()
        if self._inputs is None:
            self._inputs = list(inputs)
            self._write_rows([_harmless(Cells.of_text([*inputs, *free_names(added, inputs)]))])
        elif late := [name for name in inputs if name not in self._seen]:
            self._reporter.warn(
                f"These keys first appear after the header was written, so the output lacks them: "
                f"{listing(late)}. Write to a .jsonl file to keep them."
            )
        self._seen.update(inputs)
        columns = [_harmless(inputs[name]) for name in self._inputs]
        columns += map(_result_texts, added.values())
        self._write_rows(zip(*columns, strict=True))

    def _write_rows(self, rows: Iterable[Sequence[Any]]) -> None:
        # Before Python 3.13, csv quotes a cell for a "\r" only if its own lines end in one.
        lines: list[str] = []
        csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n").writerows(rows)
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
    texts: list[Any] = cells.values()
    if not cells.is_text:
        texts = [None if cell is None else as_text(cell) for cell in texts]
    for row in cells.rows_matching(_FORMULA).tolist():
        if not marks_that_fit(texts[row]):
            texts[row] = f"'{texts[row]}"
    return texts
