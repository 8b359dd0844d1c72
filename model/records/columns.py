"""A column: one field's values for many records, as they were sent."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

_Note = TypeVar("_Note")


@dataclass(frozen=True)
class Factored:
    """A dictionary-encoded column: each distinct value once, and each row's index into them."""

    distinct: Sequence[Any]
    places: NDArray[np.integer[Any]]

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, row: int) -> Any:
        return self.distinct[self.places[row]]

    def counts(self) -> list[int]:
        """How many rows hold each distinct value."""
        counts: list[int] = np.bincount(self.places, minlength=len(self.distinct)).tolist()
        return counts

    def by_row(self, by_place: Mapping[int, _Note], most: int | None = None) -> dict[int, _Note]:
        """Turns notes keyed by distinct value into notes keyed by row, for at most `most` rows."""
        if not by_place:
            return {}
        rows = np.flatnonzero(np.isin(self.places, list(by_place)))[:most]
        return {row: by_place[self.places[row]] for row in rows.tolist()}

    def first_row(self, value: object) -> int:
        return int(np.argmax(self.places == self.distinct.index(value)))


Column = Sequence[Any] | NDArray[Any] | Factored  # an array holds numbers, with NaN for null


def as_values(column: Column) -> Sequence[Any]:
    if isinstance(column, Factored):
        return [column.distinct[place] for place in column.places.tolist()]
    return column.tolist() if isinstance(column, np.ndarray) else column


def take_rows(column: Column, rows: NDArray[np.intp]) -> Column:
    if isinstance(column, Factored):
        return Factored(column.distinct, column.places[rows])
    return (
        column[rows] if isinstance(column, np.ndarray) else [column[row] for row in rows.tolist()]
    )


def factor(values: Column) -> Factored:
    if isinstance(values, Factored):
        return values
    if isinstance(values, np.ndarray):
        numbers = np.unique(values)
        distinct = [None if number != number else number for number in numbers.tolist()]
        return Factored(distinct, numbers.searchsorted(values))
    if len(values) < 2:  # for which `itemgetter` gives no tuple
        return Factored(values, np.arange(len(values)))

    place_of: defaultdict[Any, int] = defaultdict(count().__next__)
    try:
        places = _as_array(itemgetter(*values)(place_of), len(place_of))
    except TypeError:  # it holds an array or an object, which cannot be a key
        return Factored(values, np.arange(len(values)))
    # As dict keys True equals 1 and False equals 0, but a field must tell them apart.
    if (0 in place_of or 1 in place_of) and _mixes_booleans_and_numbers(values):
        return Factored(values, np.arange(len(values)))
    return Factored(list(place_of), places)


def _as_array(places: Sequence[int], distinct: int) -> NDArray[np.integer[Any]]:
    if distinct <= 256:
        return np.frombuffer(bytearray(places), np.uint8)  # several times faster than `np.array`
    return np.array(places, np.intp)


def _mixes_booleans_and_numbers(values: Sequence[Any]) -> bool:
    types = set(map(type, values))
    return bool in types and (int in types or float in types)
