"""Dates, with or without a time, and times of day."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from lifebelt.model.kinds.feature import Feature, Fill, Search, Usual
from lifebelt.model.kinds.input import Input
from lifebelt.model.records import dates as calendar
from lifebelt.model.records.columns import Column, Factored, factor
from lifebelt.model.records.dates import DAY, HOUR, DateKind, DatePart
from lifebelt.model.records.fields import Field, Invalid
from lifebelt.model.records.findings import Codes, Elements
from lifebelt.model.records.missing import is_missing
from lifebelt.model.values import Floats, Frozen
from lifebelt.model.wording import as_text

_DAYS_EITHER_WAY = 3660  # `changes` tries every day that is this near to the record's own
_MINUTE = 60
_PART_NAMES = {"month": calendar.MONTHS, "weekday": calendar.WEEKDAYS}
_ISO_EXAMPLES = {"date": "2024-01-31", "date and time": "2024-01-31T14:30:00", "time": "14:30"}
_ORDER_EXAMPLES = {"day first": "31/01/2024", "month first": "01/31/2024"}
_JSON_FORMATS = {"date": "date", "date and time": "date-time", "time": "time"}
_YEAR_FIRST = re.compile(r"\s*(\d\d)([-/.])(?:0?[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?!\d)")


class Monthly(Frozen):
    """Dates that all fall on one day of the month."""

    day: int
    """That day. 31 also stands for the last day of a shorter month."""
    step: int
    """The months from one date to the next: 3 for quarters."""


class Dates(Frozen):
    """What a date feature holds."""

    kind: DateKind
    """A `time` is a time of day, with no date."""
    parts: tuple[DatePart, ...] = ()
    """What the trees read besides its position in time."""
    earliest: str | None = None
    """The first in training, in ISO 8601."""
    latest: str | None = None
    """The last in training."""
    monthly: Monthly | None = None
    """Set if training's dates stand for whole months, quarters or years."""


