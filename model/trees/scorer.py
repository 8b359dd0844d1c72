"""Finds each tree's contribution for encoded records."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import iand
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.schema import Floats, Schema
from lifebelt.model.trees.bitmasks import Bitmasks, compile_bitmasks
from lifebelt.model.trees.booster import Booster
from lifebelt.model.trees.intervals import Indices, intervals_of
from lifebelt.model.trees.parse import Tree

_BLOCK = 24_576  # records x trees scored at a time, so that the work stays in cache


class Scorer:
    """A subclass finds a *slot* for each record and tree: a place in the flattened `leaves`."""

    def __init__(self, trees: Sequence[Tree], leaves: Indices) -> None:
        """`leaves` is (trees, slots per tree) of LightGBM's leaf indices."""
        self.trees = len(trees)
        self._leaves = leaves.ravel()
        self._values = np.concatenate(
            [np.take(tree.values, row) for tree, row in zip(trees, leaves, strict=True)]
        )
        # Where each tree's slots start, repeated for a block of records to save broadcasting.
        block = max(16, _BLOCK // self.trees)
        self._offsets = np.tile(np.arange(self.trees) * leaves.shape[1], (block, 1))

    def leaves(self, matrix: Floats) -> Indices:
        """(records, trees) of LightGBM's leaf indices."""
        return self._gather(self._leaves, matrix)

    def contributions(self, matrix: Floats) -> Floats:
        """(records, trees)"""
        if len(matrix) == 1:
            return self.record(matrix[0].tolist())[None]
        return self._gather(self._values, matrix)

    def totals(self, matrix: Floats) -> Floats:
        """(records,) of the sum over trees, without holding every contribution at once."""
        totals = np.empty(len(matrix))
        if len(matrix) == 1:
            return np.add.reduce(self.contributions(matrix), axis=1, out=totals)
        for rows, slots in self._slots(matrix):
            np.add.reduce(self._values.take(slots), axis=1, out=totals[rows])
        return totals

    def record(self, codes: list[float]) -> Floats:
        """(trees,) of one record's contributions."""
        contributions: Floats = self._gather(self._values, np.array([codes]))[0]
        return contributions

    def _gather(self, table: NDArray[Any], matrix: Floats) -> NDArray[Any]:
        result = np.empty((len(matrix), self.trees), table.dtype)
        for rows, slots in self._slots(matrix):
            # Slots are always in range, and in its default mode `take` would fill a copy of `out`.
            table.take(slots, mode="wrap", out=result[rows])
        return result

    def _blocks(self, records: int) -> Iterator[slice]:
        size = len(self._offsets)
        return (slice(start, start + size) for start in range(0, records, size))

    def _slots(self, matrix: Floats) -> Iterator[tuple[slice, Indices]]:
        raise NotImplementedError


class BitmaskScorer(Scorer):
    def __init__(self, trees: Sequence[Tree], bitmasks: Bitmasks) -> None:
        # One array serves a record in one gather; a batch goes through each feature's part of it.
        self._all_masks = np.concatenate(bitmasks.masks)
        starts = np.cumsum([0, *map(len, bitmasks.masks[:-1])]).tolist()
        self._edges = bitmasks.edges
        self._masks = np.split(self._all_masks, starts[1:])
        self._lookups = list(zip(starts, (edges.tolist() for edges in bitmasks.edges), strict=True))
        # The leaf is a mask's lowest set bit. With one byte, all 256 masks get a slot of their
        # own, which saves finding that bit. With more, the slot is the bit's place, from 1.
        self._mask_is_slot = bitmasks.masks[0].itemsize == 1
        if self._mask_is_slot:
            bits = [_lowest_bit(mask) for mask in range(256)]
        else:
            bits = list(range(-1, bitmasks.leaves.shape[1]))
        super().__init__(trees, bitmasks.leaves[:, bits])

    def record(self, codes: list[float]) -> Floats:
        # Only NaN differs from itself, and its row comes after the last edge.
        rows = [
            start + (bisect_left(edges, code) if code == code else len(edges))
            for code, (start, edges) in zip(codes, self._lookups, strict=True)
        ]
        reachable = np.bitwise_and.reduce(self._all_masks.take(rows, 0))
        slots: Indices = self._slot_in_tree(reachable) + self._offsets[0]
        return self._values.take(slots)

    def _slots(self, matrix: Floats) -> Iterator[tuple[slice, Indices]]:
        features = list(zip(self._masks, map(intervals_of, matrix.T, self._edges), strict=True))
        for block in self._blocks(len(matrix)):
            reachable = reduce(iand, (masks.take(rows[block], axis=0) for masks, rows in features))
            slots = self._slot_in_tree(reachable).astype(np.intp)
            slots += self._offsets[: len(slots)]
            yield block, slots

    def _slot_in_tree(self, reachable: NDArray[Any]) -> NDArray[np.uint8]:
        if self._mask_is_slot:
            return reachable
        up_to_lowest_bit = reachable ^ (reachable - 1)
        places: NDArray[np.uint8] = np.bitwise_count(up_to_lowest_bit)
        return places


def _lowest_bit(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


class LightGBMScorer(Scorer):
    """For models that the bitmasks do not suit."""

    def __init__(self, trees: Sequence[Tree], booster: Booster) -> None:
        counts = np.array([len(tree.values) for tree in trees])
        super().__init__(trees, np.minimum(np.arange(counts.max()), counts[:, None] - 1))
        self._booster = booster
        booster.load()

    def _slots(self, matrix: Floats) -> Iterator[tuple[slice, Indices]]:
        for block in self._blocks(len(matrix)):
            yield block, self._booster.leaves(matrix[block]) + self._offsets[0]


def build_scorer(trees: Sequence[Tree], schema: Schema, booster: Booster) -> Scorer:
    bitmasks = compile_bitmasks(trees, schema)
    return BitmaskScorer(trees, bitmasks) if bitmasks else LightGBMScorer(trees, booster)
