"""How one table writes its values: its decimal mark, and each column's order of day and month."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.kinds.date import year_first_ends
from lifebelt.model.kinds.feature import Spelling
from lifebelt.model.records.dates import DAY_ORDERS, DayOrder, needs_order, orders_that_fit
from lifebelt.model.records.numbers import COMMA, DECIMAL_MARKS, POINT
from lifebelt.model.records.units import split_unit
from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import excerpt
from lifebelt.tables.cells import Cells
from lifebelt.tables.dates import read_dates
from lifebelt.tables.options import ReadingOptions
from lifebelt.tables.table import Table

_ISO_ADVICE = "Write the column's dates as 2024-01-31"
_ORDERS: Mapping[str | None, DayOrder] = {"dmy": "day first", "mdy": "month first"}
_FITS_EITHER_MARK = r"^-?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_STARTS_WITH_A_PAIR = r"^[^!-~]*\d?\d?[-/.]"  # after any spaces, and in any script's digits
_SHORT_DATE = r"^\s*\d\d?[-/.]\d\d?[-/.]\d\d(\D|$)"
_HALF_A_MONTH = 14  # days


@dataclass(frozen=True)
class DayOrders:
    """What one column's dates show about the order of day, month and year."""

    given: DayOrder | None = None  # by the user
    trained: Spelling = field(default_factory=Spelling)
    proofs: Mapping[DayOrder, str] = field(default_factory=dict)  # a date that fits only that order
    doubt: str | None = None  # a date such as 01/02/2024, which the two orders read differently
    # By its first and last numbers: a date such as 24-01-31, whose year may be at either end.
    short_dates: Mapping[tuple[int, int], str] = field(default_factory=dict)
    shows_year_last: bool = False

    def after(self, cells: Cells) -> "DayOrders":
        """With what `cells` show too."""
        texts = _matching(cells, _STARTS_WITH_A_PAIR)
        if not texts:
            return self
        readings = read_dates(texts, None)
        is_day_first, is_month_first = (~np.isnan(readings[order]) for order in DAY_ORDERS)
        # Dates that fit the same orders all show the same, so the first of each sort is enough.
        sorts = is_day_first + 2 * is_month_first + 4 * ~np.isnan(readings[None])
        places = np.union1d(np.unique(sorts, return_index=True)[1], np.flatnonzero(sorts == 0))
        proofs, doubt = dict(self.proofs), self.doubt
        for text in (texts[place] for place in places):
            orders = orders_that_fit(text)
            if len(orders) == 1:
                proofs.setdefault(orders[0], text)
            elif orders and not doubt and needs_order(text):
                doubt = text
        return replace(self, proofs=proofs, doubt=doubt).after_years(cells)

    def after_years(self, cells: Cells) -> "DayOrders":
        """With only what `cells` show about the place of a two-digit year."""
        if (
            self.given
            or self.shows_year_last
            or (self.trained.day_order and self.trained.first_year)
        ):
            return self
        dates = dict(self.short_dates)
        for text in _matching(cells, _SHORT_DATE):
            ends = year_first_ends(text)
            if ends in dates or not orders_that_fit(text):
                continue
            if not ends:
                return replace(self, short_dates={}, shows_year_last=True)
            dates[ends] = text
        if dates and _start_as_days_do(dates, _HALF_A_MONTH):
            return replace(self, short_dates={}, shows_year_last=True)
        return replace(self, short_dates=dates)

    @property
    def year_first(self) -> str | None:
        """A date that may start with its year. Training's order holds unless the dates hint so."""
        if not self.short_dates:
            return None
        is_as_trained = self.trained.day_order and _start_as_days_do(self.short_dates, 0)
        return None if is_as_trained else next(iter(self.short_dates.values()))

    @property
    def proven(self) -> DayOrder | None:
        """The given order. Without one, None if the dates prove neither order, or both."""
        return self.given or (next(iter(self.proofs)) if len(self.proofs) == 1 else None)

    def conflict(self, reporter: Reporter) -> tuple[str, str] | None:
        """A date that contradicts the given order or an earlier date, and what to say of it."""
        for order, date in self.proofs.items():
            if self.given and order != self.given:
                return date, against_given(date, self.given, reporter)
        if len(self.proofs) < 2:
            return None
        (order, first), (other_order, later) = self.proofs.items()
        both = f"{excerpt(later)} is {other_order}, but {excerpt(first)} is {order}"
        return later, f"{both}, so no {reporter.option('dates')} fits both. {_ISO_ADVICE}"

    @property
    def is_final(self) -> bool:
        """Whether no further date could change the order of day and month."""
        return bool(self.given) or self.trained.day_order in self.proofs or len(self.proofs) > 1

    @property
    def is_settled(self) -> bool:
        """Whether no further date could change how those so far are read."""
        return (self.is_final or not self.doubt) and not self.short_dates


def _matching(cells: Cells, pattern: str) -> Sequence[Any]:
    return cells.take(cells.rows_matching(pattern)).factored().distinct


def _start_as_days_do(ends: Iterable[tuple[int, int]], least_range: int) -> bool:
    """Days range at least as widely as years do."""
    first, last = np.ptp(list(ends), axis=0)
    return bool(first >= max(last, least_range))


class _Example(NamedTuple):
    text: str
    line: str
    column: str


