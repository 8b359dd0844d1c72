"""What validation finds: errors and warnings, for one record or for many.

Each rule is written once, elementwise, against `Findings`. It runs on plain floats for one record,
which is nine times as fast as on arrays of one, and on arrays for a batch.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from lifebelt.model.answer_field import about

Elements = Any  # a float or bool for one record, an array for a batch
Codes = dict[str, Elements]  # by field
Message = str | Callable[..., str]  # a function is called with one record's `values`


def missing(codes: Elements) -> Elements:
    return codes != codes  # only NaN differs from itself


def given(codes: Elements) -> Elements:
    return codes == codes


class FieldWarning(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """A value that was filled in, or is unlike any in training."""

    field: Annotated[str, about("The field that it is about.")]
    message: Annotated[str, about("What was noticed, and what was done.")]


@dataclass(frozen=True)
class RecordProblem:
    """Why a record is refused. `field` is None when it is the record as a whole."""

    row: int
    field: str | None
    kind: str
    message: str


class Refused(Exception):
    """The record breaks a rule. To learn the reasons, encode it again as a batch of one."""


class RecordFindings:
    """`BatchFindings` for one record, on floats. The first error raises `Refused`."""

    def __init__(self) -> None:
        self._warnings: list[FieldWarning] = []
        self._filled: dict[str, Sequence[int]] = {}
        self._missing: list[str] = []

    any = all = staticmethod(bool)

    def where(self, condition: bool, then: float, otherwise: float) -> float:
        return then if condition else otherwise

    def warn(self, when: bool, field: str, message: Message, *values: float) -> None:
        if when:
            self._warnings.append(FieldWarning(field, _render(message, values)))

    def refuse(
        self, when: bool, field: str | None, kind: str, message: Message, *values: float
    ) -> None:
        if when:
            raise Refused

    def fill(
        self, when: bool, field: str, message: Message, *values: float, imputed: bool = True
    ) -> None:
        if when:
            self._warnings.append(FieldWarning(field, _render(message, values)))
            self._missing.append(field)
            if imputed:
                self._filled[field] = (0,)

    def filled(self) -> Mapping[str, Sequence[int]]:
        return self._filled

    def problems(self) -> Iterator[RecordProblem]:
        return iter(())

    def warnings(self, rows: range) -> list[list[FieldWarning]]:
        return [self._warnings]

    def warning_counts(self) -> Mapping[str, int]:
        return Counter(warning.field for warning in self._warnings) if self._warnings else {}

    def fill_counts(self) -> Counter[str]:
        return Counter(self._missing)

    def warned_fields(self) -> set[str]:
        return {warning.field for warning in self._warnings}


@dataclass(frozen=True)
class _Finding:
    rows: NDArray[np.intp]  # ascending
    message: Message
    values: tuple[Any, ...]  # each indexed by row

    def within(self, rows: range) -> list[int]:
        first, last = self.rows.searchsorted((rows.start, rows.stop))
        found: list[int] = self.rows[first:last].tolist()
        return found

    def text(self, row: int) -> str:
        return _render(self.message, [values[row] for values in self.values])


class BatchFindings:
    """Findings for many records. A message's text is only built when it is asked for."""

    def __init__(self) -> None:
        self._warnings: list[tuple[str, _Finding]] = []
        self._errors: list[tuple[str | None, str, _Finding]] = []
        self._fills: list[tuple[str, _Finding]] = []  # the warnings about missing values
        self._filled: dict[str, NDArray[np.intp]] = {}

    def any(self, condition: Elements) -> bool:
        return bool(np.count_nonzero(condition))  # faster than `any`

    def all(self, condition: Elements) -> bool:
        return bool(np.count_nonzero(condition) == len(condition))

    def where(self, condition: Elements, then: Elements, otherwise: Elements) -> Elements:
        return np.where(condition, then, otherwise)

    def warn(self, when: Elements, field: str, message: Message, *values: Elements) -> None:
        rows = when.nonzero()[0]
        if len(rows):
            self._warnings.append((field, _Finding(rows, message, values)))

    def refuse(
        self, when: Elements, field: str | None, kind: str, message: Message, *values: Elements
    ) -> None:
        rows = when.nonzero()[0]
        if len(rows):
            self._errors.append((field, kind, _Finding(rows, message, values)))

    def fill(
        self, when: Elements, field: str, message: Message, *values: Elements, imputed: bool = True
    ) -> None:
        """Warns of a missing value. It is not `imputed` if its stand-in only means "missing"."""
        rows = when.nonzero()[0]
        if len(rows):
            self._warnings.append((field, _Finding(rows, message, values)))
            self._fills.append(self._warnings[-1])
            if imputed:
                self._filled[field] = np.append(self._filled.get(field, rows[:0]), rows)

    def filled(self) -> Mapping[str, NDArray[np.intp]]:
        """By field: the rows in which it was imputed."""
        return self._filled

    def refused_rows(self) -> NDArray[np.intp]:
        refused = [error.rows for _, _, error in self._errors]
        return np.unique(np.concatenate(refused)) if refused else np.empty(0, np.intp)

    def refuse_row(self, row: int, field: str | None, kind: str, reason: str | Exception) -> None:
        self._errors.append((field, kind, _Finding(np.array([row]), lambda: str(reason), ())))

    def problems(self) -> Iterator[RecordProblem]:
        """The first error of each field, or else one for the whole record, in row order.

        Later errors are left out, since they are only consequences of the first.
        """
        by_row: dict[int, dict[str | None, tuple[str, _Finding]]] = defaultdict(dict)
        for field, kind, error in self._errors:
            for row in error.rows.tolist():
                found = by_row[row]
                is_about_another_field = field is not None and None not in found
                if not found or is_about_another_field:
                    found.setdefault(field, (kind, error))
        for row in sorted(by_row):
            for field, (kind, error) in by_row[row].items():
                yield RecordProblem(row, field, kind, error.text(row))

    def warnings(self, rows: range) -> list[list[FieldWarning]]:
        """Each record's warnings. The records that have none share one empty list."""
        by_row: dict[int, list[FieldWarning]] = defaultdict(list)
        for field, warning in self._warnings:
            shared = isinstance(warning.message, str) and FieldWarning(field, warning.message)
            for row in warning.within(rows):
                by_row[row].append(shared or FieldWarning(field, warning.text(row)))
        lists: list[list[FieldWarning]] = [[]] * len(rows)
        for row, found in by_row.items():
            lists[row - rows.start] = found
        return lists

    def warned_fields(self) -> set[str]:
        return {field for field, _ in self._warnings}

    def warning_counts(self) -> Counter[str]:
        """Warnings by field. Those of refused records do not count."""
        return self._count(self._warnings)

    def fill_counts(self) -> Counter[str]:
        """The part of `warning_counts` that is about missing values, and not unusual ones."""
        return self._count(self._fills)

    def _count(self, warnings: Sequence[tuple[str, _Finding]]) -> Counter[str]:
        refused_rows = self.refused_rows()
        counts: Counter[str] = Counter()
        for field, warning in warnings:
            rows = warning.rows
            if len(refused_rows):
                rows = np.setdiff1d(rows, refused_rows, assume_unique=True)
            if len(rows):
                counts[field] += len(rows)
        return counts


Findings = RecordFindings | BatchFindings


def _render(message: Message, values: Sequence[Any]) -> str:
    return message if isinstance(message, str) else message(*values)
