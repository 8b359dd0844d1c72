"""Windows of time, and the days, weeks or months in them. A time is seconds since 1970, in UTC."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.errors import OptionError
from lifebelt.model.records.dates import DAY, date_part, month_number, on_day_of_month, write_date
from lifebelt.model.values import Floats
from lifebelt.model.wording import as_text, excerpt

Every = Literal["day", "week", "month"]
Moment = str | date | timedelta  # as a user gives it

MOST_PERIODS = 1000

_AGE = re.compile(r"(\d+(?:\.\d+)?)([hdw])")
_AGE_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


@dataclass(frozen=True)
class Window:
    since: float = -math.inf  # included
    until: float = math.inf  # not included

    def __post_init__(self) -> None:
        if self.since >= self.until:
            raise OptionError("since", f"must be before the window's end, {_written(self.until)}")

    @classmethod
    def of(cls, since: Moment | None, until: Moment | None) -> "Window":
        first, last = read_moment("since", since), read_moment("until", until)
        return cls(
            first.timestamp() if first else -math.inf, last.timestamp() if last else math.inf
        )

    @property
    def has_limit(self) -> bool:
        return math.isfinite(self.since) or math.isfinite(self.until)

    def holds(self, times: Any) -> Any:
        """For a float or an array. Only a window with no limit holds NaN."""
        return (times >= self.since) & (times < self.until) | (not self.has_limit)

    def in_words(self) -> str:
        ends = (("since", self.since), ("before", self.until))
        return " and ".join(f"{word} {_written(end)}" for word, end in ends if math.isfinite(end))


ALWAYS = Window()


@dataclass(frozen=True)
class Timing:
    """What the user asked about time."""

    column: str | None = None
    window: Window = ALWAYS
    every: Every | None = None

    def __post_init__(self) -> None:
        if not (self.every is None or (type(self.every) is str and self.every in get_args(Every))):
            raise OptionError("every", f"must be day, week or month; got {excerpt(self.every)}")

    @classmethod
    def of(cls, time: object, since: Moment | None, until: Moment | None, every: Any) -> "Timing":
        """In a DataFrame, a column's name may be a number."""
        return cls(None if time is None else as_text(time), Window.of(since, until), every)

    @property
    def needs_times(self) -> bool:
        return self.window.has_limit or self.every is not None


def read_moment(option: str, given: object) -> datetime | None:
    """An ISO date or time, which is in UTC unless it says otherwise, or an age such as 7d."""
    if given is None:
        return None
    with suppress(ValueError, OverflowError):
        if isinstance(given, timedelta):
            return datetime.now(UTC) - given
        text = given.isoformat() if isinstance(given, date) else given
        if isinstance(text, str):
            if (age := _parse_age(text)) is not None:
                return datetime.now(UTC) - age
            return read_iso(text.strip())
    rule = "must be an ISO date or time, such as 2024-01-31, or an age, such as 7d or 12h"
    raise OptionError(option, f"{rule}; got {excerpt(given)}")


def read_age(given: object) -> timedelta | None:
    if given is None:
        return None
    with suppress(OverflowError):
        age = _parse_age(given) if isinstance(given, str) else given
        if isinstance(age, timedelta) and age >= timedelta(0):
            return age
    rule = "must be an age, such as 60d, 8w or 12h"
    raise OptionError("negative_after", f"{rule}; got {excerpt(given)}")


def write_age(age: timedelta) -> str:
    days, hours = age / timedelta(days=1), age / timedelta(hours=1)
    count, unit = (days, "d") if days.is_integer() else (hours, "h")
    return np.format_float_positional(count, trim="-") + unit


def _parse_age(text: str) -> timedelta | None:
    age = _AGE.fullmatch(text.strip().lower())
    return timedelta(**{_AGE_UNITS[age[2]]: float(age[1])}) if age else None


def read_iso(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def period_starts(times: Floats, every: Every) -> Floats:
    """When each time's period starts. A week starts on Monday."""
    starts: Floats = times // DAY * DAY
    if every == "week":
        starts -= date_part(times, "weekday") * DAY
    elif every == "month":
        starts = on_day_of_month(month_number(times), 1)
    return starts


def rows_by_period(times: Floats, every: Every) -> Iterator[tuple[float, NDArray[np.intp]]]:
    """The start and the rows of each period that has any, oldest first. NaN is in none."""
    timed = np.flatnonzero(~np.isnan(times))
    starts = period_starts(times[timed], every)
    distinct = np.unique(starts)
    check_period_count(len(distinct), every)
    return ((start, timed[starts == start]) for start in distinct.tolist())


def check_period_count(count: int, every: Every) -> None:
    if count > MOST_PERIODS:
        rule = f"{every} gives more than {MOST_PERIODS:,} periods"
        raise OptionError("every", f"{rule}; choose longer ones, or a shorter window")


def period_name(start: float) -> str:
    return write_date(start, "date")


def period_in_words(start: float, every: Every) -> str:
    return f"the {every} of {period_name(start)}"


def _written(time: float) -> str:
    return write_date(time, "date and time" if time % DAY else "date")
