"""Excel's xlsx."""

import math
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any, BinaryIO

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from lifebelt.model.errors import LifebeltError
from lifebelt.model.records.numbers import POINT, read_number
from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import as_text, printable
from lifebelt.tables.cells import Cell
from lifebelt.tables.writing.rows import FixedColumns, Rows

# Excel's limits.
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL, _EXACT_DIGITS = 2**20, 2**14, 2**15 - 1, 15


class WorkbookWriter:
    def __init__(self, stream: BinaryIO, stack: ExitStack, reporter: Reporter) -> None:
        self._stream = stream
        self._columns = FixedColumns(reporter)
        self._book = Workbook(write_only=True)
        self._sheet: Any = self._book.create_sheet("scored")
        self._rows = 0
        stack.callback(self._close_sheet)

    def write(self, rows: Rows) -> None:
        inputs, added = self._columns.of(rows)
        _check_limit(len(inputs) + len(added), _MOST_COLUMNS, "columns")
        if not self._rows:
            self._append([*inputs, *added])
        columns: list[Iterable[Cell]] = [map(_typed, cells.values()) for cells in inputs.values()]
        columns += [array.to_pylist() for array in added.values()]
        for row in zip(*columns, strict=True):
            self._append(row)

    def finish(self) -> None:
        self._book.save(self._stream)

    def _append(self, row: Iterable[Cell]) -> None:
        self._rows += 1
        _check_limit(self._rows, _MOST_ROWS, "rows")
        self._sheet.append([self._text(c) if isinstance(c, str) else c for c in row])

    def _text(self, text: str) -> Any:
        _check_limit(len(text), _LONGEST_CELL, "characters in a cell")
        escaped = ILLEGAL_CHARACTERS_RE.sub(lambda found: printable(found[0]), text)
        cell = WriteOnlyCell(self._sheet, escaped)
        cell.data_type = "s"  # or "=1+1" would be a formula
        return cell

    def _close_sheet(self) -> None:
        if not self._sheet.closed:
            self._sheet.close()


def _typed(cell: Cell) -> Cell:
    """Converts text to a number if Excel would then show the same digits. Otherwise keeps it."""
    if cell is None or isinstance(cell, bool):
        return cell
    if isinstance(cell, float) and math.isfinite(cell):
        return float(cell)
    text = as_text(cell)
    number = read_number(text, POINT) if len(text) <= _EXACT_DIGITS else None
    if number is None or not math.isfinite(number):
        return text or None
    decimals = len(text.partition(POINT)[2])
    return number if f"{number:.{decimals}f}" == text else text


def _check_limit(count: int, most: int, what: str) -> None:
    if count > most:
        raise LifebeltError(f"An xlsx file holds at most {most:,} {what}. Write CSV or Parquet.")
