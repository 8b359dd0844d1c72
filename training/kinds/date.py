"""Columns of dates, or of times of day."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from lifebelt.model.kinds.date import DateFeature, Dates, Monthly
from lifebelt.model.kinds.feature import Spelling
from lifebelt.model.records.dates import (
    DAY,
    DAY_ORDERS,
    DateKind,
    DatePart,
    DayOrder,
    ambiguous_zone,
    date_part,
    may_lack_year,
    month_number,
    on_day_of_month,
    read_date,
    read_time,
    two_digit_year,
)
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.model.wording import as_text, excerpt
from lifebelt.tables.dialect import DayOrders, may_have_year_first, unsettled
from lifebelt.training.columns.column import (
    NEARLY_ALL,
    SHORT_LIST,
    Declined,
    Judgement,
    Kind,
    TrainingColumn,
)

# Dates and times have leading zeros. Without them, 2.1.10 may be a version and 5:10 a ratio.
_LOOKALIKE = re.compile(r"\s*(\d\.\d\d?\.\d\d|\d\d\.\d\.\d\d)\s*")
_UNPADDED_TIME = re.compile(r"\s*\d:\d\d\s*")
_FEWEST_UNPADDED_TIMES = 12
# 09:00-11:00 is either a range, or a time with an offset.
_RANGE = re.compile(r"(?<![:\d])(\d\d?):(\d\d) ?- ?(\d\d):?(\d\d)\s*$")
_MONTH_AND_YEAR = re.compile(r"\s*[a-zA-Z]{3,9}\.?[-, /]+\d\d\s*")
_FEWEST_MONTHS = 4  # distinct dates; fewer may share their day of the month by chance
# Fixed years, so that a table gives the same model whenever it is trained.
_LATEST_BIRTH, _LATEST_MIDDLE = 2030, 2035
_BIRTH_NAME = re.compile(r"birth|born|(^|[\W_])dob", re.IGNORECASE)
_PARTS: tuple[DatePart, ...] = ("month", "weekday", "hour")


def recognise(column: TrainingColumn) -> Judgement | Declined:
    if column.cells.is_declared_category or not holds_dates(column):
        return Declined()
    if list(column.present.values()) == [len(column.cells)]:
        return column.leave_out("constant")
    return _judgement(column, feature_of(column))


def build(column: TrainingColumn) -> Judgement:
    """To say that Jan-24 is a date is to say that it is a month, as spreadsheets write one."""
    return _judgement(column, feature_of(column, has_months=True))


def _judgement(column: TrainingColumn, feature: DateFeature) -> Judgement:
    first_year = feature.spelling.first_year
    years = first_year and f"two-digit years are {first_year} to {first_year + 99}"
    if years:
        advice = "If that is wrong, write the years in full."
        column.reporter.note(f"In the column {excerpt(column.name)}, {years}. {advice}")
    how = ", ".join(filter(None, (feature.spelling.day_order, years or None)))
    return Judgement(f"{feature.dates.kind} ({how})" if how else feature.dates.kind, feature)


def fit(feature: DateFeature, codes: Floats) -> dict[str, Any]:
    span = {"earliest": feature.value(np.nanmin(codes)), "latest": feature.value(np.nanmax(codes))}
    return {"dates": feature.dates.model_copy(update=span)}


def with_ages(draft: Schema, time: DateFeature, times: Floats) -> Schema:
    """Gives each date its age at the record's `time`, which records may then give too."""
    aged = {
        each.name: each.model_copy(update={"dates": _with_parts(each, (*each.dates.parts, "age"))})
        for each in draft.features
        if isinstance(each, DateFeature) and each.dates.kind != "time"
    }
    if time.dates.kind == "time" or not aged:
        return draft
    first, last = time.value(times.min()), time.value(times.max())
    span = Dates(kind=time.dates.kind, earliest=first, latest=last)
    return draft.model_copy(
        update={
            "features": tuple(aged.get(each.name, each) for each in draft.features),
            "time": time.model_copy(update={"dates": span, "fill": last}),
            "ignored": tuple(name for name in draft.ignored if name != time.name),
        }
    )


def _with_parts(feature: DateFeature, parts: tuple[DatePart, ...]) -> Dates:
    return feature.dates.model_copy(update={"parts": parts})


def holds_dates(column: TrainingColumn) -> bool:
    if column.bare_numbers is not None:
        return _are_compact_dates(column.bare_numbers)
    if not column.present or not (_holds(column, _is_date) or _holds_times(column)):
        return False
    return not _holds_ranges(column)


def _holds_ranges(column: TrainingColumn) -> bool:
    """Whether values such as 09:00-11:00 are ranges: they are few, or mostly run forwards."""
    found = [match for cell in column.present if (match := _RANGE.search(as_text(cell)))]
    clocks = [tuple(map(int, match.groups())) for match in found]
    forwards = sum(clock[:2] < clock[2:] for clock in clocks)
    is_short_list = len(column.present) <= SHORT_LIST and _holds(column, _is_time)
    return bool(found) and (is_short_list or forwards > NEARLY_ALL * len(column.present))


