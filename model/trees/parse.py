"""LightGBM's text model as plain trees, read without loading LightGBM."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.values import Floats

ZERO = 1.0000000180025095e-35  # LightGBM reads any magnitude up to this as 0
BELOW_ZERO = math.nextafter(-ZERO, -1)

# The bits of a node's decision_type.
_CATEGORICAL, _DEFAULT_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8


@dataclass(frozen=True, slots=True)
class Split:
    column: int
    threshold: float
    decision: int
    members: tuple[int, ...]  # of a categorical split: the codes that go left
    left: int  # a split's index, or ~leaf
    right: int
    rows: int  # how many training rows reached this split

    @property
    def limit(self) -> float:
        """The largest number that goes left. LightGBM rounds values near 0 to 0, which moves it."""
        if abs(self.threshold) > ZERO:
            return self.threshold
        return BELOW_ZERO if self.threshold < 0 else ZERO

    @property
    def reads_missing_as_zero(self) -> bool:
        return not self.decision & (_CATEGORICAL | _NAN_IS_MISSING | _ZERO_IS_MISSING)

    @property
    def reads_zero_as_missing(self) -> bool:
        return bool(self.decision & _ZERO_IS_MISSING)

    def goes_left(self, values: Floats) -> NDArray[np.bool_]:
        """LightGBM's decision for each value of this split's column."""
        if self.decision & _CATEGORICAL:
            return np.isin(values, self.members)
        numbers = np.where(np.abs(values) > ZERO, values, 0.0)  # NaN too becomes 0
        left = numbers <= self.threshold
        if self.decision & (_NAN_IS_MISSING | _ZERO_IS_MISSING):
            absent = np.isnan(values) if self.decision & _NAN_IS_MISSING else numbers == 0
            left[absent] = self.decision & _DEFAULT_LEFT
        return left


Route = tuple[tuple[Split, bool], ...]  # from the root: each split, and whether to go left


@dataclass(frozen=True)
class Tree:
    splits: tuple[Split, ...]
    values: tuple[float, ...]  # each leaf's contribution, by LightGBM's leaf index
    leaf_rows: tuple[int, ...]

    def rows_at(self, node: int) -> int:
        """The training rows that reached a split's child."""
        return self.leaf_rows[~node] if node < 0 else self.splits[node].rows

    def routes(self) -> Iterator[tuple[int, Route]]:
        """Yields each leaf's index and its route from the root, from left to right."""
        pending: list[tuple[int, Route]] = [(0 if self.splits else ~0, ())]
        while pending:
            node, route = pending.pop()
            if node < 0:
                yield ~node, route
            else:
                split = self.splits[node]
                pending.append((split.right, (*route, (split, False))))
                pending.append((split.left, (*route, (split, True))))


def read_trees(booster: str, columns: int) -> tuple[Tree, ...]:
    """Raises ValueError, KeyError or IndexError on text that could crash LightGBM."""
    body, end, _ = booster.partition("end of trees\n")
    header, *blocks = body.split("Tree=")
    settings = settings_in(header)
    sizes = [int(size) for size in settings["tree_sizes"].split()]
    if not end or not blocks or sizes != [len("Tree=") + len(block) for block in blocks]:
        raise ValueError("its trees are incomplete")
    if int(settings["max_feature_idx"]) + 1 != columns:
        raise ValueError("its trees do not fit its schema")
    return tuple(_tree(settings_in(block)) for block in blocks)


def settings_in(block: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in block.split("\n") if "=" in line)


def _tree(settings: dict[str, str]) -> Tree:
    def integers(key: str) -> list[int]:
        return [int(word) for word in settings.get(key, "").split()]

    bounds, words = integers("cat_boundaries"), integers("cat_threshold")

    def members(index: int) -> tuple[int, ...]:
        # A categorical split's threshold points at its run of 32-bit words, one bit per code.
        bitset = np.array(words[bounds[index] : bounds[index + 1]], "<u4").view(np.uint8)
        return tuple(np.flatnonzero(np.unpackbits(bitset, bitorder="little")).tolist())

    splits = []
    for column, limit, kind, left, right, rows in zip(
        integers("split_feature"),
        map(float, settings["threshold"].split()),
        integers("decision_type"),
        integers("left_child"),
        integers("right_child"),
        integers("internal_count"),
        strict=True,
    ):
        codes = members(int(limit)) if kind & _CATEGORICAL else ()
        splits.append(Split(column, limit, kind, codes, left, right, rows))
    values = tuple(map(float, settings["leaf_value"].split()))
    return Tree(tuple(splits), values, tuple(integers("leaf_count")))
