"""CSV and TSV. The csv module splits the cells; this keeps count of lines and of bad rows."""

import csv
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

from lifebelt.model.errors import LifebeltError
from lifebelt.tables.cells import Cells
from lifebelt.tables.reading.header import SAMPLE_ROWS, column_names, find_header, misfit
from lifebelt.tables.reading.text import BAD_BYTES, UNDECODED, split_lines
from lifebelt.tables.table import Origin, Table, chunk_rows

_SEPARATORS = ",;\t|"
_LONGEST_CELL = 2**24  # characters
_MOST_LINES_IN_A_ROW = 1000
_MOST_LINES_ALIKE_BY_CHANCE = 4  # lines of prose that all happen to have a row's separators


def read_delimited(blocks: Iterator[str], name: str, expected: Collection[str]) -> Iterator[Table]:
    with _long_cells_allowed(name):
        reader = _Reader(split_lines(blocks), name, expected)
    while True:
        with _long_cells_allowed(name):
            chunk = reader.next_chunk()
        if chunk is None:
            return
        if len(chunk):
            yield chunk


@contextmanager
def _long_cells_allowed(name: str) -> Iterator[None]:
    """The limit belongs to the whole process, so it is put back before a caller runs again."""
    usual = csv.field_size_limit(_LONGEST_CELL)
    try:
        yield
    except csv.Error as error:
        raise LifebeltError(f"{name} is not readable as CSV: {error}.") from error
    finally:
        csv.field_size_limit(usual)


def _rows(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


class _Reader:
    def __init__(self, lines: Iterator[str], name: str, expected: Collection[str]) -> None:
        self._unread = lines
        self._ahead = deque(islice(lines, SAMPLE_ROWS))  # read, and not yet taken
        self._taken = 0  # the number of the last line taken
        headers = {
            separator: find_header(list(_rows(self._ahead, separator)), expected)
            for separator in _SEPARATORS
        }
        self._separator = max(headers, key=lambda separator: headers[separator].likeness)
        self._origin = Origin(name, "line", point_is_usual=self._separator == ",")

        header = headers[self._separator]
        rows = _rows(self._ahead, self._separator)
        list(islice(rows, header.row + 1))  # a title above may span several lines
        if UNDECODED.search("".join(self._take(rows.line_num))):
            raise self._origin.error(self._taken, BAD_BYTES)
        self._names = column_names(header.cells, f"{name}, line {self._taken}")

    def next_chunk(self) -> Table | None:
        lines = self._take(chunk_rows(len(self._names)))
        if not lines:
            return None
        if columns := self._regular_columns(lines):
            return self._table(columns, range(self._taken - len(lines) + 1, self._taken + 1), {})
        last = self._taken
        self._ahead.extendleft(reversed(lines))
        self._taken -= len(lines)
        return self._row_by_row(last)

    def _take(self, count: int) -> list[str]:
        lines = [self._ahead.popleft() for _ in range(min(count, len(self._ahead)))]
        lines += islice(self._unread, count - len(lines))
        self._taken += len(lines)
        return lines

    def _table(
        self, columns: Iterable[Sequence[str]], lines: Sequence[int], faults: dict[int, str]
    ) -> Table:
        cells = dict(zip(self._names, map(Cells.of_text, columns), strict=False))
        return Table(self._origin, cells, lines, faults)

    def _regular_columns(self, lines: list[str]) -> list[Sequence[str]] | None:
        """The cells by column, if each line is one whole, filled row. Most chunks are so."""
        # An added blank line is a row of its own only if no quote was left open.
        *rows, added = _rows([*lines, "\n"], self._separator)
        if added or len(rows) != len(lines) or len(set(map(len, rows))) != 1:
            return None
        columns: list[Sequence[str]] = list(zip(*rows, strict=True))
        width = len(self._names)
        fits_header = len(columns) >= width and not any(map(any, columns[width:]))
        # A column with no blank proves that no row is wholly blank.
        has_full_column = any(all(map(str.strip, column)) for column in columns)
        is_decoded = all(map(str.isascii, lines)) or not UNDECODED.search("".join(lines))
        return columns if fits_header and has_full_column and is_decoded else None

    def _row_by_row(self, last_line: int) -> Table:
        width = len(self._names)
        rows: list[list[str]] = []
        lines = []
        faults = {}
        while self._taken < last_line:
            line = self._taken + 1
            row, fault = self._next_row()
            text = "".join(row)
            if not text.strip():
                continue
            if UNDECODED.search(text):
                row = [UNDECODED.sub("\ufffd", cell) for cell in row]
                fault = BAD_BYTES
            fault = fault or misfit(row, width)
            if fault:
                faults[len(rows)] = fault
                # Surplus cells stay in the last column, so that none is lost.
                row = [*row[: width - 1], self._separator.join(row[width - 1 :]), *[""] * width]
            rows.append(row[:width])
            lines.append(line)
        return self._table(zip(*rows, strict=True), lines, faults)

    def _next_row(self) -> tuple[list[str], str | None]:
        """A row, and why it is unreadable if it is."""
        [line] = self._take(1)
        row, *added = _rows([line, "\n"], self._separator)
        if added:
            return row, None
        # A quote runs on. That is a cell with a line break only if it closes properly: a stray
        # quote must not swallow the rows after it.
        self._ahead += islice(self._unread, max(0, _MOST_LINES_IN_A_ROW - len(self._ahead)))
        following = islice(self._ahead, _MOST_LINES_IN_A_ROW)
        rows = _rows(chain([line], following), self._separator, strict=True)
        try:
            whole = next(rows)
        except csv.Error:
            whole = []
        spanned = list(islice(self._ahead, rows.line_num - 1))
        if misfit(whole, len(self._names)) or self._are_rows(line, spanned):
            return [cell.rstrip("\r\n") for cell in row], 'opens a quote (") that does not close'
        self._take(len(spanned))
        return whole, None

    def _are_rows(self, first: str, others: list[str]) -> bool:
        """Whether lines between two stray quotes are rows, rather than one cell that spans them."""
        rows = [first.split(self._separator)]
        rows += [next(_rows([line], self._separator)) for line in others if line.strip()]
        if len(self._names) == 1 or any(len(row) != len(self._names) for row in rows):
            return False
        has_numeric_column = any(
            all(cell.strip()[-1:].isdigit() for cell in column)
            for column in zip(*rows, strict=True)
        )
        return len(rows) > _MOST_LINES_ALIKE_BY_CHANCE or has_numeric_column
