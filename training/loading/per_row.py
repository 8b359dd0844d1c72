"""The columns that describe a row, and are not learnt from: its group, time, weight and cost."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.costs import CostRule
from lifebelt.model.errors import LifebeltError, OptionError
from lifebelt.model.kinds import AnyFeature
from lifebelt.model.kinds.date import DateFeature
from lifebelt.model.kinds.number import NumberFeature
from lifebelt.model.records.fields import category_key
from lifebelt.model.records.missing import is_missing
from lifebelt.model.schema import Example
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt
from lifebelt.tables.cells import is_blank
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.parsing import parse_codes
from lifebelt.tables.records import RefusedRows
from lifebelt.training.columns.column import TrainingColumn
from lifebelt.training.dataset import Dataset
from lifebelt.training.kinds import number


def read_groups(column: TrainingColumn) -> NDArray[np.intp]:
    """A number for each row's group. A row with a blank is a group of its own."""
    numbers: dict[str, int] = {}
    by_place = [
        -1 if is_blank(cell) else numbers.setdefault(category_key(cell), len(numbers))
        for cell in column.factored.distinct
    ]
    groups = np.array(by_place, np.intp).take(column.factored.places)
    if blanks := int((groups < 0).sum()):
        column.warn(f"is blank in {blanks:,} rows, so each of those is a group of its own")
        groups[groups < 0] = len(numbers) + np.arange(blanks)
    return groups


def read_times(column: TrainingColumn, as_date: DateFeature | None, dialect: Dialect) -> Floats:
    """Each row's time, as a date or a number."""
    _refuse_missing(column, "time")
    feature = as_date or number.feature_of(column, dialect)
    return _read(column, feature, dialect, "a time must be a date or a number")


def has_weight(column: TrainingColumn) -> NDArray[np.bool_]:
    """The rows whose weight is not 0, which is the same with either decimal mark."""
    counts: NDArray[np.bool_] = _not_negative(number.rough_numbers(column), column) != 0
    if not counts.any():
        raise LifebeltError(f"{column.table.name}: every weight in {excerpt(column.name)} is 0.")
    return counts


def read_weights(column: TrainingColumn, dialect: Dialect) -> Floats:
    _refuse_missing(column, "weight")
    weights = _read(column, NumberFeature(name=column.name), dialect, "a weight is a count")
    return _not_negative(weights, column)


def _not_negative(weights: Floats, column: TrainingColumn) -> Floats:
    for row in np.flatnonzero(weights < 0)[:1]:
        message = f"a weight cannot be negative; got {excerpt(column.factored[row])}"
        raise column.table.error(row, column.name, message)
    return weights


def weights_for_rate(labels: Floats, true_rate: float) -> Floats:
    """The rarer outcome was presumably kept whole, so each of its rows stands for one record."""
    factor = true_rate / (1 - true_rate) * (1 - labels).sum() / labels.sum()
    weights = np.where(labels == 1, factor, 1.0)
    return weights / min(factor, 1.0)


def with_cost_rule(
    data: Dataset, column: TrainingColumn, false_alarm: float, dialect: Dialect
) -> Dataset:
    """`data` has its fitted schema. The cost's column may be one of its features, or not."""
    schema, name = data.schema, column.name
    feature = number.number_features(schema).get(name)
    if name in schema.names and not feature:
        raise OptionError("cost", f"needs a column of numbers; {excerpt(name)} is not one")
    number.refuse_words(column)
    feature = feature or number.feature_of(column, dialect)
    amounts = _read(column, feature, dialect, "a cost is an amount")[data.rows]
    if not (amounts > 0).any():
        raise OptionError("cost", f"needs positive amounts, and {excerpt(name)} has none")
    if negative := int((amounts < 0).sum()):
        column.warn(
            f"is negative in {negative:,} rows. Missing one of those is taken to cost nothing"
        )
    rule = CostRule(amount=feature, false_alarm=false_alarm, median=float(np.nanmedian(amounts)))
    update = {
        "cost": rule,
        "ignored": tuple(each for each in schema.ignored if each != name),
        "examples": tuple(
            Example(
                label=each.label, record={**each.record, name: each.record.get(name, rule.median)}
            )
            for each in schema.examples
        ),
    }
    return replace(data, schema=schema.model_copy(update=update), amounts=amounts)


def _refuse_missing(column: TrainingColumn, what: str) -> None:
    for cell in filter(is_missing, column.factored.distinct):
        message = f"is missing, but every row needs a {what}. Fill it in, or remove the row"
        raise column.error(cell, message)


def _read(column: TrainingColumn, feature: AnyFeature, dialect: Dialect, rule: str) -> Floats:
    """`rule` opens the error for a bad value."""
    codes, faults = parse_codes(
        column.table, column.name, feature.field(), dialect, column.reporter
    )
    if rows := sorted(faults):
        error = column.table.error(rows[0], column.name, f"{rule}, and this {faults[rows[0]]}")
        raise RefusedRows(str(error), rows)
    return codes