@dataclass(frozen=True)
class Dialect:
    """What the user said about a table, and what its cells have shown so far."""

    given_mark: str | None = None
    given_order: DayOrder | None = None
    day_orders: Mapping[str, DayOrders] = field(default_factory=dict)  # by column
    # By mark: a number such as 7,25 that proves it, and one such as 1,234 that needs a proof.
    proofs: Mapping[str, _Example] = field(default_factory=dict)
    doubts: Mapping[str, _Example] = field(default_factory=dict)
    has_ambiguous_number: bool = False  # unlike `doubts`, even in a column trained with a mark
    point_is_usual: bool = True

    @classmethod
    def of(cls, reading: ReadingOptions) -> Self:
        return cls(reading.decimal, _ORDERS.get(reading.dates))

    @property
    def proven_mark(self) -> str | None:
        return self.given_mark or (next(iter(self.proofs)) if len(self.proofs) == 1 else None)

    @property
    def mark(self) -> str | None:
        """The proven mark, or else a point if the file's format makes that the likely one."""
        is_likely = self.point_is_usual and (self.proofs or self.doubts.keys() == {POINT})
        return self.proven_mark or (POINT if is_likely else None)

    @property
    def awaits_mark(self) -> bool:
        """Whether a further row could change how a number is read."""
        return self.has_ambiguous_number and not (self.given_mark or self.proofs)

    def fixed(self) -> Self:
        """With the mark made final, so that no other partition of the table chooses another."""
        return type(self)(self.mark or POINT, self.given_order)

    def after_numbers(self, table: Table, spellings: Mapping[str, Spelling]) -> Self:
        """With what the numeric columns in `spellings` show, unless the mark is already known."""
        if self.given_mark or self.proofs:
            return self
        proofs: dict[str, _Example] = {}
        doubts, is_ambiguous = dict(self.doubts), self.has_ambiguous_number
        for name, spelling in spellings.items():
            cells = table.columns[name]
            for sign in (each for each in DECIMAL_MARKS if each not in proofs):
                rows = cells.rows_matching(f"[{sign}]")
                if len(rows):  # one number such as 1,234 tells as much as all of them
                    alike = np.intersect1d(rows, cells.rows_matching(_FITS_EITHER_MARK), True)
                    rows = np.setdiff1d(rows, alike[1:], assume_unique=True)
                for row, cell in cells.at(rows):
                    example = _Example(str(cell), table.place(row, None), name)
                    fitting = marks_shown(example.text)
                    is_ambiguous |= len(fitting) > 1
                    if len(fitting) == 1:
                        proofs.setdefault(fitting[0], example)
                    elif fitting and not spelling.decimal:
                        doubts.setdefault(sign, example)
                    if sign in proofs:
                        break
        return replace(
            self,
            proofs=proofs,
            doubts=doubts,
            has_ambiguous_number=is_ambiguous,
            point_is_usual=table.origin.point_is_usual,
        )

    def after_dates(self, table: Table, spellings: Mapping[str, Spelling]) -> Self:
        """With what the columns of dates in `spellings` show."""
        orders = dict(self.day_orders)
        for name, spelling in spellings.items():
            known = orders.get(name, DayOrders(self.given_order, spelling))
            cells = table.columns[name]
            orders[name] = known.after_years(cells) if known.is_final else known.after(cells)
        return replace(self, day_orders=orders)

    def check_mark(self, table: Table, reporter: Reporter) -> None:
        """Raises if the numbers prove both marks, or need one that nothing proves."""
        if len(self.proofs) > 1:
            at, point = self.proofs[COMMA], self.proofs[POINT]
            message = (
                f"{excerpt(at.text)} needs a decimal comma, but {excerpt(point.text)} in "
                f"{point.line} needs a decimal point. {_advice(reporter)} (or mend the odd one)"
            )
        elif self.doubts and not self.mark:
            at = self.doubts.get(COMMA) or self.doubts[POINT]
            message = ambiguous_number(at.text, reporter)
        else:
            return
        raise LifebeltError(f"{table.name}, {at.line}, column {excerpt(at.column)}: {message}.")


def unsettled(date: str, reporter: Reporter) -> str:
    cause = "could be day first or month first, and no date in the column settles it"
    return f"{excerpt(date)} {cause}. {order_advice(reporter)}"


def may_have_year_first(date: str, reporter: Reporter) -> str:
    advice = f"If so, write the years in full. {order_advice(reporter)} if it is last"
    return f"{excerpt(date)} may have its year first. {advice}"


def order_advice(reporter: Reporter) -> str:
    return "Give the order with " + " or ".join(reporter.option("dates", each) for each in _ORDERS)


def against_given(date: str, given: DayOrder, reporter: Reporter) -> str:
    return f"{excerpt(date)} is not {given}, as {reporter.option('dates')} says. {_ISO_ADVICE}"


def marks_shown(text: str) -> list[str]:
    """The decimal marks that fit a number, if it has a point or a comma at all."""
    amount = split_unit(text)
    return amount.marks_that_fit() if POINT in amount.digits or COMMA in amount.digits else []


def ambiguous_number(text: str, reporter: Reporter) -> str:
    return f"{excerpt(text)} is ambiguous. {_advice(reporter)} (the other one is for thousands)"


def _advice(reporter: Reporter) -> str:
    choices = " or ".join(reporter.option("decimal", mark) for mark in DECIMAL_MARKS)
    return f"Give the file's decimal mark with {choices}"
