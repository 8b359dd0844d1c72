"""Excel's xlsx."""

import re
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice, zip_longest
from typing import IO, Any

from openpyxl import load_workbook
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.xml.constants import SHARED_STRINGS
from openpyxl.xml.functions import iterparse

from lifebelt.model.errors import LifebeltError
from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import excerpt
from lifebelt.tables.cells import Cell, Cells, Percent, is_blank, to_cell
from lifebelt.tables.reading.header import SAMPLE_ROWS, Header, find_header, read_layout
from lifebelt.tables.reading.left_out import SIDE_REMARKS, LeftOut
from lifebelt.tables.reading.tidy import tidy
from lifebelt.tables.table import Origin, Table, chunk_rows

Place = tuple[int, int]  # row and column, from 1
Range = tuple[int, int, int]  # the start and stop of its columns, and its last row

_ZERO_PADDED = re.compile("00+")
# In a number format, these are shown as they are, so a % among them does not scale the value.
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
# xlsx escapes control characters as _xHHHH_, and a literal underscore before such text as _x005F_.
_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")
_BLOCK, _LONGEST_TAG = 2**20, 100  # bytes
_CALCULATE_ON_OPENING = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")


def read_workbook(
    file: IO[bytes], name: str, expected: Collection[str], reporter: Reporter
) -> Iterator[Table]:
    # Text such as 1.234 in a workbook was typed by hand, so its point may group thousands.
    origin = Origin(name, "row", point_is_usual=False)
    with _explained(name):
        sheet, header = _find_sheet(file, expected, reporter)
        formulas = _uncalculated_formulas(file, sheet)
        merged = _merged_ranges(sheet)
        rows = _rows(sheet, formulas)
        sample = list(islice(rows, SAMPLE_ROWS))
    layout = read_layout(sample, header.row, expected, origin, header.row + 1)
    width, left_out = len(layout.names), LeftOut()
    below = islice(enumerate(chain(sample, rows), 1), header.row + layout.height, None)
    faults = {
        row: f"has a formula with no saved result, in cell {get_column_letter(column)}{row}; "
        "open the workbook in a spreadsheet, recalculate and save it"
        for row, column in reversed(formulas)
        if column <= width
    }

    def records() -> Iterator[tuple[int, Sequence[Cell]]]:
        for number, row in _unmerged(below, merged, width):
            if len(row) > width:
                left_out.add(SIDE_REMARKS, number)
            if not all(map(is_blank, row[:width])):
                yield number, row[:width]

    def chunks() -> Iterator[Table]:
        remaining = records()
        while True:
            with _explained(name):
                block = dict(islice(remaining, chunk_rows(width)))
            if not block:
                return
            yield _table(origin, layout.names, block, faults)

    return tidy(chunks(), layout, left_out, reporter)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        # openpyxl warns of styles and extensions, which do not touch the values.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            yield
    except Exception as error:  # it passes on whatever its zip and XML readers raise
        raise LifebeltError(
            f"{name} is not a readable xlsx workbook. Save it again as CSV, or as an "
            '"Excel Workbook" and not as "Strict Open XML".'
        ) from error


class _Reader(ExcelReader):
    def read_strings(self) -> None:
        """Leaves escapes for `_cell`. openpyxl strips `x005F_`, making `_x000D_` ambiguous."""
        if part := self.package.find(SHARED_STRINGS):  # type: ignore[no-untyped-call]
            with self.archive.open(part.PartName.removeprefix("/")) as xml:
                for _, node in iterparse(xml):
                    if node.tag.endswith("}si"):
                        text: Any = Text.from_tree(node)
                        self.shared_strings.append(text.content)
                        node.clear()


def _find_sheet(
    file: IO[bytes], expected: Collection[str], reporter: Reporter
) -> tuple[Any, Header]:
    reader = _Reader(file, read_only=True, data_only=True)
    reader.read()
    sheets = reader.wb.worksheets
    sheets = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    headers = {
        sheet: find_header(list(islice(_rows(sheet, {}), SAMPLE_ROWS)), expected)
        for sheet in sheets
    }
    sheet = max(sheets, key=lambda each: headers[each].likeness)
    if len(sheets) > 1:
        reporter.note(f"Reading the sheet {excerpt(sheet.title)}, one of {len(sheets)}.")
    return sheet, headers[sheet]


