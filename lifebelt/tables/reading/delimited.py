"""Reads CSV and TSV. Arrow or the csv module splits cells; this tracks line numbers."""

import csv
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lifebelt.model.errors import LifebeltError
from lifebelt.model.records.missing import is_missing
from lifebelt.model.reporter import Reporter
from lifebelt.tables.cells import Cells
from lifebelt.tables.reading.header import (
    OPEN_QUOTE,
    SAMPLE_ROWS,
    SHORT,
    find_header,
    is_word,
    misfit,
    read_layout,
)
from lifebelt.tables.reading.left_out import SIDE_REMARKS, LeftOut
from lifebelt.tables.reading.quoting import has_regular_quotes, split_line
from lifebelt.tables.reading.text import BAD_BYTES, UNDECODED, read_lines
from lifebelt.tables.reading.tidy import tidy
from lifebelt.tables.table import (
    LONGEST_LINE,
    MOST_COLUMNS,
    TOO_LONG,
    TOO_WIDE,
    Origin,
    Table,
    chunk_rows,
)
from lifebelt.tables.text_bytes import first_bytes

_SEPARATORS = ",;\t|"
_MOST_LINES_IN_A_ROW = 1000
_MOST_LINES_ALIKE_BY_CHANCE = 4  # lines of prose may each have as many separators as a row


def read_delimited(
    text: IO[str], origin: Origin, expected: Collection[str], reporter: Reporter
) -> Iterator[Table]:
    with _long_cells_allowed(origin.name):
        reader = _Reader(read_lines(text, origin.name), origin, expected)
    return tidy(reader.chunks(), reader.layout, reader.left_out, reporter)


@contextmanager
def _long_cells_allowed(name: str) -> Iterator[None]:
    """Raises csv's limit on a cell's size. It is process-wide, so it is restored afterwards."""
    usual = csv.field_size_limit(LONGEST_LINE)
    try:
        yield
    except csv.Error as error:
        raise LifebeltError(f"{name} is not readable as CSV: {error}.") from error
    finally:
        csv.field_size_limit(usual)


