"""The rows that a model would refuse. They are in no figure, so the verdict must count them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lifebelt.model.records.findings import RecordProblem
from lifebelt.model.records.names import fold
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import Floats
from lifebelt.model.wording import as_text, excerpt, listing, percent, shorten
from lifebelt.tables.periods import Every, period_in_words, period_name, rows_by_period
from lifebelt.tables.records import TableEncoder
from lifebelt.tables.table import Table
from lifebelt.training.measuring.verdict import Problem

_ALARMING_SHARE = 0.01
_VALUES_KEPT, _NAMED = 200, 3

BadCells = dict[int, dict[str, str]]  # by refused row, and then by column


def refused_cells(table: Table, encoder: TableEncoder, faults: Iterable[RecordProblem]) -> BadCells:
    """A row that is refused as a whole has no bad cell."""
    cells: BadCells = {}
    for fault in faults:
        bad = cells.setdefault(fault.row, {})
        if name := encoder.column_of(fault):
            column = table.columns.get(name)
            cell = None if column is None else column.cell(fault.row)
            bad[name] = "" if cell is None else shorten(as_text(cell))
    return cells


def first_error(table: Table, encoder: TableEncoder, faults: Iterable[RecordProblem]) -> str | None:
    errors = (table.error(each.row, encoder.column_of(each), each.message) for each in faults)
    return next(map(str, errors), None)


@dataclass
class RefusalCounts:
    """Among all the rows, or one period's."""

    seen: int = 0  # rows, refused or not
    rows: int = 0
    columns: Counter[str] = field(default_factory=Counter)
    values: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, seen: int, refused: Iterable[dict[str, str]]) -> None:
        self.seen += seen
        for cells in refused:
            self.rows += 1
            self.columns.update(cells.keys())
            for name, value in cells.items():
                if value in self.values[name] or len(self.values[name]) < _VALUES_KEPT:
                    self.values[name][value] += 1

    @property
    def is_alarming(self) -> bool:
        return self.rows > 0 and self.rows >= _ALARMING_SHARE * self.seen

    def _commonest(self, column: str) -> list[str]:
        return [value for value, _ in self.values[column].most_common(_NAMED)]

    def as_dict(self) -> dict[str, Any]:
        columns = {
            name: {"rows": rows, "values": self._commonest(name)}
            for name, rows in self.columns.most_common()
        }
        return {"rows": self.rows, "columns": columns}

    def in_words(self) -> str:
        share = percent(self.rows / self.seen)
        causes = (
            f" {excerpt(name)} is refused in {rows:,}, with values such as "
            f"{', '.join(map(excerpt, self._commonest(name)))}."
            for name, rows in self.columns.most_common(_NAMED)
        )
        return f"The model would refuse {self.rows:,} rows ({share}).{''.join(causes)}"


@dataclass
class Refusals:
    every: Every | None = None
    whole: RefusalCounts = field(default_factory=RefusalCounts)
    periods: dict[float, RefusalCounts] = field(default_factory=lambda: defaultdict(RefusalCounts))
    first: str | None = None  # the error of the first refused row
    score: str | None = None  # the column of another model's scores, which may be blank

    def add(self, rows: int, cells: BadCells, times: Floats | None) -> None:
        self.whole.add(rows, cells.values())
        if self.every and times is not None:
            is_refused = np.isin(np.arange(rows), list(cells))
            for start, taken in rows_by_period(times, self.every):
                refused = taken[is_refused[taken]].tolist()
                self.periods[start].add(len(taken), (cells[row] for row in refused))

    def within(self, start: float) -> "Refusals":
        return Refusals(whole=self.periods[start], score=self.score)

    @property
    def _only_lack_scores(self) -> bool:
        return self.score is not None and list(map(fold, self.whole.columns)) == [fold(self.score)]

    def message(self) -> str:
        fault = "have no score" if self._only_lack_scores else "would be refused"
        return f"{self.whole.rows:,} rows {fault}, and are not counted. The first is {self.first}"

    def report(self, reporter: Reporter) -> None:
        if self.whole.rows:
            reporter.warn(self.message())

    def as_dict(self) -> dict[str, Any]:
        periods = [
            {"start": period_name(start), **each.as_dict()}
            for start, each in sorted(self.periods.items())
            if each.rows
        ]
        refused = self.whole.as_dict() | ({"periods": periods} if self.every else {})
        return {"refused": refused} if self.whole.rows else {}

    def problem(self) -> Problem | None:
        """If many are refused in all, or in any period."""
        bad = sorted(start for start, each in self.periods.items() if each.is_alarming)
        if not bad and not self.whole.is_alarming:
            return None
        text, advice = self.whole.in_words(), "Mend their source, or train again on such rows."
        if self._only_lack_scores:
            share = percent(self.whole.rows / self.whole.seen)
            text = f"{self.whole.rows:,} rows ({share}) have no score in {excerpt(self.score)}."
            advice = "The others may not be like them, so score them too."
        if bad and self.every:
            counts = (f"{self.periods[at].rows:,} in {period_name(at)}" for at in bad)
            text += f" It began in {period_in_words(bad[0], self.every)}: {listing(counts)}."
        return Problem("refused", f"{text} {advice}")
