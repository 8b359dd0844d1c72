"""Works out which column each of pandas' lists of categories belongs to.

LightGBM saves the lists in column order, but without names. It treats an ordered categorical as
numeric, so only the sample's values and the range of its codes tell it from a column of numbers.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.records.fields import category_key
from lifebelt.model.records.numbers import POINT, read_number
from lifebelt.model.wording import as_text, listing
from lifebelt.training.importing.columns import BoosterColumn, holds_text

_ADVICE = "Give the sample as Parquet or a DataFrame, with the dtypes that the model was fitted on."


def assign_categories(
    columns: Sequence[BoosterColumn], lists: list[list[Any]]
) -> list[list[Any] | None]:
    """Returns each column's list of categories, or None for a column that has none."""
    if not lists:
        return [None] * len(columns)
    # How much better each list explains each column than no list does.
    gains = np.array([[_gain(column, each) for column in columns] for each in lists])
    earliest = _best_places(gains)
    backwards = _best_places(gains[::-1, ::-1])
    if earliest is None or backwards is None:
        raise LifebeltError(f"The model's categories do not fit the sample's columns. {_ADVICE}")
    latest = [len(columns) - 1 - place for place in reversed(backwards)]
    for categories, one, other in zip(lists, earliest, latest, strict=True):
        are_their_own_codes = categories == list(range(len(categories)))
        matters = columns[one].is_used or columns[other].is_used
        if one != other and matters and not are_their_own_codes:
            names = listing([columns[one].sample.name, columns[other].sample.name])
            raise LifebeltError(
                f"The categories {listing(categories, 4)} fit two columns: {names}. {_ADVICE}"
            )
    by_place = dict(zip(earliest, lists, strict=True))
    return [by_place.get(place) for place in range(len(columns))]


def _gain(column: BoosterColumn, categories: list[Any]) -> float:
    codes = column.codes or column.span or ()
    if any(code % 1 or not 0 <= code < len(categories) for code in codes):
        return -math.inf
    sample = column.sample
    rows = max(1, sum(sample.present.values()))
    keys = set(map(category_key, categories))
    listed = sum(count for cell, count in sample.present.items() if category_key(cell) in keys)
    as_numbers = sum(count for cell, count in sample.present.items() if _fits_as_is(column, cell))
    hints = sample.cells.is_declared_category + holds_text(sample) + bool(column.codes) / 2
    return round((listed - as_numbers) / rows + hints, 6)


def _fits_as_is(column: BoosterColumn, cell: object) -> bool:
    """Whether the cell is a number that the booster could have seen."""
    number = float(cell) if isinstance(cell, bool) else read_number(as_text(cell), POINT)
    if number is None:
        return False
    if column.span:
        return column.span[0] <= number <= column.span[1]
    return not column.codes or number in column.codes


def _best_places(gains: np.ndarray) -> list[int] | None:
    """Assigns the lists to columns, in order, for the greatest total gain. Ties go leftmost."""
    lists, columns = gains.shape
    # best[i, j]: the most that lists i onwards can gain from columns j onwards.
    best = np.full((lists + 1, columns + 1), -math.inf)
    best[lists] = 0
    for index in reversed(range(lists)):
        taking = (gains[index] + best[index + 1, 1:]).round(6)
        best[index, :-1] = np.maximum.accumulate(taking[::-1])[::-1]
    if best[0, 0] == -math.inf:
        return None
    places: list[int] = []
    for index in range(lists):
        start = places[-1] + 1 if places else 0
        taking = (gains[index] + best[index + 1, 1:]).round(6)
        places.append(start + int(taking[start:].argmax()))
    return places