def _rows(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _take_lines(lines: Iterator[str], count: int) -> list[str]:
    """The next `count` lines. Stops early once they total over LONGEST_LINE characters."""
    taken = []
    room = LONGEST_LINE
    for line in islice(lines, max(count, 0)):
        taken.append(line)
        room -= len(line)
        if room < 0:
            break
    return taken


def _sample_rows(lines: Iterable[str], separator: str, name: str) -> list[list[str]]:
    """The rows in a file's first lines."""
    reader = _rows(lines, separator)
    rows = []
    line = 1  # where the next row starts
    try:
        for row in reader:
            rows.append(row)
            line = reader.line_num + 1
    except csv.Error as error:
        raise LifebeltError(f"{name}, line {line}: a cell {TOO_LONG}.") from error
    return rows


def _regular_columns(lines: list[str], separator: str, width: int) -> list[Any] | None:
    """The fast path, in Arrow. Returns None unless each line is one complete, non-blank row."""
    cells_in_a_row = len(next(_rows(lines[:1], separator)))
    if not width <= cells_in_a_row <= MOST_COLUMNS:
        return None
    names = list(map(str, range(cells_in_a_row)))
    try:
        data = "".join(lines).encode()
        # Not `read_csv`, which takes over Ctrl-C and SIGTERM, and sometimes loses them.
        reader = pyarrow.csv.open_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        columns = reader.read_all().columns
    except (pa.ArrowInvalid, UnicodeError):
        return None
    if len(columns[0]) != len(lines) or not has_regular_quotes(data, separator):
        return None
    columns = [column.combine_chunks() for column in columns]
    if any(b" " in first_bytes(column).tobytes() for column in columns):
        columns = [pc.ascii_ltrim(column, " ") for column in columns]
    has_surplus = any(pc.max(pc.binary_length(column)).as_py() for column in columns[width:])
    # A column with no blank proves that no row is wholly blank.
    shortest = (pc.min(pc.binary_length(pc.utf8_trim_whitespace(each))) for each in columns)
    if has_surplus or not any(length.as_py() for length in shortest):
        return None
    return columns[:width]


class _Reader:
    def __init__(self, lines: Iterator[str], origin: Origin, expected: Collection[str]) -> None:
        name = origin.name
        self._unread = lines
        self._ahead = deque(_take_lines(lines, SAMPLE_ROWS))  # lookahead: read, but not yet parsed
        self.left_out = LeftOut()
        self._taken = 0  # the number of the last line taken
        samples = {each: _sample_rows(self._ahead, each, name) for each in _SEPARATORS}
        headers = {each: find_header(rows, expected) for each, rows in samples.items()}
        self._separator = max(headers, key=lambda separator: headers[separator].likeness)
        self._origin = replace(origin, point_is_usual=self._separator == ",")

        header, sample = headers[self._separator], samples[self._separator]
        self._skip_rows(header.row + 1)
        self.layout = read_layout(sample, header.row, expected, self._origin, self._taken)
        self._skip_rows(self.layout.height - 1)
        self._names = self.layout.names
        below = sample[header.row + self.layout.height :]
        self._first_records = [row for row in below if len(row) == len(header.cells)]
        # A sheet with a remark beside its table is saved with every line as wide as the remark's.
        self._padded_width = len(header.cells) if 2 * len(self._first_records) > len(below) else 0

    @cached_property
    def _sorts(self) -> list[set[bool]]:
        """By column: whether its first cells are words (True), numbers (False) or both."""
        columns = zip(*self._first_records, strict=True)
        return [{is_word(cell) for cell in column if not is_missing(cell)} for column in columns]

    def chunks(self) -> Iterator[Table]:
        while True:
            with _long_cells_allowed(self._origin.name):
                chunk = self._next_chunk()
            if chunk is None:
                return
            if len(chunk):
                yield chunk

    def _skip_rows(self, count: int) -> None:
        rows = _rows(self._ahead, self._separator)
        list(islice(rows, count))  # a title may span several lines
        if UNDECODED.search("".join(self._take(rows.line_num))):
            raise self._origin.error(self._taken, BAD_BYTES)

    def _next_chunk(self) -> Table | None:
        lines = self._take(chunk_rows(len(self._names)))
        if not lines:
            return None
        if columns := _regular_columns(lines, self._separator, len(self._names)):
            return self._table(columns, range(self._taken - len(lines) + 1, self._taken + 1), {})
        last = self._taken
        self._ahead.extendleft(reversed(lines))
        self._taken -= len(lines)
        return self._row_by_row(last)

    def _take(self, count: int) -> list[str]:
        lines = [self._ahead.popleft() for _ in range(min(count, len(self._ahead)))]
        lines += _take_lines(self._unread, count - len(lines))
        self._taken += len(lines)
        return lines

    def _table(self, arrays: list[Any], lines: Sequence[int], faults: dict[int, str]) -> Table:
        columns = dict(zip(self._names, map(Cells, arrays), strict=False))
        return Table(self._origin, columns, lines, faults)

    def _row_by_row(self, last_line: int) -> Table:
        width = len(self._names)
        rows: list[list[str]] = []
        lines = []
        faults = {}
        while self._taken < last_line:
            line = self._taken + 1
            row, fault = self._next_row()
            if len(row) > MOST_COLUMNS + 1:
                raise self._origin.error(line, TOO_WIDE)
            has_surplus = any(map(str.strip, row[width:])) and fault != OPEN_QUOTE
            if has_surplus and len(row) == self._padded_width:
                self.left_out.add(SIDE_REMARKS, line)
                row, fault = row[:width], None
            text = "".join(row)
            if not text.strip():
                continue
            if UNDECODED.search(text):
                row = [UNDECODED.sub("\ufffd", cell) for cell in row]
                fault = BAD_BYTES
            if fault:
                faults[len(rows)] = fault
                # Surplus cells stay in the last column, so that none is lost.
                row = [*row[: width - 1], self._separator.join(row[width - 1 :]), *[""] * width]
            elif len(row) < width:
                faults[len(rows)] = SHORT
                row += [""] * (width - len(row))
            rows.append(row[:width])
            lines.append(line)
        columns = [pa.array(texts, pa.string()) for texts in zip(*rows, strict=True)]
        return self._table(columns, lines, faults)

    def _next_row(self) -> tuple[list[str], str | None]:
        """The next row, and the reason why it is unreadable, or None if it is fine."""
        [line] = self._take(1)
        width = len(self._names)
        if (row := split_line(line, self._separator, width)) is not None:
            was_cut_off = not line.endswith(("\n", "\r"))
            may_end_early = len(row) < width and not was_cut_off and not self._is_shifted(row)
            return row, misfit(row, width, may_end_early)
        # The line ends inside quotes. Read it as a multi-line cell only if the quote closes
        # properly, so that a stray quote does not swallow the rows after it.
        if sum(map(len, self._ahead)) < LONGEST_LINE:
            self._ahead += _take_lines(self._unread, _MOST_LINES_IN_A_ROW - len(self._ahead))
        following = islice(self._ahead, _MOST_LINES_IN_A_ROW)
        rows = _rows(chain([line], following), self._separator, strict=True)
        try:
            whole = next(rows)
        except csv.Error:
            whole = []
        spanned = list(islice(self._ahead, rows.line_num - 1))
        if misfit(whole, len(self._names), may_end_early=False) or self._are_rows(line, spanned):
            return next(_rows([line.rstrip("\r\n")], self._separator)), OPEN_QUOTE
        self._take(len(spanned))
        return whole, None

    def _is_shifted(self, row: list[str]) -> bool:
        """Whether a short row has a cell that fits the next column, and not its own."""
        return any(
            own == {not is_word(cell)} and following == {is_word(cell)} and not is_missing(cell)
            for cell, own, following in zip(row, self._sorts, self._sorts[1:], strict=False)
        )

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
