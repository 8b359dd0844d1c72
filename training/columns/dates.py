"""Columns of dates, or of times of day."""

import re
from collections.abc import Callable

import numpy as np

from lifebelt.model.records.dates import (
    DAY,
    DAY_ORDERS,
    date_part,
    orders_that_fit,
    read_date,
    read_time,
)
from lifebelt.model.schema import DatePart, Dates, DayOrder, Feature, Floats, Spelling
from lifebelt.model.wording import as_text, excerpt
from lifebelt.tables.day_order import order_proofs
from lifebelt.training.columns.column import NEARLY_ALL, TrainingColumn, Verdict

# 2.1.10 is a version, and 5:10 as likely a ratio. A date or a time pads them: 02.01.10, 05:10.
_LOOKALIKE = re.compile(r"\s*(\d\.\d\d?\.\d\d|\d\d\.\d\.\d\d)\s*")
_UNPADDED_TIME = re.compile(r"\s*\d:\d\d\s*")
_FEWEST_UNPADDED_TIMES = 12
_PARTS: tuple[DatePart, ...] = ("month", "weekday", "hour")


def are_compact_dates(numbers: Floats) -> bool:
    """Whether all are written like 20240131."""
    present = numbers[~np.isnan(numbers)]
    if not len(present) or present.min() < 1900_01_01 or present.max() > 2099_12_31:
        return False
    return all(read_date(as_text(each), None) is not None for each in np.unique(present).tolist())


def holds_dates(column: TrainingColumn) -> bool:
    return _nearly_all(column, _is_date) or _holds_times(column)


def _is_date(text: str) -> bool:
    return _is_date_in_some_order(text) and not _LOOKALIKE.fullmatch(text)


def _is_date_in_some_order(text: str) -> bool:
    return any(read_date(text, order) is not None for order in DAY_ORDERS)


def _is_time(text: str) -> bool:
    return read_time(text) is not None


def _holds_times(column: TrainingColumn) -> bool:
    is_short_list = len(column.present) < _FEWEST_UNPADDED_TIMES
    if is_short_list and any(_UNPADDED_TIME.fullmatch(as_text(cell)) for cell in column.present):
        return False
    return _nearly_all(column, _is_time)


def _nearly_all(column: TrainingColumn, fits: Callable[[str], bool]) -> bool:
    misfits_allowed = (1 - NEARLY_ALL) * sum(column.present.values())
    for cell, rows in column.present.items():
        if not fits(as_text(cell)):
            misfits_allowed -= rows
            if misfits_allowed < 0:
                return False
    return True


def judge_dates(column: TrainingColumn) -> Verdict:
    if list(column.present.values()) == [len(column.cells)]:
        return column.leave_out("constant")
    kind = "time" if _nearly_all(column, _is_time) else "date"
    is_readable = _is_time if kind == "time" else _is_date_in_some_order
    for cell in column.present:
        if not is_readable(as_text(cell)):
            return column.leave_out_for(cell, kind)
    return as_date(column)


def as_date(column: TrainingColumn) -> Verdict:
    is_time = _nearly_all(column, _is_time)
    order = None if is_time else _day_order(column)
    readings = []
    for cell in column.present:
        seconds = read_time(as_text(cell)) if is_time else read_date(as_text(cell), order)
        if seconds is None:
            raise column.error(
                cell,
                f"{excerpt(cell)} is no {'time' if is_time else 'date'}. Correct it, blank it if "
                f"it is missing, or give {column.type_option('category')}",
            )
        readings.append(seconds)

    moments = np.array(readings)
    if is_time:
        dates = Dates(kind="time")
    else:
        parts = tuple(part for part in _PARTS if np.ptp(date_part(moments, part)))
        dates = Dates(kind="date and time" if (moments % DAY).any() else "date", parts=parts)
    spelling = Spelling(missing=column.missing_words, day_order=order)
    feature = Feature(name=column.name, type="date", spelling=spelling, dates=dates)
    return Verdict(f"{dates.kind} ({order})" if order else dates.kind, feature)


def _day_order(column: TrainingColumn) -> DayOrder | None:
    proofs = order_proofs(column.factored)
    advice = "Write the column's dates as 2024-01-31"
    if len(proofs) > 1:
        (order, first), (other_order, second) = proofs.items()
        message = f"{excerpt(second)} is {other_order}, but {excerpt(first)} is {order}. {advice}"
        raise column.error(second, message)
    if proofs:
        return next(iter(proofs))
    for cell in column.present:
        text = as_text(cell)
        if orders_that_fit(text) and read_date(text, None) is None:
            raise column.error(
                cell,
                f"{excerpt(cell)} could be day first or month first, and no date in the column "
                f"settles it. {advice}, or leave it out with {column.reporter.option('drop')}",
            )
    return None
