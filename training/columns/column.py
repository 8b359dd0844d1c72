"""One column of a training table, and the answers that a kind may give when it is offered it."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.kinds import AnyFeature
from lifebelt.model.records.columns import Factored
from lifebelt.model.records.dates import DayOrder
from lifebelt.model.records.missing import is_missing
from lifebelt.model.records.numbers import POINT
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import Floats
from lifebelt.model.wording import as_text, excerpt, listing
from lifebelt.tables.cells import Cell, Cells, filled_counts, is_blank
from lifebelt.tables.table import Table
from lifebelt.training.dataset import Learner

NEARLY_ALL = 0.9  # of a column's rows
SHORT_LIST = 20  # a column with so few distinct values may be categories, whatever they look like
_FEWEST_COMPARED = 10  # rows
LONGEST_SCALE = 12  # distinct values in a scale such as 0, 1, 2, 3+
FEWEST_MEANT_ROWS = 3  # a word in fewer rows than this is a mistake
_LEAST_SCALE_SHARE = 0.01  # in a scale, so is a word in a smaller share of the rows
_MOST_SLIPS = 3  # so few distinct words may all be mistakes, however many rows they fill


@dataclass(frozen=True)
class Judgement:
    """A column is a feature, or is left out for the reason in `description`."""

    description: str
    feature: AnyFeature | None = None
    names_rows: bool = False  # whether it is left out as an index or an identifier


@dataclass
class OutcomeCounts:
    """Of the rows that hold one value."""

    rows: int = 0
    positives: float = 0.0

    def differ(self, other: "OutcomeCounts", standard_errors: float) -> bool:
        """Whether the two rates are further apart than chance explains."""
        rate = (self.positives + other.positives) / (self.rows + other.rows)
        standard_error = math.sqrt(rate * (1 - rate) * (1 / self.rows + 1 / other.rows))
        gap = abs(self.positives / self.rows - other.positives / other.rows)
        has_enough_rows = min(self.rows, other.rows) >= _FEWEST_COMPARED
        return has_enough_rows and gap > standard_errors * standard_error


@dataclass
class TrainingColumn:
    table: Table
    name: str
    labels: Floats
    reporter: Reporter
    day_order: DayOrder | None = None  # if the user gave it
    # Of its categories, if the user gave it. An empty one says that they are unordered.
    order: Sequence[str] | None = None

    @property
    def cells(self) -> Cells:
        return self.table.columns[self.name]

    @cached_property
    def bare_numbers(self) -> Floats | None:
        """The column as floats, if it holds only plainly written numbers and blanks."""
        return self.cells.bare_numbers(POINT)

    @property
    def has_blanks(self) -> bool:
        return self.counts.total() < len(self.cells)

    @cached_property
    def factored(self) -> Factored:
        return self.cells.factored()

    @cached_property
    def counts(self) -> Counter[Cell]:
        """Rows by cell, for those that are not blank."""
        return filled_counts(self.factored)

    @cached_property
    def present(self) -> Mapping[Cell, int]:
        """The same, without the words that may stand for a missing value."""
        return {cell: rows for cell, rows in self.counts.items() if not is_missing(cell)}

    @cached_property
    def missing_words(self) -> tuple[str, ...]:
        """Those words, the most common first."""
        words = [cell for cell in self.counts if cell not in self.present]
        words.sort(key=lambda word: -self.counts[word])
        return tuple(dict.fromkeys(as_text(word).strip() for word in words))

    def outcomes_by(self, key_of: Callable[[Cell], str]) -> dict[str, OutcomeCounts]:
        """For the cells that are not blank."""
        column = self.factored
        positives = np.bincount(column.places, self.labels, len(column.distinct)).tolist()
        outcomes: dict[str, OutcomeCounts] = defaultdict(OutcomeCounts)
        for cell, rows, hits in zip(column.distinct, column.counts(), positives, strict=True):
            if not is_blank(cell):
                its = outcomes[key_of(cell)]
                its.rows += rows
                its.positives += hits
        return outcomes

    def error(self, cell: Cell, message: str) -> LifebeltError:
        """An error at the first row that holds `cell`."""
        return self.table.error(self.factored.first_row(cell), self.name, message)

    def warn(self, message: str) -> None:
        self.reporter.warn(f"The column {excerpt(self.name)} {message}.")

    def is_of_kind(self, fits: Callable[[Cell], bool]) -> bool:
        """Whether its values all fit a kind, apart from strays. One rule serves every kind."""
        rows, misfit_rows = sum(self.present.values()), 0
        misfits: list[int] = []  # the rows of each
        for cell, count in self.present.items():
            if not fits(cell):
                misfits.append(count)
                misfit_rows += count
                if len(misfits) > SHORT_LIST and misfit_rows > (1 - NEARLY_ALL) * rows:
                    return False
        if not misfits:
            return rows > 0
        fitting = len(self.present) - len(misfits)
        is_common = max(misfits) >= max(FEWEST_MEANT_ROWS, _LEAST_SCALE_SHARE * rows)
        if fitting <= LONGEST_SCALE and is_common:
            return False  # a list of categories, such as 0, 1, 2, 3+ or yes, no, maybe
        return (
            misfit_rows <= (1 - NEARLY_ALL) * rows
            or fitting > max(SHORT_LIST, 2 * len(misfits))
            or (len(misfits) <= _MOST_SLIPS and misfit_rows < rows / 2)
        )

    def stray_error(self, stray: Cell, fault: str) -> LifebeltError:
        """`fault` follows the stray's text, as in "is no date"."""
        drop = self.reporter.option("drop", self.name)
        missing = self.reporter.option("missing", as_text(stray).strip())
        return self.error(
            stray,
            f"{excerpt(stray)} {fault}. If it means no value, give {missing}. Otherwise correct "
            f"it, or give {self.type_option('category')} or {drop}",
        )

    def type_option(self, kind: str) -> str:
        """How the user would say that this column is of `kind`."""
        return self.reporter.option("types", {self.name: kind})

    def leave_out(self, reason: str, if_wrong: str | None = None) -> Judgement:
        """If leaving it out is only a guess, `if_wrong` is the kind to suggest in a warning."""
        if if_wrong:
            self.warn(f"is left out ({reason}). To use it, give {self.type_option(if_wrong)}")
        return Judgement(f"left out: {reason}", names_rows=reason in ("row index", "identifier"))


def missing_note(column: str, words: Sequence[str], rows: int) -> str:
    shown = listing(map(excerpt, words), 3)
    return f"The column {excerpt(column)} reads {shown} as missing, in {rows:,} rows."


@dataclass(frozen=True)
class Declined:
    """A column is not of this kind."""


@dataclass(frozen=True)
class Kind:
    # Takes a column, leaves it out of the model, or declines it so that the next kind may try.
    recognise: Callable[[TrainingColumn], Judgement | Declined]
    # For a column that the user says is of this kind.
    build: Callable[[TrainingColumn], Judgement]
    # What the training rows' codes add to a feature, as values for its fields.
    fit: Callable[[Any, Floats], dict[str, Any]] = lambda feature, codes: {}
    # Whether a word such as NA is a value of this kind, and not a missing one.
    keeps_missing_words: bool = False
    # For a kind whose codes are learnt from the labels.
    learner: Callable[[TrainingColumn], Learner] | None = None
