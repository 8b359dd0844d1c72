"""Exact TreeSHAP values, looked up in precomputed tables.

A leaf's share of the values depends only on which of its path's columns a record satisfies. With
z the share of training rows that satisfy a column's conditions, and o 1 or 0 for the record,
column i gets

    value * (o_i - z_i) * the integral over t from 0 to 1 of prod(t * o_j + (1 - t) * z_j, j != i)

Neighbouring leaves form a *group*. To a group each input is in one of a few *states*, and its
table has a row for every combination of them. A record adds up one row from each group.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.schema import Schema
from lifebelt.model.trees.intervals import Indices, interval_edges, intervals_of, probes
from lifebelt.model.trees.parse import Route, Tree
from lifebelt.model.values import Floats

MAX_BYTES = 64 * 2**20
_ROWS_WORTH_SHARING = 256  # merge groups up to this size, even at a cost in memory
_MOST_ROWS = 2**16  # in a group's table, so that a row's number fits 16 bits
_BLOCK = 2**16  # values summed at a time, so that the work stays in cache


@dataclass(frozen=True)
class _Test:
    """The conditions that one leaf's path puts on one of LightGBM's columns."""

    input: int
    passes: NDArray[np.bool_]  # by the input's interval
    share: float  # of training rows


@dataclass(frozen=True)
class _Group:
    leaves: tuple[tuple[float, list[_Test]], ...]  # each one's value and tests
    states: dict[int, Indices]  # by input: the state of each of its intervals

    @property
    def rows(self) -> int:
        return math.prod(int(states.max()) + 1 for states in self.states.values())

    def with_leaf(self, value: float, tests: list[_Test]) -> "_Group":
        states = dict(self.states)
        for test in tests:
            # Intervals stay in one state only if this test treats them alike too.
            finer = 2 * states.get(test.input, 0) + test.passes.astype(np.intp)
            renumbered = np.cumsum(np.bincount(finer) > 0) - 1
            states[test.input] = renumbered[finer]
        return _Group((*self.leaves, (value, tests)), states)

    def table(self) -> Floats:
        """(rows, the group's inputs). The first input's state changes fastest."""
        table = np.zeros((self.rows, len(self.states)))
        sizes = [int(states.max()) + 1 for states in self.states.values()]
        state_in_row = np.unravel_index(np.arange(self.rows), sizes, order="F")
        place = {index: place for place, index in enumerate(self.states)}
        for value, tests in self.leaves:
            passed = np.empty((len(tests), self.rows))
            for row, test in zip(passed, tests, strict=True):
                by_state = np.zeros(sizes[place[test.input]])
                by_state[self.states[test.input]] = test.passes
                row[:] = by_state[state_in_row[place[test.input]]]
            shares = np.array([test.share for test in tests])[:, None]
            for test, values in zip(tests, _shapley(passed, shares), strict=True):
                table[:, place[test.input]] += value * values
        return table


def _shapley(passed: Floats, shares: Floats) -> Floats:
    """The formula above for a leaf of value 1: (columns, rows)."""
    integral = np.zeros_like(passed)
    for point, weight in _quadrature(len(passed)):
        factors = point * passed + (1 - point) * shares
        product = weight * factors.prod(axis=0)
        integral += np.divide(product, factors, out=np.zeros_like(passed), where=factors > 0)
    return (passed - shares) * integral


@cache
def _quadrature(columns: int) -> list[tuple[float, float]]:
    """Gauss-Legendre points and weights on [0, 1], exact for this number of columns."""
    points, weights = np.polynomial.legendre.leggauss((columns + 1) // 2)
    return list(zip((points + 1) / 2, weights / 2, strict=True))


class ShapTables:
    def __init__(self, groups: list[_Group], edges: list[Floats], schema: Schema) -> None:
        groups = sorted(groups, key=lambda group: len(group.states))
        self._edges = edges
        self._features = len(schema.features)
        self.size = sum(len(group.states) for group in groups)  # values summed for one record
        self._block = max(1, _BLOCK // max(1, self.size))

        # By input: what each of its intervals adds to each group's row number.
        self._steps = [np.zeros((len(upper) + 1, len(groups)), np.uint16) for upper in edges]
        by_width: dict[int, list[_Group]] = defaultdict(list)
        for place, group in enumerate(groups):
            by_width[len(group.states)].append(group)
            stride = 1
            for index, states in group.states.items():
                self._steps[index][:, place] = stride * states
                stride *= int(states.max()) + 1

        # Groups of one width share an array, so that one call gathers a row from each.
        position = {name: place for place, name in enumerate(schema.names)}
        feature_of = [position[each.name] for each in schema.inputs()]
        self._parts = []
        self._starts = np.zeros(len(groups), np.intp)
        first = 0
        for alike in by_width.values():
            span = slice(first, first + len(alike))
            self._starts[span] = np.cumsum([0, *(group.rows for group in alike[:-1])])
            features = [feature_of[index] for group in alike for index in group.states]
            targets = np.add.outer(np.arange(self._block) * self._features, features).ravel()
            table = np.concatenate([group.table() for group in alike])
            self._parts.append((span, table, targets))
            first += len(alike)

    def values(self, matrix: Floats) -> Floats:
        """(records, features). The summation order is fixed, so batching changes no value."""
        intervals = list(map(intervals_of, matrix.T, self._edges))
        result = np.zeros((len(matrix), self._features))
        for start in range(0, len(matrix), self._block):
            block = slice(start, start + self._block)
            rows = self._steps[0].take(intervals[0][block], axis=0)
            for steps, its_intervals in zip(self._steps[1:], intervals[1:], strict=True):
                rows += steps.take(its_intervals[block], axis=0)
            places = rows + self._starts
            sums = result[block].reshape(-1)
            for span, table, targets in self._parts:
                values = table.take(places[:, span], axis=0).ravel()
                sums += np.bincount(targets[: len(values)], values, len(sums))
        return result


def build_tables(trees: Sequence[Tree], schema: Schema) -> ShapTables | None:
    """None if they would take more than `MAX_BYTES`."""
    edges = interval_edges(trees, schema)
    columns = probes(edges, schema)
    owners = schema.owners()
    columns_by_interval = [columns[owner.input][:, owner.place] for owner in owners]
    inputs = [owner.input for owner in owners]
    bytes_of_steps = sum(len(upper) + 1 for upper in edges) * np.dtype(np.uint16).itemsize
    groups = []
    size = 0
    for tree in trees:
        for group in _groups(tree, columns_by_interval, inputs):
            size += bytes_of_steps + group.rows * len(group.states) * np.dtype(float).itemsize
            if size > MAX_BYTES or group.rows > _MOST_ROWS:
                return None
            groups.append(group)
    return ShapTables(groups, edges, schema)


def _groups(tree: Tree, columns: Sequence[Floats], inputs: Sequence[int]) -> Iterator[_Group]:
    """`columns` holds each of LightGBM's columns by interval, and `inputs` each one's input."""
    if not tree.splits:
        return
    goes_left = {id(split): split.goes_left(columns[split.column]) for split in tree.splits}

    def tests_on(route: Route) -> list[_Test]:
        tests: dict[int, _Test] = {}
        for split, left in route:
            passes = goes_left[id(split)] == left
            share = tree.rows_at(split.left if left else split.right) / max(split.rows, 1)
            if earlier := tests.get(split.column):
                passes, share = passes & earlier.passes, share * earlier.share
            tests[split.column] = _Test(inputs[split.column], passes, share)
        return list(tests.values())

    group = empty = _Group((), {})
    for leaf, route in tree.routes():
        tests = tests_on(route)
        joined = group.with_leaf(tree.values[leaf], tests)
        if group.leaves and joined.rows > _ROWS_WORTH_SHARING:
            alone = empty.with_leaf(tree.values[leaf], tests)
            if joined.rows > min(group.rows + alone.rows, _MOST_ROWS):
                yield group
                joined = alone
        group = joined
    yield group
