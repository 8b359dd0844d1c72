"""Excel's xlsx."""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any, BinaryIO

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from lifebelt.model.errors import LifebeltError
from lifebelt.model.records.numbers import POINT, read_number
from lifebelt.model.wording import as_text, printable
from lifebelt.tables.cells import Cell
from lifebelt.tables.results import Flat

# Excel's limits.
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL, _EXACT_DIGITS = 2**20, 2**14, 2**15 - 1, 15


def write_workbook(parts: Iterable[Flat], stream: BinaryIO) -> None:
    book = Workbook(write_only=True)
    # Closed even after an error, or openpyxl would print a traceback when it is collected.
    with closing(book.create_sheet("scored")) as sheet:
        for number, row in enumerate(_rows(parts), 1):
            _check_limit(number, _MOST_ROWS, "rows")
            sheet.append([_text(sheet, cell) if isinstance(cell, str) else cell for cell in row])
    book.save(stream)


def _rows(parts: Iterable[Flat]) -> Iterator[Iterable[Cell]]:
    for index, (rows, added) in enumerate(parts):
        if index == 0:
            _check_limit(len(rows.columns) + len(added), _MOST_COLUMNS, "columns")
            yield [*rows.columns, *added]
        inputs = [map(_typed, cells.values()) for cells in rows.columns.values()]
        yield from zip(*inputs, *(array.to_pylist() for array in added.values()), strict=True)


def _text(sheet: Any, text: str) -> Any:
    _check_limit(len(text), _LONGEST_CELL, "characters in a cell")
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(lambda found: printable(found[0]), text))
    cell.data_type = "s"  # or "=1+1" would be a formula
    return cell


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
