"""One decimal mark for a whole table: the one given, or else the one that its numbers prove."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lifebelt.model.errors import OptionError
from lifebelt.model.records.numbers import (
    COMMA,
    DECIMAL_MARKS,
    POINT,
    is_missing,
    marks_that_fit,
    read_number,
)
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Floats
from lifebelt.model.wording import excerpt
from lifebelt.tables.cells import Cell, Cells
from lifebelt.tables.table import Table

_MARK_NAMES = {POINT: "point", COMMA: "comma"}
_SPELLINGS = {POINT: POINT, "point": POINT, "dot": POINT, COMMA: COMMA, "comma": COMMA}


def read_mark(given: str | None) -> str | None:
    """The mark that the `decimal` option names."""
    if given is not None and given not in _SPELLINGS:
        raise OptionError("decimal", "must be the decimal mark: . or , (or point or comma)")
    return given and _SPELLINGS[given]


class _Sighting(NamedTuple):
    row: int
    column: str
    text: str


class DecimalMark:
    """Reads the numeric columns of one table, chunk after chunk."""

    def __init__(self, given: str | None, reporter: Reporter) -> None:
        self._mark = read_mark(given)
        choices = " or ".join(reporter.option("decimal", mark) for mark in DECIMAL_MARKS)
        self._advice = f"Give the file's decimal mark with {choices}"

    def settle(self, chunk: Table, names: Sequence[str], may_stop: bool) -> None:
        """Looks at the numeric columns `names`, unless an earlier chunk has settled the mark.

        Doubt raises if `may_stop`. Otherwise it is left to `read`, which refuses row by row.
        """
        if self._mark:
            return
        proofs, doubts = _sightings(chunk, names)
        if len(proofs) == 1:
            [self._mark] = proofs
        elif proofs and may_stop:
            comma, point = proofs[COMMA], proofs[POINT]
            message = (
                f"{excerpt(comma.text)} needs a decimal comma, but {excerpt(point.text)} in "
                f"{chunk.place(point.row, None)} needs a decimal point. "
                f"{self._advice} (or mend the odd one)"
            )
            raise chunk.error(comma.row, comma.column, message)
        elif chunk.origin.point_is_usual and (proofs or doubts.keys() == {POINT}):
            self._mark = POINT
        elif doubts and may_stop:
            doubt = doubts.get(COMMA) or doubts[POINT]
            raise chunk.error(doubt.row, doubt.column, self._ambiguous(doubt.text))

    def read(self, cells: Cells) -> tuple[Floats, dict[int, str]]:
        """The numbers, and by row why a cell is none."""
        if self._mark or not len(cells.rows_matching("[.,]")):
            numbers = cells.bare_numbers(self._mark or POINT)
            if numbers is not None:
                return numbers, {}
        column = cells.factored()
        results = [self._read_cell(cell) for cell in column.distinct]
        is_fault = np.array([isinstance(result, str) for result in results], bool)
        numbers = np.array([math.nan if isinstance(each, str) else each for each in results])
        rows = np.flatnonzero(is_fault[column.places]).tolist()
        return numbers[column.places], {row: str(results[column.places[row]]) for row in rows}

    def _read_cell(self, cell: Cell) -> float | str:
        """The cell's number, or why it is none."""
        if is_missing(cell):
            return math.nan
        if isinstance(cell, int | float) and not isinstance(cell, bool):
            return cell
        mark = self._mark or POINT
        if isinstance(cell, str):
            if not self._mark and (POINT in cell or COMMA in cell) and marks_that_fit(cell):
                return self._ambiguous(cell)
            number = read_number(cell, mark)
            if number is not None:
                return number
        rule = f"must be a number with a decimal {_MARK_NAMES[mark]}, or blank if it is missing"
        return f"{rule}; got {excerpt(cell)}"

    def _ambiguous(self, text: str) -> str:
        return f"{excerpt(text)} is ambiguous. {self._advice} (the other one is for thousands)"


def _sightings(
    chunk: Table, names: Sequence[str]
) -> tuple[dict[str, _Sighting], dict[str, _Sighting]]:
    """By mark: the first proof of it, and the first value such as 1,234 that fits either mark."""
    proofs: dict[str, _Sighting] = {}
    doubts: dict[str, _Sighting] = {}
    for name in names:
        for sign in DECIMAL_MARKS:
            if sign in proofs:
                continue
            rows = chunk.columns[name].rows_matching(f"[{sign}]")
            for row, cell in chunk.columns[name].at(rows):
                sighting = _Sighting(row, name, str(cell))
                fitting = marks_that_fit(sighting.text)
                if len(fitting) == 1:
                    proofs.setdefault(fitting[0], sighting)
                elif fitting:
                    doubts.setdefault(sign, sighting)
                if sign in proofs:
                    break
    return proofs, doubts