class DateFeature(Feature):
    """A moment. Its code is seconds since 1970 in UTC, or since midnight for a time of day."""

    kind = "date"

    type: Literal["date"] = "date"
    """Its kind."""
    dates: Dates
    """What it holds."""

    def field(self) -> "DateField":
        return DateField(self)

    def usual(self) -> Usual | None:
        first = self.dates.earliest
        if first is None or self.dates.kind == "time":
            return None
        # New records are naturally later than training's, so only an earlier one is unusual.
        warning = f"before the first date in training, {first}"
        return Usual(self.field().read(first), math.inf, warning)

    def fills(self, inputs: Mapping[str, Input]) -> list[Fill]:
        if self.fill is None:
            return []
        is_records_time = self.name not in inputs
        which = "last" if is_records_time else "median"
        return [Fill(self.field().read(self.fill), f"{self.fill}, the {which} in training")]

    def inputs(self, time: str | None = None) -> list[Input]:
        kind = self.dates.kind
        return [_Moment(self.name, always_moves=kind != "time", kind=kind)] + [
            _Age(self.name, part, time=time or "")
            if part == "age"
            else _CalendarPart(self.name, part, _PART_NAMES.get(part, ()))
            for part in self.dates.parts
        ]

    def search(self, split_points: Sequence[float]) -> Search:
        first, last = map(self.field().read, (self.dates.earliest, self.dates.latest))

        def nearest_first(now: float) -> Floats:
            if self.dates.kind == "time":
                moments = np.arange(0.0, DAY, _MINUTE)
            elif monthly := self.dates.monthly:
                start, end = calendar.month_number(np.array([first, last]))
                months = np.arange(start, end + 1, monthly.step)
                moments = calendar.on_day_of_month(months, monthly.day)
            else:
                steps = np.arange(-_DAYS_EITHER_WAY, _DAYS_EITHER_WAY + 1) * DAY
                if self.dates.kind == "date and time":
                    steps = np.union1d(steps, np.arange(-DAY, DAY, HOUR))
                moments = min(max(now // 1, first), last) + steps
            moments = moments[(moments >= first) & (moments <= last)]
            return moments[np.argsort(np.abs(moments - now), kind="stable")]

        return nearest_first

    def drift_input(self) -> Input:
        """Its age if it has one, since an age can stay the same while time passes."""
        inputs = self.inputs()
        return next((each for each in inputs if each.part == "age"), inputs[0])

    def is_measurement(self) -> bool:
        return True

    def value(self, code: float) -> str:
        return calendar.write_date(code, self.dates.kind)

    def seen_in_words(self) -> str:
        return f"{self.dates.earliest} to {self.dates.latest}"


@dataclass(frozen=True)
class _Moment(Input):
    kind: DateKind = "date"

    def rounded(self, limit: float) -> float:
        return limit

    def limit_in_words(self, limit: float) -> str:
        return calendar.write_date(limit, self.kind)

    def range_in_words(self, above: float, at_most: float) -> str:
        ends = (("after", above), ("no later than", at_most))
        limits = [f"{word} {self.limit_in_words(end)}" for word, end in ends if math.isfinite(end)]
        return f"{self.name} is {' and '.join(limits) or 'known'}"


class _CalendarPart(Input):
    """A date's month, weekday or hour."""

    @property
    def title(self) -> str:
        return f"{self.part} of {self.name}"

    def code(self, codes: Codes) -> Elements:
        assert self.part
        return calendar.date_part(codes[self.name], self.part)


@dataclass(frozen=True)
class _Age(Input):
    """The days from a date until the record's `time`."""

    time: str = ""

    @property
    def title(self) -> str:
        return f"days since {self.name}"

    def code(self, codes: Codes) -> Elements:
        return (codes[self.time] - codes[self.name]) / DAY

    def limit_in_words(self, limit: float) -> str:
        return f"{super().limit_in_words(limit)} days old"


def year_first_ends(text: str) -> tuple[int, int] | None:
    """24 and 31 for a date such as 24-01-31, whose year may be at either end."""
    match = _YEAR_FIRST.match(text)
    return (int(match[1]), int(match[3])) if match else None


@dataclass(frozen=True)
class Moments(Factored):
    """A column of dates, of which a table's reader has read some already."""

    seconds: Floats  # of each distinct value, or NaN if it is still to be read


class DateField(Field):
    def __init__(self, feature: DateFeature) -> None:
        super().__init__(feature.name)
        self.spelling = feature.spelling
        self.order = feature.spelling.day_order
        self.first_year = feature.spelling.first_year
        self.dates = feature.dates
        ends = filter(None, (self.dates.earliest, self.dates.latest))
        self._holds_months = all(end.endswith("-01") for end in ends)

    def read(self, value: Any) -> float:
        if is_missing(value):
            return math.nan
        # A number may be a date such as 20240131.
        text = as_text(value) if isinstance(value, str | int | float) else ""
        if self.dates.kind == "time":
            seconds = calendar.read_time(text)
        elif self._lacks_year(text) or self._may_have_year_first(text):
            raise Invalid("date", "must have its year in full", value)
        else:
            seconds = calendar.read_date(text, self.order, self.first_year)
        if seconds is None:
            raise Invalid("date", self._rule(text), value)
        return float(self._code(seconds))

    def read_column(self, values: Column, most_refused: int) -> tuple[Floats, dict[int, Invalid]]:
        column = factor(values)
        if isinstance(column, Moments):
            return self._read_the_rest(column, most_refused)
        seconds = None if self.dates.kind == "time" else calendar.read_iso_dates(column.distinct)
        if seconds is None:
            return super().read_column(column, most_refused)
        return self._code(seconds).take(column.places), {}

    def _read_the_rest(self, column: Moments, most: int) -> tuple[Floats, dict[int, Invalid]]:
        is_blanked = [value is None for value in column.distinct]  # as by --missing
        codes = np.where(is_blanked, np.nan, self._code(column.seconds)).take(column.places)
        rows = np.flatnonzero(np.isnan(codes))
        codes[rows], refused = super().read_column([column[row] for row in rows.tolist()], most)
        return codes, {int(rows[place]): why for place, why in refused.items()}

    def _code(self, seconds: Any) -> Any:
        return seconds // DAY * DAY if self.dates.kind == "date" else seconds

    def json_schema(self) -> dict[str, Any]:
        return {"type": "string", "format": _JSON_FORMATS[self.dates.kind]}

    def _lacks_year(self, text: str) -> bool:
        """Jan-24 is a month only to a feature that holds months."""
        is_month = self._holds_months and (self.first_year or "-" in text)
        return not is_month and calendar.may_lack_year(text)

    def _may_have_year_first(self, text: str) -> bool:
        """Only training's own dates can show that 24-01-31 is not in 2024."""
        return not (self.order or self.first_year) and year_first_ends(text) is not None

    def _rule(self, text: str) -> str:
        if zone := calendar.ambiguous_zone(text):
            return f"must have an offset such as -06:00, since several zones are called {zone}"
        rule = f"must be a {self.dates.kind} such as {_ISO_EXAMPLES[self.dates.kind]}"
        if self.order:
            return f"{rule} or, {self.order} as in training, {_ORDER_EXAMPLES[self.order]}"
        if len(calendar.orders_that_fit(text)) > 1:
            return f"{rule}, in which the day cannot be taken for the month"
        return rule
