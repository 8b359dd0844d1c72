"""Reads the usual forms of date a column at a time. `read_date` defines what each one means."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lifebelt.model.records.dates import (
    DAY,
    HOUR,
    POSIX_FIRST_YEAR,
    DayOrder,
    month_number,
    on_day_of_month,
    read_date,
)
from lifebelt.model.values import Floats

_YEAR = r"(?P<year>(?:19|20)\d\d)"  # other centuries are left to `read_date`
_ANY_YEAR = r"(?P<year>(?:19|20)?\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_DAY, _NAME = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<name>[a-z]{3,9})\.?"
_DATES = (
    *(rf"{_YEAR}{mark}(?P<month>\d\d?){mark}(?P<day>\d\d?)" for mark in ("-", "/", r"\.")),
    *(rf"(?P<one>\d\d?){mark}(?P<other>\d\d?){mark}{_ANY_YEAR}" for mark in ("/", r"\.", "-")),
    rf"{_WEEKDAY}{_DAY}[- /]?{_NAME}[- /]?{_ANY_YEAR}",
    rf"{_WEEKDAY}{_NAME} {_DAY},? {_ANY_YEAR}",
)
_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d{1,9})?))?"
    r"(?: ?(?P<half>[ap]m))?(?P<zone> ?(?:z|[+-]\d\d(?::?[0-5]\d)?)| [a-z]{3,4})?"
)
_FORMS = [rf"^{date}(?:(?:[t ]|, ){_CLOCK})?$" for date in _DATES]
_COMPACT = rf"^{_YEAR}(?P<month>\d\d)(?P<day>\d\d)$"
_SAMPLE = 100  # cells. Only the forms that they have are tried, since Arrow compiles each anew
_ISO = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:[\d.]+(Z|[+-][\d:]+)?$"
_MICROSECONDS = 1_000_000


def read_dates(cells: Sequence[Any], first_year: int | None) -> dict[DayOrder | None, Floats]:
    """By order: what `read_date` gives, or NaN for a cell that is left to it."""
    texts = _texts(cells)
    day_first, month_first = np.full((2, len(texts)), np.nan)
    rows = np.flatnonzero(pc.greater(pc.binary_length(texts), 0).fill_null(False))
    sample = pc.ascii_lower(texts.take(rows[:: len(rows) // _SAMPLE + 1])).to_pylist()
    for form in (each for each in (*_FORMS, _COMPACT) if any(map(re.compile(each).match, sample))):
        found = pc.extract_regex(pc.ascii_lower(texts.take(rows)), form)
        fits = found.is_valid().to_numpy(zero_copy_only=False)
        if not fits.any():
            continue
        parts, read, rows = found.filter(fits), rows[fits], rows[~fits]
        moments = _midnights(parts, first_year or POSIX_FIRST_YEAR)
        if form != _COMPACT:
            moments = _with_clocks(moments, parts, texts.take(read))
        day_first[read], month_first[read] = moments
    either = np.where(day_first == month_first, day_first, np.nan)
    return {"day first": day_first, "month first": month_first, None: either}


def read_times(cells: Sequence[Any]) -> Floats:
    """What `read_time` gives, or NaN for a cell that is left to it."""
    found = pc.extract_regex(pc.ascii_lower(_texts(cells)), f"^{_CLOCK}$")
    fits = found.is_valid().to_numpy(zero_copy_only=False)
    parts, times = found.filter(fits), np.full(len(cells), np.nan)
    times[fits] = (_minutes(parts) + _numbers(parts, "second") - _east(parts)) % DAY
    return times


def _texts(cells: Sequence[Any]) -> Any:
    texts = [cell if isinstance(cell, str) and cell.isascii() else None for cell in cells]
    return pa.array(texts, pa.string())


def _midnights(parts: Any, first_year: int) -> Floats:
    """Two rows: with the day first, and with the month first."""
    names = [each.name for each in parts.type]
    if "one" in names:
        days = np.array([_numbers(parts, "one"), _numbers(parts, "other")])
        months = days[::-1]
    else:
        days = np.array([_numbers(parts, "day")] * 2)
        months = _by_word(parts, "name", _month) if "name" in names else _numbers(parts, "month")
    years = _numbers(parts, "year")
    years = np.where(years < 100, first_year + (years - first_year) % 100, years)
    since_1970 = ((years - 1970) * 12 + months - 1).astype(np.int64)
    start, following = on_day_of_month(since_1970, 1), on_day_of_month(since_1970 + 1, 1)
    midnights = start + (days - 1) * DAY
    exists = (months >= 1) & (months <= 12) & (days >= 1) & (midnights < following)
    return np.where(exists, midnights, np.nan)


def _with_clocks(midnights: Floats, parts: Any, texts: Any) -> Floats:
    local, seconds, east = midnights + _minutes(parts), _numbers(parts, "second"), _east(parts)
    moments: Floats = local + seconds - east
    if not (seconds % 1).any():
        return moments
    # Python reads ISO 8601 to the microsecond, and so rounds in another way.
    is_iso = pc.match_substring_regex(texts, _ISO).to_numpy(zero_copy_only=False)
    microseconds = np.round(seconds * 1e9) // 1000
    exact = ((local - east) * _MICROSECONDS + microseconds) / _MICROSECONDS
    return np.where(is_iso, exact, moments)


def _minutes(parts: Any) -> Floats:
    """From midnight to the start of the minute, in seconds."""
    hours = _numbers(parts, "hour")
    added = _by_word(parts, "half", {"am": 0, "pm": 12}.get)
    has_half = ~np.isnan(added)
    exists = hours <= np.where(has_half, 12, 23)
    hours = np.where(has_half, hours % 12 + added, hours)
    return np.where(exists, hours * HOUR + _numbers(parts, "minute") * 60, np.nan)


def _east(parts: Any) -> Floats:
    return -_by_word(parts, "zone", lambda zone: read_date(f"1 jan 1970 12:00 am{zone}", None))


def _month(name: str) -> int:
    """0 for a word that names no month."""
    seconds = read_date(f"1 {name} 1970", None)
    return 0 if seconds is None else int(month_number(seconds)) + 1


def _numbers(parts: Any, name: str) -> Floats:
    """0 where the part is absent."""
    numbers: Floats = pc.ascii_lpad(parts.field(name), 1, "0").cast(pa.float64()).to_numpy()
    return numbers


def _by_word(parts: Any, name: str, read: Callable[[str], float | None]) -> Floats:
    """Reads each distinct word of a part once."""
    words = parts.field(name).dictionary_encode()
    readings = np.array([read(word) for word in words.dictionary.to_pylist()], np.float64)
    by_row: Floats = readings.take(words.indices.to_numpy())
    return by_row
