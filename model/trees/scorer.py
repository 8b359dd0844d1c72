"""Finds each tree's contribution for encoded records: in the compiled core, or with LightGBM."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.trees import core
from lifebelt.model.trees.booster import Booster
from lifebelt.model.trees.parse import Tree
from lifebelt.model.values import Floats

if core.IS_BUILT:
    from lifebelt.model.trees import _core

_BLOCK = 2**20  # values at a time, which bounds the memory


class Scorer(Protocol):
    @property
    def trees(self) -> int: ...

    def leaves(self, matrix: Floats, /) -> NDArray[np.int32]:
        """LightGBM's index of the leaf that each record reaches, shaped (records, trees)."""

    def contributions(self, matrix: Floats, /) -> Floats:
        """Each tree's contribution to each record, shaped (records, trees)."""

    def totals(self, matrix: Floats, /) -> Floats:
        """Each record's sum over the trees, without holding every contribution at once."""

    def varied_totals(self, record: Floats, first_input: int, codes: Floats, /) -> Floats:
        """The totals of `record`, with each row of `codes` in its inputs from `first_input` on."""


class LightGBMScorer:
    """Gives the same answers as the compiled core, to the last bit."""

    def __init__(self, trees: Sequence[Tree], booster: Booster) -> None:
        self.trees = len(trees)
        self._values = np.concatenate([tree.values for tree in trees])
        self._first_leaves = np.cumsum([0, *(len(tree.values) for tree in trees[:-1])])
        self._booster = booster
        booster.load()

    def leaves(self, matrix: Floats) -> NDArray[np.int32]:
        return self._booster.leaves(matrix) if len(matrix) else np.empty((0, self.trees), np.int32)

    def contributions(self, matrix: Floats) -> Floats:
        values: Floats = self._values.take(self.leaves(matrix) + self._first_leaves)
        return values

    def totals(self, matrix: Floats) -> Floats:
        totals = np.empty(len(matrix))
        for block in self._blocks(*matrix.shape):
            totals[block] = self.contributions(matrix[block]).sum(axis=1)
        return totals

    def varied_totals(self, record: Floats, first_input: int, codes: Floats) -> Floats:
        totals = np.empty(len(codes))
        for block in self._blocks(len(codes), len(record)):
            matrix = np.tile(record, (len(codes[block]), 1))
            matrix[:, first_input : first_input + codes.shape[1]] = codes[block]
            totals[block] = self.totals(matrix)
        return totals

    def _blocks(self, records: int, inputs: int) -> Iterator[slice]:
        size = 1 + _BLOCK // max(self.trees, inputs)
        return (slice(start, start + size) for start in range(0, records, size))


def build_scorer(trees: Sequence[Tree], booster: Booster, forest: "_core.Forest | None") -> Scorer:
    return _core.Scorer(forest) if forest else LightGBMScorer(trees, booster)
