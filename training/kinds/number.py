"""Columns of numbers, bare or with a unit."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from lifebelt.model.kinds.feature import Feature, Spelling
from lifebelt.model.kinds.number import NumberFeature
from lifebelt.model.records.fields import TRUTH, category_key
from lifebelt.model.records.numbers import COMMA, POINT, read_number
from lifebelt.model.records.units import is_currency, same_unit, split_unit
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.model.wording import as_text, excerpt, listing
from lifebelt.tables.cells import Cell, Cells, Percent
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.table import Table
from lifebelt.training.columns import identifiers
from lifebelt.training.columns.column import (
    FEWEST_MEANT_ROWS,
    LONGEST_SCALE,
    NEARLY_ALL,
    SHORT_LIST,
    Declined,
    Judgement,
    Kind,
    TrainingColumn,
)
from lifebelt.training.columns.layout import layout_of

_LETTER_CODE = re.compile(r"[^\W\d]+-?\d[\w.]*")
_POSTCODE_WITH_SUFFIX = re.compile(r"\d{5}[- ]\d{3,4}")  # 94110-2691
_INFINITE = re.compile(r"\s*[+-]?(inf|infinity|\u221e)\s*", re.IGNORECASE)
_CAPITAL = re.compile("[A-Z]")  # in a short list, 4G or 3A is more likely a name than an amount
_IS_INFINITE = "is infinite, which no model can learn from"

Reading = tuple[float, str | None]  # a cell's number and unit


def recognise(column: TrainingColumn) -> Judgement | Declined:
    if column.cells.is_declared_category or identifiers.holds_codes(column):
        return Declined()
    if column.bare_numbers is not None:
        return _judge_numbers(column, column.bare_numbers)
    return _judge_written(column) if column.present else column.leave_out("empty")


def build(column: TrainingColumn) -> Judgement:
    """A cell that is not a number is reported later, when the rows are encoded."""
    if column.bare_numbers is not None:
        return _feature(column, column.bare_numbers, None)
    readings = _readings(column)
    return _feature(column, _numbers(column, readings), _main_unit(column, readings))


def refuse_words(column: TrainingColumn) -> None:
    """For a column that the user says holds numbers."""
    if column.bare_numbers is None:
        readings = _readings(column)
        for cell in column.present:
            if cell not in readings and category_key(cell) not in TRUTH:
                raise _stray_error(column, cell, None)


def _build_as_told(column: TrainingColumn) -> Judgement:
    refuse_words(column)
    return build(column)


def fit(feature: Feature, codes: Floats) -> dict[str, Any]:
    if np.isnan(codes).all():
        return {}
    return {"seen_minimum": float(np.nanmin(codes)), "seen_maximum": float(np.nanmax(codes))}


def holds_numbers(column: TrainingColumn) -> bool:
    """Whether nearly all of its values are quantities, even if training could not use them."""
    readings = _readings(column)
    unit = _main_unit(column, readings)
    fitting = sum(column.present[cell] for cell, each in readings.items() if _fits(each, unit))
    is_numeric = fitting > NEARLY_ALL * sum(column.present.values())
    return is_numeric and not identifiers.holds_codes(column)


def rough_numbers(column: TrainingColumn) -> Floats:
    """Each cell's number before the table's decimal mark is known, or NaN if it has none."""
    bare = column.bare_numbers
    return _numbers(column, _readings(column)) if bare is None else bare


def feature_of(column: TrainingColumn, dialect: Dialect) -> NumberFeature:
    """For a column that must be numeric, but is not one of the model's features."""
    feature = build(column).feature
    assert isinstance(feature, NumberFeature)
    return _with_mark(feature, column.cells, dialect.mark or POINT)


def number_features(schema: Schema) -> dict[str, NumberFeature]:
    return {each.name: each for each in schema.features if isinstance(each, NumberFeature)}


def with_decimal_mark(
    draft: Schema, table: Table, dialect: Dialect, reporter: Reporter, others: Iterable[str] = ()
) -> tuple[Schema, Dialect]:
    """Settles one mark for the features and the numeric columns `others`, and notes it."""
    numbers = number_features(draft)
    dialect = dialect.after_numbers(table, dict.fromkeys([*numbers, *others], Spelling()))
    dialect.check_mark(table, reporter)
    mark = dialect.mark or POINT
    noted = {name: _with_mark(each, table.columns[name], mark) for name, each in numbers.items()}
    features = tuple(noted.get(each.name, each) for each in draft.features)
    return draft.model_copy(update={"features": features}), dialect.fixed()


def _with_mark(feature: NumberFeature, cells: Cells, mark: str) -> NumberFeature:
    has_comma = len(cells.rows_matching(COMMA)) > 0
    grouped = has_comma if mark == POINT else len(cells.rows_matching(r"\d\.\d")) > 0
    noted: dict[str, Any] = {"decimal": mark, "grouped": grouped} if has_comma or grouped else {}
    if noted or feature.spelling.unit:
        noted["layout"] = layout_of(cells, feature.spelling.unit, mark)
    return feature.model_copy(update={"spelling": feature.spelling.model_copy(update=noted)})


