"""A column's cells, read in their table's dialect, as the values that a request would give."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lifebelt.model.kinds.date import DateField, Moments, year_first_ends
from lifebelt.model.kinds.number import NumberField
from lifebelt.model.records.columns import Column, Factored
from lifebelt.model.records.dates import (
    needs_order,
    orders_that_fit,
    read_date,
    read_iso_dates,
    write_date,
)
from lifebelt.model.records.fields import Field, Invalid
from lifebelt.model.records.missing import MissingWords, is_missing
from lifebelt.model.records.numbers import POINT, other_mark, plain_digits
from lifebelt.model.records.units import LONGEST_AMOUNT, is_currency
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt
from lifebelt.tables.cells import Cell, Cells, Percent
from lifebelt.tables.dates import read_dates, read_times
from lifebelt.tables.dialect import (
    DayOrders,
    Dialect,
    against_given,
    ambiguous_number,
    marks_shown,
    may_have_year_first,
    order_advice,
)
from lifebelt.tables.table import Table

Faults = dict[int, str]  # by row: why its cell cannot be read


def blanked(table: Table, missing: Sequence[str]) -> Table:
    """With a blank in place of each of the words `missing`."""
    if not missing:
        return table
    words = MissingWords(missing)
    columns = {name: cells.blanked(words) for name, cells in table.columns.items()}
    return replace(table, columns=columns)


def parse(
    table: Table, name: str, field: Field, dialect: Dialect, reporter: Reporter
) -> tuple[Column, Faults]:
    cells = table.columns[name]
    if isinstance(field, NumberField):
        return parse_numbers(cells, field, dialect, reporter)
    if isinstance(field, DateField):
        return _parse_dates(cells.factored(), field, dialect.day_orders[name], reporter)
    return cells.factored(), {}


def parse_codes(
    table: Table, name: str, field: Field, dialect: Dialect, reporter: Reporter
) -> tuple[Floats, Faults]:
    """For a column that is not one of a model's features, such as a weight or a segment."""
    if isinstance(field, DateField):
        dialect = dialect.after_dates(table, {name: field.spelling})
    values, faults = parse(table, name, field, dialect, reporter)
    codes, refused = field.read_column(values, len(table))
    return codes, {row: str(why) for row, why in refused.items()} | faults


def parse_numbers(
    cells: Cells, field: NumberField, dialect: Dialect, reporter: Reporter
) -> tuple[Floats, Faults]:
    """Arrow reads the plainly written numbers, and the field reads the rest one by one."""
    # Without proof from the table, text is read as training wrote it, as in a request.
    mark = dialect.proven_mark if field.spelling.decimal else dialect.mark
    if not mark and len(cells.rows_matching("[.,]")):
        numbers = np.full(len(cells), np.nan)
    elif (bare := cells.bare_numbers(mark or POINT)) is not None:
        return bare, {}
    else:
        numbers = plain_amounts(cells, mark or POINT, field.spelling.unit)
    rest = np.flatnonzero(np.isnan(numbers))
    column = cells.take(rest).factored()
    results = [_parse_number(cell, field, mark, reporter) for cell in column.distinct]
    reasons = {place: each for place, each in enumerate(results) if isinstance(each, str)}
    distinct = [math.nan if isinstance(each, str) else each for each in results]
    numbers[rest] = np.array(distinct, np.float64).take(column.places)
    return numbers, {int(rest[row]): why for row, why in column.by_row(reasons).items()}


def _parse_number(
    cell: Cell, field: NumberField, mark: str | None, reporter: Reporter
) -> float | str:
    """The cell's number, or why it is not one."""
    if is_missing(cell):
        return math.nan
    if isinstance(cell, Percent) and field.spelling.unit == "%":
        return cell.as_shown()
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return cell
    if not mark and not field.spelling.decimal:
        if isinstance(cell, str) and marks_shown(cell):
            return ambiguous_number(cell, reporter)
        mark = POINT
    try:
        return field.read_written(cell, mark)
    except Invalid as invalid:
        return str(invalid)


def plain_amounts(cells: Cells, mark: str, unit: str | None) -> Floats:
    """The number in each cell such as -1,234.50, $5 or 12.5 %, and NaN for any other cell."""
    if not cells.is_text:
        return np.full(len(cells), np.nan)
    digits = plain_digits(mark)
    forms = [f"-?{digits}"]
    if unit:
        forms.append(f"-?{digits} ?{re.escape(unit)}")
    if unit and is_currency(unit):
        forms.append(f"(?:-?{re.escape(unit)} ?|{re.escape(unit)} ?-){digits}")

    texts = cells.to_arrow()
    is_short = pc.less_equal(pc.binary_length(texts), LONGEST_AMOUNT)
    is_plain = pc.match_substring_regex(texts, f"^(?:{'|'.join(forms)})$")
    texts = pc.if_else(pc.and_(is_short, is_plain), texts, None)
    for extra in filter(None, (unit, " ", other_mark(mark))):
        texts = pc.replace_substring(texts, extra, "")
    numbers = pc.replace_substring(texts, mark, POINT).cast(pa.float64())
    return np.array(numbers.to_numpy(zero_copy_only=False))


def _parse_dates(
    column: Factored, field: DateField, orders: DayOrders, reporter: Reporter
) -> tuple[Factored, Faults]:
    """Arrow reads the usual forms, and the field reads the rest."""
    if field.dates.kind == "time":
        return Moments(column.distinct, column.places, read_times(column.distinct)), {}
    if (seconds := read_iso_dates(column.distinct)) is not None:
        return Moments(column.distinct, column.places, seconds), {}
    cells, reasons = list(column.distinct), {}
    if orders.year_first:
        for place, cell in enumerate(cells):
            if isinstance(cell, str) and year_first_ends(cell):
                cells[place], reasons[place] = None, may_have_year_first(cell, reporter)
    order = orders.proven or field.order
    readings = read_dates(cells, field.first_year)
    if order == field.order and (order or not orders.doubt):
        return Moments(cells, column.places, readings[order]), column.by_row(reasons)

    # The field and a service know only training's order, so these dates are rewritten in ISO 8601.
    is_settled = orders.given or (order and not field.order)
    seconds = readings[order] if is_settled else np.full(len(cells), np.nan)
    seconds[seconds % 1 > 0] = np.nan  # a fraction is kept or dropped below, by the date's form
    read = np.flatnonzero(~np.isnan(seconds))
    unit: Any = "D" if field.dates.kind == "date" else "s"
    texts = np.datetime_as_string(seconds[read].astype("datetime64[s]"), unit).tolist()
    for place, text in zip(read.tolist(), texts, strict=True):
        cells[place] = text
    for place in np.flatnonzero(np.isnan(seconds)).tolist():
        if not isinstance(cell := cells[place], str) or not orders_that_fit(cell):
            continue
        if is_settled and (moment := read_date(cell, order, field.first_year)) is not None:
            cells[place] = write_date(moment, field.dates.kind)
        elif orders.given:
            cells[place], reasons[place] = None, against_given(cell, orders.given, reporter)
        elif needs_order(cell):
            cause = "it could be day first or month first"
            if order:
                proof = excerpt(orders.proofs[order])
                cause = f"training's dates were {field.order}, but {proof} is {order}"
            why = f"{excerpt(cell)} is ambiguous: {cause}. {order_advice(reporter)}"
            cells[place], reasons[place] = None, why
    return Moments(cells, column.places, seconds), column.by_row(reasons)