def _are_compact_dates(numbers: Floats) -> bool:
    """Whether all are written like 20240131."""
    present = numbers[~np.isnan(numbers)]
    if not len(present) or present.min() < 1900_01_01 or present.max() > 2099_12_31:
        return False
    return all(read_date(as_text(each), None) is not None for each in np.unique(present).tolist())


def _is_date(text: str) -> bool:
    if _is_date_in_some_order(text):
        return not _LOOKALIKE.fullmatch(text)
    return ambiguous_zone(text) is not None or may_lack_year(text)


def _is_date_in_some_order(text: str) -> bool:
    return any(read_date(text, order) is not None for order in DAY_ORDERS)


def _is_time(text: str) -> bool:
    return read_time(text) is not None


def _holds_times(column: TrainingColumn) -> bool:
    is_short_list = len(column.present) < _FEWEST_UNPADDED_TIMES
    if is_short_list and any(_UNPADDED_TIME.fullmatch(as_text(cell)) for cell in column.present):
        return False
    return _holds(column, _is_time)


def _holds(column: TrainingColumn, fits: Callable[[str], bool]) -> bool:
    return column.is_of_kind(lambda cell: fits(as_text(cell)))


def _check_years(column: TrainingColumn, has_months: bool) -> None:
    """Jan 31 is a day with no year, unless a value such as Jan 85 shows that all are months."""
    texts = [cell for cell in column.present if isinstance(cell, str)]
    doubts = list(filter(may_lack_year, texts))
    if not doubts or any(_MONTH_AND_YEAR.fullmatch(t) and not may_lack_year(t) for t in texts):
        return
    advice = f"Write the years in full, or give {column.type_option('category')}"
    if all(_MONTH_AND_YEAR.fullmatch(text) and "-" in text for text in doubts):
        if has_months:
            return
        advice += f". If each is a month and its year, give {column.type_option('date')}"
    raise column.error(doubts[0], f"{excerpt(doubts[0])} may be a day with no year. {advice}")


def feature_of(column: TrainingColumn, has_months: bool = False) -> DateFeature:
    _check_years(column, has_months)
    is_time = _holds(column, _is_time)
    order = None if is_time else _day_order(column)
    first_year = _first_year(column)
    readings = []
    for cell in column.present:
        text = as_text(cell)
        seconds = read_time(text) if is_time else read_date(text, order, first_year)
        if seconds is None and (zone := ambiguous_zone(text)):
            drop = column.reporter.option("drop", column.name)
            raise column.error(cell, f"in {excerpt(cell)}, {_zone_advice(zone)}, or give {drop}")
        if seconds is None:
            raise column.stray_error(cell, "is no time" if is_time else "is no date")
        readings.append(seconds)

    moments = np.array(readings)
    if is_time:
        dates = Dates(kind="time")
    else:
        parts = tuple(part for part in _PARTS if np.ptp(date_part(moments, part)))
        kind: DateKind = "date and time" if (moments % DAY).any() else "date"
        dates = Dates(kind=kind, parts=parts, monthly=_monthly(moments))
    spelling = Spelling(missing=column.missing_words, day_order=order, first_year=first_year)
    return DateFeature(name=column.name, spelling=spelling, dates=dates)


def _zone_advice(zone: str) -> str:
    return (
        f"the zone is ambiguous, since several are called {zone}. Write its offset, such as "
        "-06:00, or its place, such as America/Chicago"
    )


def _monthly(moments: Floats) -> Monthly | None:
    months = month_number(moments)
    day = int((moments - on_day_of_month(months, 1)).max() // DAY) + 1
    distinct = np.unique(months)
    if len(distinct) < _FEWEST_MONTHS or (moments != on_day_of_month(months, day)).any():
        return None
    return Monthly(day=day, step=int(np.gcd.reduce(np.diff(distinct))))


def _first_year(column: TrainingColumn) -> int | None:
    """The start of the century in which the column's two-digit years lie, if it has any.

    The years are taken as one run, which starts after their longest gap: 95, 99, 03 are 1995 to
    2003. The run is put as late as it can be without lying mostly in the future.
    """
    found = (two_digit_year(cell) for cell in column.present if isinstance(cell, str))
    years = sorted({year for year in found if year is not None})
    if not years:
        return None
    gaps = {year: (year - years[place - 1] - 1) % 100 for place, year in enumerate(years)}
    start = max(years, key=lambda year: (gaps[year], -((year - _LATEST_BIRTH - 1) % 100)))
    length = 99 - gaps[start]
    is_birth = _BIRTH_NAME.search(column.name)
    latest_start = _LATEST_BIRTH - length if is_birth else _LATEST_MIDDLE - length // 2
    # Half of the gap goes before the run, and half after it.
    return latest_start - (latest_start - start) % 100 - gaps[start] // 2


def _day_order(column: TrainingColumn) -> DayOrder | None:
    orders = DayOrders(column.day_order).after(column.cells)
    if date := orders.year_first:
        raise column.error(date, may_have_year_first(date, column.reporter))
    if conflict := orders.conflict(column.reporter):
        raise column.error(*conflict)
    if orders.doubt and not orders.proven:
        raise column.error(orders.doubt, unsettled(orders.doubt, column.reporter))
    return orders.proven if orders.doubt or orders.proofs else None


KIND = Kind(recognise, build, fit)
