"""Columns of numbers, bare or with a unit."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np

from lifebelt.model.records.numbers import COMMA, POINT, read_number
from lifebelt.model.records.units import is_currency, split_unit, unit_key
from lifebelt.model.schema import Feature, Floats, Spelling
from lifebelt.model.wording import as_text, excerpt, listing
from lifebelt.tables.cells import Cell, Percent
from lifebelt.training.columns import identifiers
from lifebelt.training.columns.column import NEARLY_ALL, SHORT_LIST, TrainingColumn, Verdict

_LONGEST_SCALE = 12  # distinct numbers in a scale such as 0, 1, 2, 3+
_FEWEST_MEANT_ROWS = 3  # a word in fewer rows than this is a slip
_LEAST_SCALE_SHARE = 0.01  # and in a scale, so is one in a smaller share of them
_MOST_SLIPS = 3  # distinct words that may all be slips, however many rows they fill

_LETTER_CODE = re.compile(r"[^\W\d]+-?\d[\w.]*")
_CAPITAL = re.compile("[A-Z]")  # in a short list, 4G or 3A is more likely a name than an amount
_INFINITE = re.compile(r"\s*[+-]?(inf|infinity|\u221e)\s*", re.IGNORECASE)

Reading = tuple[float, str | None]  # a cell's number and unit


def as_number(column: TrainingColumn) -> Verdict:
    """For a column that the user says is numeric. Encoding it will name any cell that is not."""
    bare = column.cells.bare_numbers(POINT)
    if bare is not None:
        return _feature(column, bare, None)
    readings = _readings(column)
    return _feature(column, _numbers(column, readings), _main_unit(column, readings))


def judge_numbers(column: TrainingColumn, numbers: Floats, unit: str | None = None) -> Verdict:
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
        # Two values split alike as numbers and as categories.
        if len(distinct) > 2 and identifiers.is_named_like_a_code(column.name):
            fix = column.type_option("category")
            column.warn(f"is read as a number. If its values are codes, give {fix}")
    return _feature(column, numbers, unit)


def judge_written_numbers(column: TrainingColumn) -> Verdict | None:
    """For a column that is not bare numbers. None if it is text."""
    readings = _readings(column)
    unit = _main_unit(column, readings)
    if unit and _CAPITAL.fullmatch(unit) and len(column.present) <= SHORT_LIST:
        return None
    words = {
        cell: rows for cell, rows in column.present.items() if not _fits(readings.get(cell), unit)
    }
    if not words:
        return judge_numbers(column, _numbers(column, readings), unit)
    if verdict := _judge_words(column, words, unit):
        return verdict
    if len(column.present) > SHORT_LIST and len(readings) == len(column.present):
        units = listing(dict.fromkeys(each or "none" for _, each in readings.values()), 3)
        column.warn(
            f"is left out, since its numbers have several units: {units}. Convert them to one, "
            f"or give {column.type_option('category')}"
        )
        return column.leave_out("numbers with several units")
    return None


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
    """The unit of most of the numbers. A bare zero has no say."""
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
    return unit_key(own_unit) == unit_key(unit)


def _judge_words(
    column: TrainingColumn, words: Mapping[Cell, int], unit: str | None
) -> Verdict | None:
    """None if the column is text. A stray word leaves amounts out, and stops at bare numbers."""
    rows = sum(column.present.values())
    numeric_rows = rows - sum(words.values())
    figures = len(column.present) - len(words)  # distinct numbers
    if numeric_rows <= rows / 2 and figures <= max(SHORT_LIST, 2 * len(words)):
        return None
    for word in words:
        if _INFINITE.fullmatch(as_text(word)):
            raise infinite_error(column, word)

    # A scale (0, 1, 2, 3+) or a set of codes (401, V57) has a word too common to be a slip.
    commonest = max(words.values())
    if figures <= _LONGEST_SCALE:
        are_meant = commonest >= max(_FEWEST_MEANT_ROWS, _LEAST_SCALE_SHARE * rows)
    else:
        are_codes = all(_LETTER_CODE.fullmatch(as_text(word).strip()) for word in words)
        are_meant = are_codes and commonest >= _FEWEST_MEANT_ROWS
    if not are_meant and (numeric_rows >= NEARLY_ALL * rows or len(words) <= _MOST_SLIPS):
        word = next(iter(words))
        if unit:
            return column.leave_out_for(word, f"number in {excerpt(unit)}")
        raise column.error(
            word,
            f"{excerpt(word)} is no number, though {numeric_rows:,} of the column's {rows:,} "
            "values are. Correct it, blank it if it is missing, or leave the column out with "
            f"{column.reporter.option('drop')}. If they are all codes, give "
            f"{column.type_option('category')}",
        )
    column.warn(f"is read as text, because beside its numbers it holds {listing(words, 3)}")
    return None


def infinite_error(column: TrainingColumn, cell: Cell) -> Exception:
    advice = "Blank it if it is missing, or put a large number in its place"
    return column.error(
        cell, f"{excerpt(cell)} is infinite, which no model can learn from. {advice}"
    )


def _feature(column: TrainingColumn, numbers: Floats, unit: str | None) -> Verdict:
    if np.isinf(numbers).any():
        raise infinite_error(column, column.factored[int(np.isinf(numbers).argmax())])
    is_flag = not unit and np.isin(numbers[~np.isnan(numbers)], (0, 1)).all()
    # Looked for only where they can be, since a large column's distinct cells take memory.
    has_words = len(column.cells.rows_matching(r"^[^\d]*[^\d\s][^\d]*$")) > 0
    spelling = Spelling(
        unit=unit,
        missing=column.missing_words if has_words else (),
        no_and_yes=("0", "1") if is_flag else None,
    )
    feature = Feature(name=column.name, type="number", spelling=spelling)
    return Verdict(f"number (in {unit})" if unit else "number", feature)
