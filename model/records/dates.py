"""Dates and times as people write them, to and from seconds since 1970 in UTC."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal, get_args

import numpy as np

DayOrder = Literal["day first", "month first"]
DateKind = Literal["date", "date and time", "time"]
DatePart = Literal["month", "weekday", "hour", "age"]

MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

HOUR, DAY = 3600, 86_400
DAY_ORDERS: tuple[DayOrder, ...] = get_args(DayOrder)

_LONGEST = 64  # characters
_FIRST_OF_THE_1900S = 69  # a two-digit year before this is in the 2000s, as in POSIX
_THURSDAY = 3  # the weekday of 1 January 1970

_MONTH_NUMBERS = {"sept": 9} | {
    name.lower()[:length]: number for number, name in enumerate(MONTHS, 1) for length in (3, None)
}
_NAME = r"(?P<month>[a-z]{3,9})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_DATE_FORMS = (
    r"(?P<year>\d{4}|\d{5}(?=-\d\d-))(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
    rf"(?P<one>\d\d?)(?P<mark>[-/.]) ?(?P<other>\d\d?)(?P=mark) ?{_YEAR}",
    rf"{_DAY}[- /]?{_NAME}[-, /]*{_YEAR}",  # 31 Jan 2024, 31JAN24
    rf"{_NAME}[- ]{_DAY}[-, ]+{_YEAR}",  # January 31, 2024
    rf"(?P<year>\d{{4}})[- ]{_NAME}[- ]{_DAY}",
    rf"{_NAME}[-, /]+{_YEAR}",  # Jan-2024
    rf"(?P<year>\d{{4}})[- ]{_NAME}",  # 2024 Jan
    r"(?P<year>(?:19|20)\d\d)[- ]?q(?P<quarter>[1-4])",
    r"q(?P<quarter>[1-4])[- /](?P<year>(?:19|20)\d\d)",
    r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
    r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
)
_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)? ?(?:(?P<sign>[+-])(?P<hours_east>\d\d):?(?P<minutes_east>\d\d)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DATES = [re.compile(rf"{_WEEKDAY}{form}(?:[t, :]+{_CLOCK})?") for form in _DATE_FORMS]
_TIME = re.compile(_CLOCK)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:.*)?|(?:19|20)\d{6}(?:T.*)?")
_EITHER_ORDER = re.compile(r"\s*\d\d?[-/.] ?\d\d?[-/.] ?\d\d")  # starts like 01/02/24


def read_date(text: str, order: DayOrder | None) -> float | None:
    """None if `text` is not a date, or if it is ambiguous and no `order` is given."""
    text = text.strip()
    if len(text) > _LONGEST:
        return None
    if _ISO.fullmatch(text):
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(text)
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    plain = " ".join(text.lower().split())
    match = next(filter(None, (form.fullmatch(plain) for form in _DATES)), None)
    if not match:
        return None
    orders = [order] if order else DAY_ORDERS
    readings = {_seconds(match.groupdict(), each) for each in orders} - {None}
    return readings.pop() if len(readings) == 1 else None


def read_time(text: str) -> float | None:
    """A time of day, as seconds since midnight."""
    match = _TIME.fullmatch(" ".join(text[:_LONGEST].lower().split()))
    seconds = _clock_seconds(match.groupdict()) if match else None
    return None if seconds is None else seconds % DAY


def orders_that_fit(text: str) -> list[DayOrder]:
    """One for 31/01/2024, both for 01/02/2024, and none for a form that needs no order."""
    if not _EITHER_ORDER.match(text):
        return []
    return [order for order in DAY_ORDERS if read_date(text, order) is not None]


def order_proofs(cells: Iterable[object]) -> dict[DayOrder, str]:
    """By order: the first cell, such as 31/01/2024, that fits no other order."""
    proofs: dict[DayOrder, str] = {}
    for cell in cells:
        if isinstance(cell, str) and len(orders := orders_that_fit(cell)) == 1:
            proofs.setdefault(orders[0], cell)
    return proofs


def _seconds(parts: dict[str, Any], order: DayOrder) -> float | None:
    day, month = parts.get("day", "1"), parts.get("month", "")
    if "one" in parts:
        pair = (parts["one"], parts["other"])
        day, month = pair if order == "day first" else reversed(pair)
    if "quarter" in parts:
        month = 3 * int(parts["quarter"]) - 2  # its first
    else:
        month = int(month) if month.isdigit() else _MONTH_NUMBERS.get(month, 0)
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= _FIRST_OF_THE_1900S else 2000
    clock = _clock_seconds(parts) if parts["hour"] else 0.0
    try:
        # NumPy, because `datetime` ends at the year 9999.
        midnight = np.datetime64(f"{year:04}-{month:02}-{int(day):02}", "s").astype(np.int64)
    except ValueError:
        return None
    return None if clock is None else float(midnight) + clock


def _clock_seconds(parts: dict[str, Any]) -> float | None:
    hour = int(parts["hour"])
    if hour > (12 if parts["half"] else 23):
        return None
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    seconds = hour * HOUR + int(parts["minute"]) * 60 + float(parts["second"] or 0)
    if parts["sign"]:
        east = int(parts["hours_east"]) * HOUR + int(parts["minutes_east"] or 0) * 60
        seconds += -east if parts["sign"] == "+" else east
    return seconds


def write_date(seconds: float, kind: DateKind) -> str:
    """In ISO 8601."""
    day, _, time = str(np.datetime64(int(seconds // 1), "s")).partition("T")
    return {"date": day, "time": time, "date and time": f"{day}T{time}"}[kind]


def date_part(seconds: Any, part: DatePart) -> Any:
    """The part's code, for a float or an array. NaN stays NaN."""
    if part == "hour":
        return seconds % DAY // HOUR
    days = seconds // DAY
    if part == "weekday":
        return (days + _THURSDAY) % 7
    months = np.nan_to_num(days).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    return np.where(np.isnan(days), np.nan, months % 12)
