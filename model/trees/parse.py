"""LightGBM's text model as plain trees, read without loading LightGBM."""

import math
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.trees.fields import checked_fields, require
from lifebelt.model.values import Floats

ZERO = 1.0000000180025095e-35  # LightGBM reads any magnitude up to this as 0
BELOW_ZERO = math.nextafter(-ZERO, -1)

# The bits of a node's decision_type.
CATEGORICAL, DEFAULT_LEFT, ZERO_IS_MISSING, NAN_IS_MISSING = 1, 2, 4, 8
_DECISION_TYPES = 12  # the last two exclude each other


@dataclass(frozen=True, slots=True, eq=False)
class Split:
    """A test of one column. Nodes that make the same test share one `Split`."""

    column: int
    threshold: float
    decision: int
    members: tuple[int, ...]  # of a categorical split: the codes that go left

    @property
    def limit(self) -> float:
        """The largest number that goes left. LightGBM rounds values near 0 to 0, which moves it."""
        if abs(self.threshold) > ZERO:
            return self.threshold
        return BELOW_ZERO if self.threshold < 0 else ZERO

    @property
    def reads_missing_as_zero(self) -> bool:
        return not self.decision & (CATEGORICAL | NAN_IS_MISSING | ZERO_IS_MISSING)

    @property
    def reads_zero_as_missing(self) -> bool:
        return bool(self.decision & ZERO_IS_MISSING)

    def goes_left(self, values: Floats) -> NDArray[np.bool_]:
        """LightGBM's decision for each value of this split's column."""
        if self.decision & CATEGORICAL:
            return np.isin(values, self.members)
        numbers = np.where(np.abs(values) > ZERO, values, 0.0)  # NaN too becomes 0
        left = numbers <= self.threshold
        if self.decision & (NAN_IS_MISSING | ZERO_IS_MISSING):
            absent = np.isnan(values) if self.decision & NAN_IS_MISSING else numbers == 0
            left[absent] = self.decision & DEFAULT_LEFT
        return left


Route = tuple[tuple[Split, bool], ...]  # from the root: each split, and whether to go left


@dataclass(frozen=True)
class Tree:
    splits: tuple[Split, ...]
    left: Sequence[int]  # by split: a later split's index, or ~leaf
    right: Sequence[int]
    split_rows: Sequence[int]  # how many training rows reached each split
    leaf_rows: Sequence[int]
    values: Sequence[float]  # each leaf's contribution

    def route(self, leaf: int) -> Route:
        steps, node = [], ~leaf
        while self.splits and node != 0:
            is_left = node in self.left
            node = (self.left if is_left else self.right).index(node)
            steps.append((self.splits[node], is_left))
        return tuple(reversed(steps))


def distinct_splits(trees: Sequence[Tree]) -> list[Split]:
    return list(dict.fromkeys(chain.from_iterable(tree.splits for tree in trees)))


def read_trees(booster: str, columns: int) -> tuple[Tree, ...]:
    """Raises ValueError or LookupError on text that could crash LightGBM."""
    body, end, _ = booster.partition("end of trees\n")
    header, *blocks = body.split("Tree=")
    settings = settings_in(header)
    sizes = [int(size) for size in settings["tree_sizes"].split()]
    if not end or not blocks or sizes != [len("Tree=") + len(block) for block in blocks]:
        raise ValueError("its trees are incomplete")
    if int(settings["max_feature_idx"]) + 1 != columns:
        raise ValueError("its trees do not fit its schema")
    require(settings["num_class"] == settings["num_tree_per_iteration"] == "1")
    shared = cache(Split)
    trees = tuple(_tree(checked_fields(block), shared) for block in blocks)
    for split in distinct_splits(trees):
        require(0 <= split.column < columns and 0 <= split.decision < _DECISION_TYPES)
        require(not math.isnan(split.threshold))
    return trees


def settings_in(block: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in block.split("\n") if "=" in line)


def _tree(fields: dict[str, str], make_split: Callable[..., Split]) -> Tree:
    def integers(key: str) -> Sequence[int]:
        return array("q", map(int, fields.get(key, "").split()))

    sets = _category_sets(integers("cat_boundaries"), integers("cat_threshold"))
    require(len(sets) == int(fields["num_cat"]))
    thresholds = map(float, fields["threshold"].split())
    tests = zip(integers("split_feature"), thresholds, integers("decision_type"), strict=True)
    splits = tuple(
        # A categorical split's threshold is the number of its set.
        make_split(column, 0.0, kind, sets[limit])
        if kind & CATEGORICAL
        else make_split(column, limit, kind, ())
        for column, limit, kind in tests
    )
    values = array("d", map(float, fields["leaf_value"].split()))
    require(all(map(math.isfinite, values)))
    left, right = integers("left_child"), integers("right_child")
    _check_children(left, right)
    leaf_rows = integers("leaf_count") or [0]  # a lone leaf may have no count
    return Tree(splits, left, right, integers("internal_count"), leaf_rows, values)


def _category_sets(bounds: Sequence[int], words: Sequence[int]) -> dict[float, tuple[int, ...]]:
    """By number: the codes in each run of 32-bit words, which have one bit per code."""
    if not bounds:
        return {}
    require(bounds[0] == 0 and list(bounds) == sorted(bounds) and bounds[-1] == len(words))
    require(all(0 <= word < 2**32 for word in words))
    bits = np.unpackbits(np.array(words, "<u4").view(np.uint8), bitorder="little")
    return {
        number: tuple(np.flatnonzero(bits[32 * start : 32 * end]).tolist())
        for number, (start, end) in enumerate(pairwise(bounds))
    }


def _check_children(left: Sequence[int], right: Sequence[int]) -> None:
    """Each node except the root has exactly one parent, and a split comes after its parent."""
    if splits := len(left):
        require(sorted(chain(left, right)) == [*range(~splits, 0), *range(1, splits)])
        for children in (left, right):
            require(not any(0 <= child <= parent for parent, child in enumerate(children)))
