"""Keeps only the records of a sheet or text file: no totals, footers or repeated headers."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import excerpt
from lifebelt.tables.cells import Cells, is_blank
from lifebelt.tables.reading.header import OPEN_QUOTE, SHORT, Layout, doubled_name, texts_of
from lifebelt.tables.reading.left_out import LeftOut
from lifebelt.tables.reading.summaries import (
    TOTAL_WORDS,
    RecordsAbove,
    Row,
    is_statistic,
    reaches_right_half,
    rows_of,
)
from lifebelt.tables.table import Table

_LABEL_COLUMNS = 3  # a row's label is its first filled cell, among this many
_LONGEST_NAME = 60  # characters of a column's name that are searched for
_LONGEST_FOOTER = 20  # rows
_TOTALS, _FOOTER, _HEADER = "totals", "a footer", "a repeated header"


def tidy(
    chunks: Iterable[Table], layout: Layout, left_out: LeftOut, reporter: Reporter
) -> Iterator[Table]:
    if layout.units_line:
        left_out.add("a row of units", layout.units_line)
    for name in layout.copies.values():
        left_out.add(f"a copy of the column {excerpt(name)}", layout.line)
    short_rows = first_short_line = 0
    if len(layout.names) > 1:  # in a single column, anything may be a record
        chunks = _Sieve(layout, left_out).records(chunks)
    for chunk in filter(len, chunks):
        if short := [row for row, fault in chunk.faults.items() if fault == SHORT]:
            short_rows += len(short)
            first_short_line = first_short_line or chunk.lines[short[0]]
        faults = {row: fault for row, fault in chunk.faults.items() if fault != SHORT}
        yield _without_copies(replace(chunk, faults=faults), layout)
    if note := left_out.note(layout.origin):
        reporter.note(note)
    if short_rows:
        reporter.warn(
            f"{layout.origin.name} has {short_rows:,} rows with fewer cells than its header, the "
            f"first in line {first_short_line}. Their last cells are read as blank."
        )


def _without_copies(chunk: Table, layout: Layout) -> Table:
    columns = dict(chunk.columns)
    for copy, name in layout.copies.items():
        pairs = zip(columns.pop(copy).values(), columns[name].values(), strict=True)
        for row, (one, other) in enumerate(pairs):
            if one != other and row not in chunk.faults:
                count = 1 + list(layout.copies.values()).count(name)
                detail = f", which differ in {chunk.place(row, None)}"
                raise layout.origin.error(layout.line, doubled_name(name, count, detail))
    return replace(chunk, columns=columns)


class _Sieve:
    def __init__(self, layout: Layout, left_out: LeftOut) -> None:
        self._layout = layout
        self._left_out = left_out
        self._above = RecordsAbove()
        self._dropped: set[int] = set()  # lines, of the chunks that are still held
        self._footer: dict[int, str] = {}  # by line: rows that stay if a record follows them
        self._previous: str | None = None  # what the last row was, unless a record
        self._previous_line = layout.line

    def records(self, chunks: Iterable[Table]) -> Iterator[Table]:
        """A chunk that ends in what may be a footer is held until a later one settles it."""
        held = []
        for chunk in chunks:
            self._sort(chunk)
            held.append(chunk)
            if not self._footer:
                yield from map(self._kept, held)
                held.clear()
                self._dropped.clear()
        self._drop_footer()
        yield from map(self._kept, held)

    def _kept(self, chunk: Table) -> Table:
        return chunk.where(~np.isin(chunk.lines, list(self._dropped))) if self._dropped else chunk

    def _sort(self, chunk: Table) -> None:
        labelled = self._labelled_rows(chunk)
        headers = [index for index, row in labelled.items() if self._is_header(row)]
        closing: dict[int, Row] = {}
        for end in (*headers, len(chunk)):
            closing |= _closing_rows(chunk, end, labelled)
        start = 0  # of the records that `_above` has not been given
        for index, row in sorted((labelled | closing).items()):
            self._add_records(chunk[start:index])
            start = index
            line = int(chunk.lines[index])
            if chunk.faults.get(index) == OPEN_QUOTE:
                continue
            if what := self._what_is(row, line, index in closing):
                self._leave_out(what, line, is_certain=index in labelled and what != _FOOTER)
                start = index + 1
        self._add_records(chunk[start:])

    def _what_is(self, row: Row, line: int, may_close: bool) -> str | None:
        """None for a record."""
        if self._is_header(row):
            return _HEADER
        if self._above.is_total(row, needs_label=not may_close):
            return _TOTALS
        if not may_close or len(self._footer) >= _LONGEST_FOOTER:
            return None
        if self._previous == _TOTALS and is_statistic(row):
            return _TOTALS
        is_set_apart = bool(self._previous) or line > self._previous_line + 1
        return _FOOTER if self._above.is_remark(row, is_set_apart) else None

    def _leave_out(self, what: str, line: int, is_certain: bool) -> None:
        if what == _HEADER:  # a page ends here
            self._drop_footer()
        if is_certain:
            self._left_out.add(what, line)
            self._dropped.add(line)
            self._above.start_group()
        else:
            self._footer[line] = what
        self._previous, self._previous_line = what, line

    def _add_records(self, records: Table) -> None:
        if len(records):
            self._above.extend(records)
            self._footer.clear()
            self._previous, self._previous_line = None, records.lines[-1]

    def _drop_footer(self) -> None:
        for line, what in self._footer.items():
            self._left_out.add(what, line)
        self._dropped.update(self._footer)
        self._footer.clear()

    def _is_header(self, row: Row) -> bool:
        return texts_of(row) in self._layout.header_rows

    def _labelled_rows(self, chunk: Table) -> dict[int, Row]:
        """The rows that may be totals or a header. In most chunks this costs one search."""
        found: list[int] = []
        rows = np.arange(len(chunk))  # those that are blank so far
        for column, name in enumerate(self._layout.names[:_LABEL_COLUMNS]):
            cells = chunk.columns[name].take(rows) if column else chunk.columns[name]
            headings = {_pattern(row[column]) for row in self._layout.header_rows}
            hits = _blank_or_matching(cells, "|".join([f"(?i:{TOTAL_WORDS})", *headings]))
            if not len(hits):
                break
            is_filled = np.array([not is_blank(cell) for cell in cells.take(hits).values()], bool)
            found += rows[hits[is_filled]].tolist()
            rows = rows[hits[~is_filled]]
            if not len(rows):
                break
        return dict(zip(found, rows_of(chunk.take(np.array(found))), strict=True)) if found else {}


def _blank_or_matching(cells: Cells, pattern: str) -> NDArray[np.intp]:
    pattern += r"|^\s*$"
    if not cells.is_text or cells.nulls:  # a sheet's empty cell is None
        empty = np.flatnonzero([cell is None for cell in cells.values()])
        return np.union1d(cells.rows_matching(pattern), empty)
    # One search of the joined cells is quicker than one for each, and usually finds nothing.
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(cells)], cells.to_arrow()), "\n")
    has_any = pc.match_substring_regex(joined, f"(?m){pattern}")[0].as_py()
    return cells.rows_matching(pattern) if has_any else np.empty(0, np.intp)


def _pattern(name: str) -> str:
    """Matches a whole name, so that `id` does not make a suspect of each `id123`."""
    end = r'[\s"]*$' if len(name) <= _LONGEST_NAME else ""
    return r'^[\s\x{feff}"]*' + re.escape(name[:_LONGEST_NAME]) + end


def _closing_rows(chunk: Table, end: int, labelled: dict[int, Row]) -> dict[int, Row]:
    """The rows just above `end` that are incomplete enough to be part of a footer."""
    rows = {}
    for index in reversed(range(max(0, end - _LONGEST_FOOTER), end)):
        [row] = rows_of(chunk[index : index + 1])
        is_whole = reaches_right_half(row) and not is_blank(row[0])
        if is_whole and index not in labelled and not is_statistic(row):
            break
        rows[index] = row
    return rows
