"""Dates and times as people write them, to and from seconds since 1970 in UTC."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.records.names import normalise
from lifebelt.model.records.zones import AMBIGUOUS_ZONES, seconds_east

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

POSIX_FIRST_YEAR = 1969  # by default, a two-digit year is in the hundred years from this one

_LONGEST = 80  # characters
_LONGEST_MONTH = 31  # days
_FURTHEST_WEST, _FURTHEST_EAST = -12 * HOUR, 14 * HOUR  # the offsets that real zones have
_NO_TIME = timedelta()
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_CALENDAR_CYCLE = 146_097  # days in 400 years, after which the calendar repeats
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
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m(?!erica))?"
    r" ?(?:z|utc|gmt)? ?(?:(?P<sign>[+-])(?P<hours_east>\d\d):?(?P<minutes_east>[0-5]\d)?)?"
    r" ?[(\[]?(?P<zone>[a-z]{3,4}|[a-z]+/[a-z_/-]+|(?<=\()[a-z ]+)?[)\]]?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DATES = [re.compile(rf"{_WEEKDAY}{form}(?:[t, :]+{_CLOCK})?") for form in _DATE_FORMS]
_TIME = re.compile(_CLOCK)
_YEARLESS = re.compile(
    rf"{_WEEKDAY}(?:([a-z]{{3,9}})\.?[-, /]+\d\d?|\d\d?[- /]?([a-z]{{3,9}})\.?)(?:[, ]+{_CLOCK})?"
)
_YEAR_LAST = re.compile(r"(.* \d\d?) (\d\d:\d\d:\d\d(?: \S+)?) (\d{4})")  # as Unix and Java write
# Python would take 75 minutes in an offset, so the first part rules out minutes past 59.
_ISO = re.compile(r"(?!.*:[6-9]\d$)\d{4}-\d\d-\d\d(?:[T ]\d\d:.*)?|(?:19|20)\d{6}(?:T.*)?")
_PLAIN_ISO = re.compile(r"(?:\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?)?", re.ASCII)  # or blank
_DIGITS_AS_ZERO = str.maketrans("123456789", "0" * 9)
_EITHER_ORDER = re.compile(r"\s*\d\d?[-/.] ?\d\d?[-/.] ?\d\d")  # starts like 01/02/24

# Chinese, Japanese and Korean dates are rewritten with the marks that the other forms have.
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925}  # Japan's, each with the year before its first
_ERA = re.compile(rf"({'|'.join(_ERAS)})(\d\d?|元)")
_CJK_DATE = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월](?: ?(\d\d?) ?[日号일])?(?: ?\(\w\))? ?")
_CJK_CLOCK = re.compile(r"(\d\d?) ?[時时点시](?: ?(\d\d?) ?[分분])?(?: ?(\d\d?) ?[秒초])?")
_CJK_HALF = re.compile(r"(?:(上午|午前|오전)|下午|午後|오후) ?([\d:]+)")


def read_date(text: str, order: DayOrder | None, first_year: int | None = None) -> float | None:
    """None if `text` is not a date, or if it is ambiguous and no `order` is given.

    A two-digit year is taken to be in the hundred years from `first_year`.
    """
    text = text.strip()
    if len(text) <= _LONGEST and _ISO.fullmatch(text):
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(text)
            if _FURTHEST_WEST <= (moment.utcoffset() or _NO_TIME).total_seconds() <= _FURTHEST_EAST:
                return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    if not (parts := _parts(text, _DATES)):
        return None
    orders = [order] if order else DAY_ORDERS
    readings = {_seconds(parts, each, first_year or POSIX_FIRST_YEAR) for each in orders} - {None}
    return readings.pop() if len(readings) == 1 else None


def read_iso_dates(values: Sequence[Any]) -> NDArray[np.float64] | None:
    """What `read_date` gives, for many values at once, with NaN for a blank.

    None unless each is blank or a real date written as 2024-01-31 or 2024-01-31 14:30:00.
    """
    texts = ["" if value is None else value for value in values]
    if set(map(type, texts)) != {str}:
        return None
    # With every digit as 0, a column has only a few shapes to check.
    shapes = "\n".join(texts).translate(_DIGITS_AS_ZERO).split("\n")
    if len(shapes) != len(texts) or not all(map(_PLAIN_ISO.fullmatch, set(shapes))):
        return None
    try:
        moments = np.array(texts, "datetime64[s]")
    except ValueError:
        return None
    return np.where(np.isnat(moments), np.nan, moments.astype(np.float64))


def read_time(text: str) -> float | None:
    """A time of day, as seconds since midnight."""
    parts = _parts(text, [_TIME])
    seconds = _with_clock(None, parts) if parts else None
    return None if seconds is None else seconds % DAY


def two_digit_year(text: str) -> int | None:
    """55 for 15-Jun-55. None for any text that is not such a date."""
    year = _parts(text, _DATES).get("year", "")
    return int(year) if len(year) == 2 else None


def may_lack_year(text: str) -> bool:
    """True of 31-Jan, and of Jan 31, which may be a day or January 2031. Not of Jan-85."""
    match = len(text) <= _LONGEST and _YEARLESS.fullmatch(_plain(text))
    if not match or (match[1] or match[2]) not in _MONTH_NUMBERS:
        return False
    return 1 <= int(re.findall(r"\d+", match[0])[0]) <= _LONGEST_MONTH


def ambiguous_zone(text: str) -> str | None:
    """The zone of a date or a time, if that is a name such as IST, which several zones have."""
    parts = _parts(text, [*_DATES, _TIME])
    is_ambiguous = parts.get("zone") in AMBIGUOUS_ZONES and not parts["sign"]
    return parts["zone"].upper() if is_ambiguous else None


def _parts(text: str, forms: Iterable[re.Pattern[str]]) -> dict[str, Any]:
    """The groups of the first form that fits. Empty if none does."""
    if len(text) > _LONGEST:
        return {}
    plain = _plain(text)
    if not plain.isascii():
        plain = _westernised(plain)
    if year_last := _YEAR_LAST.fullmatch(plain):
        plain = year_last.expand(r"\1 \3 \2")
    if (yearless := _YEARLESS.fullmatch(plain)) and yearless["hour"]:
        return {}  # or the hour of Jan 31 14:20:00 would be taken for its year
    match = next(filter(None, (form.fullmatch(plain) for form in forms)), None)
    return match.groupdict() if match else {}


def _plain(text: str) -> str:
    return " ".join(normalise(text).lower().split())


def _westernised(text: str) -> str:
    """2024年1月31日 午後2時30分 becomes 2024-1-31 2:30:00 pm."""
    text = _ERA.sub(lambda era: str(_ERAS[era[1]] + int(era[2].replace("元", "1"))), text)
    text = _CJK_DATE.sub(lambda date: "{}-{}-{} ".format(*date.groups("1")), text)
    text = _CJK_CLOCK.sub(lambda clock: "{}:{:0>2}:{:0>2}".format(*clock.groups("0")), text)
    return _CJK_HALF.sub(lambda half: f"{half[2]} {'am' if half[1] else 'pm'}", text).strip()


def orders_that_fit(text: str) -> list[DayOrder]:
    """One for 31/01/2024, both for 01/02/2024, and none for a form that needs no order."""
    if not _EITHER_ORDER.match(text):
        return []
    return [order for order in DAY_ORDERS if read_date(text, order) is not None]


def needs_order(text: str) -> bool:
    """True of 01/02/2024, but not of 31/01/2024 or 01/01/2024."""
    return len(orders_that_fit(text)) > 1 and read_date(text, None) is None


def _seconds(parts: dict[str, Any], order: DayOrder, first_year: int) -> float | None:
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
        year = first_year + (year - first_year) % 100
    try:
        # NumPy, because `datetime` ends at the year 9999.
        midnight = np.datetime64(f"{year:04}-{month:02}-{int(day):02}", "s").astype(np.int64)
    except ValueError:
        return None
    return _with_clock(float(midnight), parts) if parts["hour"] else float(midnight)


def _with_clock(midnight: float | None, parts: dict[str, Any]) -> float | None:
    """Adds the time in `parts` to a date's `midnight`, if there is a date, and gives UTC."""
    hour = int(parts["hour"])
    if hour > (12 if parts["half"] else 23):
        return None
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    local: float = (midnight or 0) + hour * HOUR + int(parts["minute"]) * 60
    local += float(parts["second"] or 0)
    east: float | None = 0.0
    if parts["sign"]:
        east = int(parts["hours_east"]) * HOUR + int(parts["minutes_east"] or 0) * 60
        east *= 1 if parts["sign"] == "+" else -1
    elif parts["zone"]:
        east = seconds_east(parts["zone"].strip(), None if midnight is None else local)
    return local - east if east is not None and _FURTHEST_WEST <= east <= _FURTHEST_EAST else None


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
    if type(days) is float and days == days:  # NumPy takes twenty times as long for one
        return float((_EPOCH + timedelta(days % _CALENDAR_CYCLE)).month - 1)
    return np.where(np.isnan(days), np.nan, month_number(seconds) % 12)


def month_number(seconds: Any) -> Any:
    """Months since January 1970, for a float or an array. NaN gives 0."""
    days = np.nan_to_num(seconds // DAY).astype("datetime64[D]")
    return days.astype("datetime64[M]").astype(np.int64)


def on_day_of_month(months: Any, day: int) -> Any:
    """The seconds at that day of each month, or at the last day of a month that is too short."""
    first, following = (
        np.asarray(each).astype("datetime64[M]").astype("datetime64[D]").astype(np.float64)
        for each in (months, months + 1)
    )
    return (np.minimum(first + day, following) - 1) * DAY