def _uncalculated_formulas(file: IO[bytes], sheet: Any) -> dict[Place, str]:
    """Formulas with no true result. Libraries that write xlsx often save none, or 0 for all."""
    as_written: Any = load_workbook(file, read_only=True)[sheet.title]
    formulas = {
        (cell.row, cell.column): str(getattr(cell.value, "text", cell.value))
        for row in _all_rows(as_written)
        for cell in row
        if cell.data_type == "f"
    }
    if not formulas:
        return {}
    unsaved = {}
    saved = set()
    for cell in chain.from_iterable(_all_rows(sheet)):
        place = (cell.row, cell.column)
        if place not in formulas:
            continue
        if cell.value is None and cell.data_type == "n":
            unsaved[place] = formulas[place]
        else:
            saved.add(cell.value)
    # The recalculate-on-opening flag is not enough: some libraries set it beside true results.
    if saved == {0} and _asks_to_be_calculated(file):
        return formulas
    return unsaved


def _asks_to_be_calculated(file: IO[bytes]) -> bool:
    # openpyxl reports this flag as set when it is absent.
    with zipfile.ZipFile(file) as archive:
        parts = [name for name in archive.namelist() if name.endswith("workbook.xml")]
        return any(_CALCULATE_ON_OPENING.search(archive.read(name)) for name in parts)


def _merged_ranges(sheet: Any) -> dict[int, list[Range]]:
    """By first row. They follow the cells in the XML, and openpyxl skips them when it streams."""
    references, tail = set(), b""
    with sheet._get_source() as xml:
        while block := xml.read(_BLOCK):
            text = tail + block  # a tag that one block cuts short is whole in the next
            if b"mergeCell" in text:
                references.update(_MERGED.findall(text))
            tail = text[-_LONGEST_TAG:]
    ranges: dict[int, list[Range]] = {}
    for reference in references:
        bounds: Any = range_boundaries(reference.decode())
        left, top, right, bottom = bounds
        ranges.setdefault(top, []).append((left - 1, right, bottom))
    return ranges


def _unmerged(
    rows: Iterable[tuple[int, Sequence[Cell]]], ranges: Mapping[int, list[Range]], width: int
) -> Iterator[tuple[int, Sequence[Cell]]]:
    """Gives each cell of a merged range the value that only its first cell stores."""
    spans: dict[int, tuple[Cell, int]] = {}  # by column: the value, and its last row
    for number, stored in rows:
        row = [*stored, *[None] * (width - len(stored))]
        for start, stop, bottom in ranges.get(number, ()):
            # A label or a remark is merged across only to make room for it.
            is_label = all(map(is_blank, row[:start]))
            for column in range(start, min(start + 1 if is_label else stop, width)):
                spans[column] = row[start], bottom
        spans = {column: span for column, span in spans.items() if span[1] >= number}
        for column, (value, _) in spans.items():
            row[column] = value
        yield number, row if stored else stored


def _all_rows(sheet: Any) -> Iterator[Sequence[Any]]:
    """Each row's stored cells."""
    sheet.reset_dimensions()  # some programs state too small a sheet, which would cut it short
    for cells in sheet.iter_rows():
        # Formatting that runs to the sheet's last column pads a row with thousands of fillers.
        yield [cell for cell in cells if cell is not EMPTY_CELL]


def _rows(sheet: Any, formulas: Mapping[Place, str]) -> Iterator[Sequence[Cell]]:
    for cells in _all_rows(sheet):
        values = {c.column: formulas.get((c.row, c.column)) or _cell(c) for c in cells}
        last = max((column for column, value in values.items() if not is_blank(value)), default=0)
        yield [values.get(column) for column in range(1, last + 1)]


def _cell(cell: Any) -> Cell:
    # A code such as 007 is often the number 7, shown with the format 000.
    if type(cell.value) is int and _ZERO_PADDED.fullmatch(cell.number_format):
        return f"{cell.value:0{len(cell.number_format)}d}"
    if type(cell.value) in (int, float) and "%" in _LITERALS.sub("", cell.number_format):
        return Percent(cell.value)
    if isinstance(cell.value, str):
        return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), cell.value)
    return to_cell(cell.value)


def _table(
    origin: Origin, names: list[str], rows: Mapping[int, Sequence[Cell]], faults: Mapping[int, str]
) -> Table:
    """`rows` and `faults` are keyed by row number."""
    # Zipping the names in first gives each one a column, even if every row ends early.
    by_column = zip(names, zip_longest(names, *rows.values()), strict=False)
    columns = {name: Cells.of_values(cells[1:]) for name, cells in by_column}
    by_index = {index: faults[number] for index, number in enumerate(rows) if number in faults}
    return Table(origin, columns, list(rows), by_index)
