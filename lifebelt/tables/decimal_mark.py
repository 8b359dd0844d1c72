"""One decimal mark for a whole table: the one given, or else the one that its numbers prove."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lifebelt.model.errors import OptionError
from lifebelt.model.kinds.feature import Spelling
from lifebelt.model.kinds.number import NumberField
from lifebelt.model.records.encoder import Encoder
from lifebelt.model.records.fields import Invalid
from lifebelt.model.records.numbers import COMMA, DECIMAL_MARKS, POINT, is_missing
from lifebelt.model.records.units import split_unit
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt
from lifebelt.tables.amounts import plain_amounts
from lifebelt.tables.cells import Cell, Cells, Percent
from lifebelt.tables.table import Table

_SPELLINGS = {POINT: POINT, "point": POINT, "dot": POINT, COMMA: COMMA, "comma": COMMA}


def read_mark(given: str | None) -> str | None:
    """The mark that the `decimal` option names."""
    if given is not None and given not in _SPELLINGS:
        raise OptionError("decimal", "must be the decimal mark: . or , (or point or comma)")
    return given and _SPELLINGS[given]


def number_fields(encoder: Encoder) -> dict[str, NumberField]:
    """The fields whose text depends on the decimal mark."""
    return {name: each for name, each in encoder.fields.items() if isinstance(each, NumberField)}


class _Sighting(NamedTuple):
    row: int
    column: str
    text: str


class DecimalMark:
    """Reads the numeric columns of one table, chunk after chunk."""

    def __init__(self, given: str | None, reporter: Reporter) -> None:
        self.mark = read_mark(given)
        self._is_presumed = False  # True if no value proves the mark, and a point is assumed
        choices = " or ".join(reporter.option("decimal", mark) for mark in DECIMAL_MARKS)
        self._advice = f"Give the file's decimal mark with {choices}"

    def settle(self, chunk: Table, spellings: Mapping[str, Spelling], may_stop: bool) -> None:
        """Looks at the numeric columns in `spellings`, unless an earlier chunk settled the mark.

        An ambiguous mark raises if `may_stop`. Otherwise `read` refuses the ambiguous rows.
        """
        if self.mark:
            return
        proofs, doubts = _sightings(chunk, spellings)
        if len(proofs) == 1:
            [self.mark] = proofs
        elif proofs and may_stop:
            comma, point = proofs[COMMA], proofs[POINT]
            message = (
                f"{excerpt(comma.text)} needs a decimal comma, but {excerpt(point.text)} in "
                f"{chunk.place(point.row, None)} needs a decimal point. "
                f"{self._advice} (or mend the odd one)"
            )
            raise chunk.error(comma.row, comma.column, message)
        elif chunk.origin.point_is_usual and (proofs or doubts.keys() == {POINT}):
            self.mark = POINT
            self._is_presumed = True
        elif doubts and may_stop:
            doubt = doubts.get(COMMA) or doubts[POINT]
            raise chunk.error(doubt.row, doubt.column, self._ambiguous(doubt.text))

    def read(self, cells: Cells, field: NumberField) -> tuple[Floats, dict[int, str]]:
        """The numbers, and by row why a cell is not one."""
        # Without proof from the table, text is read as training wrote it, as in a request.
        mark = None if field.spelling.decimal and self._is_presumed else self.mark
        if not mark and len(cells.rows_matching("[.,]")):
            return self._read_each(cells, field, mark)
        numbers = cells.bare_numbers(mark or POINT)
        if numbers is not None:
            return numbers, {}
        numbers = plain_amounts(cells, mark or POINT, field.spelling.unit)
        others = np.flatnonzero(np.isnan(numbers))
        numbers[others], reasons = self._read_each(cells.take(others), field, mark)
        return numbers, {int(others[place]): why for place, why in reasons.items()}

    def _read_each(
        self, cells: Cells, field: NumberField, mark: str | None
    ) -> tuple[Floats, dict[int, str]]:
        column = cells.factored()
        distinct = []
        reasons = {}
        for place, cell in enumerate(column.distinct):
            result = self._read_cell(cell, field, mark)
            if isinstance(result, str):
                reasons[place] = result
            distinct.append(math.nan if isinstance(result, str) else result)
        return np.array(distinct, np.float64).take(column.places), column.by_row(reasons)

    def _read_cell(self, cell: Cell, field: NumberField, mark: str | None) -> float | str:
        """The cell's number, or why it is not one."""
        if is_missing(cell):
            return math.nan
        if isinstance(cell, Percent) and field.spelling.unit == "%":
            return cell.as_shown()
        if isinstance(cell, int | float) and not isinstance(cell, bool):
            return cell
        if not mark and not field.spelling.decimal:
            if isinstance(cell, str) and _marks_shown(cell):
                return self._ambiguous(cell)
            mark = POINT
        try:
            return field.read_written(cell, mark)
        except Invalid as invalid:
            return str(invalid)

    def _ambiguous(self, text: str) -> str:
        return f"{excerpt(text)} is ambiguous. {self._advice} (the other one is for thousands)"


def _marks_shown(text: str) -> list[str]:
    """The decimal marks that fit a number, if it has a point or a comma at all."""
    amount = split_unit(text)
    return amount.marks_that_fit() if POINT in amount.digits or COMMA in amount.digits else []


def _sightings(
    chunk: Table, spellings: Mapping[str, Spelling]
) -> tuple[dict[str, _Sighting], dict[str, _Sighting]]:
    """By mark: the first proof of it, and the first value such as 1,234 that fits either mark."""
    proofs: dict[str, _Sighting] = {}
    doubts: dict[str, _Sighting] = {}
    for name, spelling in spellings.items():
        for sign in DECIMAL_MARKS:
            if sign in proofs:
                continue
            rows = chunk.columns[name].rows_matching(f"[{sign}]")
            for row, cell in chunk.columns[name].at(rows):
                sighting = _Sighting(row, name, str(cell))
                fitting = _marks_shown(sighting.text)
                if len(fitting) == 1:
                    proofs.setdefault(fitting[0], sighting)
                elif fitting and not spelling.decimal:
                    doubts.setdefault(sign, sighting)
                if sign in proofs:
                    break
    return proofs, doubts