def _judge_numbers(column: TrainingColumn, numbers: Floats, unit: str | None = None) -> Judgement:
    present = numbers[~np.isnan(numbers)]
    if not len(present):
        return column.leave_out("empty")
    if len(present) == len(numbers) and present.min() == present.max():
        return column.leave_out("constant")
    if not unit and np.isfinite(present).all() and (present == np.floor(present)).all():
        distinct = np.unique(present)
        if reason := identifiers.kind_of_integers(column.name, distinct, len(numbers)):
            is_sure = identifiers.is_named_like_an_id(column.name)
            return column.leave_out(reason, if_wrong=None if is_sure else "number")
        if identifiers.may_name_rows(present, distinct):
            drop = column.reporter.option("drop", column.name)
            column.warn(
                f"has a different whole number in nearly every row. If it is an id, give {drop}"
            )
    return _feature(column, numbers, unit)


def _judge_written(column: TrainingColumn) -> Judgement | Declined:
    """For a column whose cells have units, grouped thousands or words."""
    readings = _readings(column)
    unit = _main_unit(column, readings)
    if unit and _CAPITAL.fullmatch(unit) and len(column.present) <= SHORT_LIST:
        return Declined()
    words = {
        cell: rows for cell, rows in column.present.items() if not _fits(readings.get(cell), unit)
    }
    if not words:
        return _judge_numbers(column, _numbers(column, readings), unit)
    if _are_codes(column, words):
        return Declined()
    if len(column.present) > SHORT_LIST and len(readings) == len(column.present):
        units = listing(dict.fromkeys(each or "none" for _, each in readings.values()), 3)
        raise column.stray_error(next(iter(words)), f"is in another unit: the column has {units}")
    if column.is_of_kind(lambda cell: cell not in words):
        raise _stray_error(column, next(iter(words)), unit)
    return Declined()


def _readings(column: TrainingColumn) -> dict[Cell, Reading]:
    """For each cell that is a number with either decimal mark. The table's is settled later."""
    readings: dict[Cell, Reading] = {}
    for cell in column.present:
        if isinstance(cell, str):
            amount = split_unit(cell)
            number = read_number(amount.digits, POINT)
            if number is None:
                number = read_number(amount.digits, COMMA)
            if number is not None:
                readings[cell] = (number, amount.unit)
        elif cell is not None and not isinstance(cell, bool):
            readings[cell] = (cell, "%" if isinstance(cell, Percent) else None)
    return readings


def _numbers(column: TrainingColumn, readings: Mapping[Cell, Reading]) -> Floats:
    numbers = [readings[c][0] if c in readings else np.nan for c in column.factored.distinct]
    return np.array(numbers, np.float64).take(column.factored.places)


def _main_unit(column: TrainingColumn, readings: Mapping[Cell, Reading]) -> str | None:
    """The unit of most of the numbers. Zeros without a unit are not counted."""
    rows: Counter[str | None] = Counter()
    for cell, (number, unit) in readings.items():
        if unit or number:
            rows[unit] += column.present[cell]
    return rows.most_common(1)[0][0] if rows else None


def _fits(reading: Reading | None, unit: str | None) -> bool:
    if reading is None:
        return False
    number, own_unit = reading
    if own_unit is None and unit is not None:
        # Beside 10% or 2k, a bare 0.1 or 950 may be on another scale. Beside $5, it is not.
        return number == 0 or is_currency(unit)
    return same_unit(own_unit, unit)


def _are_codes(column: TrainingColumn, words: Mapping[Cell, int]) -> bool:
    """Whether the `words` among its numbers show that all are codes, as in 401 and V57."""
    texts = [as_text(word).strip() for word in words]
    is_long_list = len(column.present) - len(words) > LONGEST_SCALE
    are_meant = is_long_list and max(words.values()) >= FEWEST_MEANT_ROWS
    return (
        (are_meant and all(map(_LETTER_CODE.fullmatch, texts)))
        or all(map(_POSTCODE_WITH_SUFFIX.fullmatch, texts))
        or identifiers.is_named_like_a_code(column.name)
    )


def _stray_error(column: TrainingColumn, cell: Cell, unit: str | None) -> Exception:
    if _INFINITE.fullmatch(as_text(cell)):
        return column.stray_error(cell, _IS_INFINITE)
    return column.stray_error(cell, f"is no number in {excerpt(unit)}" if unit else "is no number")


def _feature(column: TrainingColumn, numbers: Floats, unit: str | None) -> Judgement:
    if np.isinf(numbers).any():
        cell = column.factored[int(np.isinf(numbers).argmax())]
        raise column.stray_error(cell, _IS_INFINITE)
    is_flag = not unit and np.isin(numbers[~np.isnan(numbers)], (0, 1)).all()
    # Check for words first, since listing a large column's distinct cells takes much memory.
    gaps = column.cells.take(np.flatnonzero(np.isnan(numbers)))
    has_words = len(gaps.rows_matching(r"\S")) > 0
    spelling = Spelling(
        unit=unit,
        missing=column.missing_words if has_words else (),
        no_and_yes=("0", "1") if is_flag else None,
    )
    feature = NumberFeature(name=column.name, spelling=spelling)
    return Judgement(f"number (in {unit})" if unit else "number", feature)


KIND = Kind(recognise, _build_as_told, fit)
