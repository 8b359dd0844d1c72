"""Finds yes/no columns that together encode one category, as `pandas.get_dummies` makes them."""

import numpy as np

from lifebelt.model.schema import OneHotSet, Schema
from lifebelt.model.values import Floats

# If unrelated columns would be set together in this many rows, having none is no coincidence.
_FEWEST_EXPECTED_OVERLAPS = 7


def one_hot_sets(schema: Schema, matrix: Floats) -> tuple[OneHotSet, ...]:
    codes = schema.codes(matrix)
    flags = [each.name for each in schema.features if each.spelling.no_and_yes]
    # Each column's rows as the bits of one integer, which makes an overlap one operation.
    rows = {name: int.from_bytes(np.packbits(codes[name] == 1).tobytes()) for name in flags}
    members: list[list[str]] = []
    covered: list[int] = []
    # The commonest first, since a rare column may miss another set's rows by chance.
    for name in sorted(filter(rows.get, flags), key=lambda name: -rows[name].bit_count()):
        place = next((at for at, taken in enumerate(covered) if not taken & rows[name]), None)
        if place is None:
            members.append([name])
            covered.append(rows[name])
        else:
            members[place].append(name)
            covered[place] |= rows[name]

    sets = []
    for names in (each for each in members if len(each) > 1):
        counts = np.array([rows[name].bit_count() for name in names], np.float64)
        expected_overlaps = (counts.sum() ** 2 - (counts**2).sum()) / 2 / len(matrix)
        is_complete = counts.sum() >= np.count_nonzero(~np.isnan(codes[names[0]]))
        if is_complete or expected_overlaps >= _FEWEST_EXPECTED_OVERLAPS:
            sets.append(OneHotSet(features=tuple(sorted(names)), is_complete=bool(is_complete)))
    return tuple(sets)
