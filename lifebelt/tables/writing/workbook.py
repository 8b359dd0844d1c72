"""Excel's xlsx."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from datetime import datetime, time, timedelta
from itertools import repeat
from typing import Any, BinaryIO

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from lifebelt.model.errors import LifebeltError
from lifebelt.model.records.numbers import POINT, read_number
from lifebelt.model.wording import as_text, printable
from lifebelt.tables.cells import Cell, Percent
from lifebelt.tables.results import Flat

# Excel's limits.
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL, _EXACT_DIGITS = 2**20, 2**14, 2**15 - 1, 15
_FIRST_DATE = "1900-03-01"  # spreadsheets disagree about the two months before it
_COLUMN_WIDTH = 18  # characters; in a narrower column, a date and time is shown as ####

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LIKE_AN_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")  # Excel reads _x000D_ as a carriage return
_CLOCK = r"\d\d:\d\d:\d\d(?:\.\d{1,3}0*)?"
_DATE = re.compile(rf"\d{{4}}-\d\d-\d\d(?:[T ](?:{_CLOCK}|\d\d:\d\d))?")
_CLOCK_OR_DURATION = re.compile(rf"(?:(?P<days>\d{{1,5}}) days )?(?P<clock>{_CLOCK})")


def write_workbook(
    parts: Iterable[Flat], stream: BinaryIO, holds_numbers: Callable[[str], bool]
) -> None:
    book = Workbook(write_only=True)
    # Closed even after an error, or openpyxl would print a traceback when it is collected.
    with closing(book.create_sheet("scored")) as sheet:
        sheet.sheet_format.baseColWidth = _COLUMN_WIDTH
        for number, row in enumerate(_rows(parts, holds_numbers), 1):
            _check_limit(number, _MOST_ROWS, "rows")
            sheet.append([_cell(sheet, value) for value in row])
    book.save(stream)


def _rows(
    parts: Iterable[Flat], holds_numbers: Callable[[str], bool]
) -> Iterator[Iterable[object]]:
    for index, (rows, added) in enumerate(parts):
        if index == 0:
            _check_limit(len(rows.columns) + len(added), _MOST_COLUMNS, "columns")
            yield [*rows.columns, *added]
        inputs = [
            map(_typed, cells.values(), repeat(holds_numbers(name)))
            for name, cells in rows.columns.items()
        ]
        yield from zip(*inputs, *(array.to_pylist() for array in added.values()), strict=True)


def _cell(sheet: Any, value: object) -> Any:
    if isinstance(value, Percent):
        cell = WriteOnlyCell(sheet, float(value))
        cell.number_format = "0.00%"
    elif isinstance(value, str):
        text = _NOT_XML.sub(lambda found: printable(found[0]), value)
        text = _LIKE_AN_ESCAPE.sub("_x005F_", text)
        text = text.replace("\r", "_x000D_")  # XML reads a bare one as a line feed
        _check_limit(len(text), _LONGEST_CELL, "characters in a cell")
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # or "=1+1" would be a formula
    else:
        return value
    return cell


def _typed(cell: Cell, is_quantity: bool) -> object:
    """Converts text to a number or a date if Excel would then show the same. Otherwise keeps it."""
    if cell is None or isinstance(cell, bool) or (isinstance(cell, float) and math.isfinite(cell)):
        return cell
    text = as_text(cell)
    number = read_number(text, POINT) if len(text) <= _EXACT_DIGITS else None
    if number is None or not math.isfinite(number):
        return _as_time(text) if text else None
    # 250.10 and 250.1 are one quantity, but two codes.
    fraction = text.partition(POINT)[2]
    decimals = len(fraction if is_quantity else fraction.rstrip("0"))
    return number if f"{number:.{decimals}f}" == text else text


def _as_time(text: str) -> object:
    """Excel has no time zones, nothing finer than a millisecond, and no dates before 1900."""
    with suppress(ValueError):
        if _DATE.fullmatch(text) and text >= _FIRST_DATE:
            moment = datetime.fromisoformat(text)
            return moment.date() if moment.time() == time.min else moment
        if found := _CLOCK_OR_DURATION.fullmatch(text):
            clock = time.fromisoformat(found["clock"])
            since_midnight = datetime.combine(datetime.min, clock) - datetime.min
            return timedelta(int(found["days"])) + since_midnight if found["days"] else clock
    return text


def _check_limit(count: int, most: int, what: str) -> None:
    if count > most:
        raise LifebeltError(f"An xlsx file holds at most {most:,} {what}. Write CSV or Parquet.")
