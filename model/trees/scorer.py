"""Finds each tree's contribution for encoded records."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import islice
from operator import iand
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.schema import Schema
from lifebelt.model.trees.bitmasks import Bitmasks, compile_bitmasks
from lifebelt.model.trees.booster import Booster
from lifebelt.model.trees.intervals import Indices, intervals_of
from lifebelt.model.trees.parse import Tree
from lifebelt.model.values import Floats

_BLOCK = 24_576  # records x trees scored at a time, so that the work stays in cache
_LARGE_BLOCK = 2**20  # values at a time, where each call has a high fixed cost


class Variants(NamedTuple):
    """Records that differ from a given one only in a run of its inputs."""

    inputs: slice
    codes: Floats  # (records, those inputs)


class Scorer:
    """Looks up leaf values. For each record and tree, a subclass finds the *slot*: the index
    of the record's leaf in the flattened `leaves`.
    """

    def __init__(self, trees: Sequence[Tree], leaves: Indices) -> None:
        """`leaves` holds LightGBM's leaf index for each slot, shaped (trees, slots per tree)."""
        self.trees = len(trees)
        self._leaves = leaves.ravel()
        self._values = np.concatenate(
            [np.take(tree.values, row) for tree, row in zip(trees, leaves, strict=True)]
        )
        # Where each tree's slots start, repeated for a block of records to save broadcasting.
        block = max(16, _BLOCK // self.trees)
        self._offsets = np.tile(np.arange(self.trees) * leaves.shape[1], (block, 1))

    def leaves(self, matrix: Floats) -> Indices:
        """LightGBM's index of the leaf that each record reaches, shaped (records, trees)."""
        return self._gather(self._leaves, matrix)

    def contributions(self, matrix: Floats) -> Floats:
        """Each tree's contribution to each record, shaped (records, trees)."""
        if len(matrix) == 1:
            return self.record(matrix[0].tolist())[None]
        return self._gather(self._values, matrix)

    def totals(self, matrix: Floats) -> Floats:
        """Each record's sum over the trees, without holding every contribution at once."""
        totals = np.empty(len(matrix))
        if len(matrix) == 1:
            return np.add.reduce(self.contributions(matrix), axis=1, out=totals)
        for rows, slots in self._slots(matrix):
            np.add.reduce(self._values.take(slots), axis=1, out=totals[rows])
        return totals

    def record(self, codes: list[float]) -> Floats:
        """Each tree's contribution to one record."""
        contributions: Floats = self._gather(self._values, np.array([codes]))[0]
        return contributions

    def varied_totals(self, record: Floats, varied: Sequence[Variants]) -> Iterator[Floats]:
        """For each of `varied`, the `totals` of its records."""
        edits = ((inputs, row) for inputs, codes in varied for row in codes)
        totals = [np.empty(0)]
        while part := list(islice(edits, 1 + _LARGE_BLOCK // len(record))):
            matrix = np.tile(record, (len(part), 1))
            for variant, (inputs, codes) in zip(matrix, part, strict=True):
                variant[inputs] = codes
            totals.append(self.totals(matrix))
        ends = np.cumsum([len(codes) for _, codes in varied])
        yield from np.split(np.concatenate(totals), ends[:-1])

    def _gather(self, table: NDArray[Any], matrix: Floats) -> NDArray[Any]:
        result = np.empty((len(matrix), self.trees), table.dtype)
        for rows, slots in self._slots(matrix):
            # Nothing ever wraps. The mode only stops `take` from buffering a copy of `out`.
            table.take(slots, mode="wrap", out=result[rows])
        return result

    def _blocks(self, records: int) -> Iterator[slice]:
        size = len(self._offsets)
        return (slice(start, start + size) for start in range(0, records, size))

    def _slots(self, matrix: Floats) -> Iterator[tuple[slice, Indices]]:
        raise NotImplementedError


class BitmaskScorer(Scorer):
    def __init__(self, trees: Sequence[Tree], bitmasks: Bitmasks) -> None:
        # All masks share one array, so that one record needs one `take`. Batches use views of it.
        self._all_masks = np.concatenate(bitmasks.masks)
        starts = np.cumsum([0, *map(len, bitmasks.masks[:-1])]).tolist()
        self._edges = bitmasks.edges
        self._masks = np.split(self._all_masks, starts[1:])
        self._lookups = list(zip(starts, (edges.tolist() for edges in bitmasks.edges), strict=True))
        # A record's leaf is the lowest set bit of its mask. A one-byte mask is used as the slot
        # itself, which saves finding that bit. For wider masks the slot is the bit's position + 1.
        self._mask_is_slot = bitmasks.masks[0].itemsize == 1
        if self._mask_is_slot:
            bits = [_lowest_bit(mask) for mask in range(256)]
        else:
            bits = list(range(-1, bitmasks.leaves.shape[1]))
        super().__init__(trees, bitmasks.leaves[:, bits])

    def record(self, codes: list[float]) -> Floats:
        reachable = np.bitwise_and.reduce(self._masks_of(codes))
        slots: Indices = self._slot_in_tree(reachable) + self._offsets[0]
        return self._values.take(slots)

    def varied_totals(self, record: Floats, varied: Sequence[Variants]) -> Iterator[Floats]:
        """The inputs that stay are ANDed once, so a variant's cost does not grow with them."""
        own = self._masks_of(record.tolist())
        padded = np.pad(own, ((1, 1), (0, 0)), constant_values=~own.dtype.type(0))
        before = np.bitwise_and.accumulate(padded)  # row i: of the inputs before i
        after = np.bitwise_and.accumulate(padded[::-1])[-2::-1]  # row i: of input i and later ones
        for inputs, codes in varied:
            staying = before[inputs.start] & after[inputs.stop]
            intervals = map(intervals_of, codes.T, self._edges[inputs])
            moving = list(zip(self._masks[inputs], intervals, strict=True))
            totals = np.empty(len(codes))
            for block in self._blocks(len(codes)):
                reachable = reduce(iand, (masks[rows[block]] for masks, rows in moving)) & staying
                slots = self._slot_in_tree(reachable) + self._offsets[: len(reachable)]
                np.add.reduce(self._values.take(slots), axis=1, out=totals[block])
            yield totals

    def _masks_of(self, codes: list[float]) -> NDArray[Any]:
        """One record's masks, shaped (inputs, trees)."""
        # `code == code` is false for NaN, which uses the row after the last interval.
        rows = [
            start + (bisect_left(edges, code) if code == code else len(edges))
            for code, (start, edges) in zip(codes, self._lookups, strict=True)
        ]
        return self._all_masks.take(rows, 0)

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
    """Asks LightGBM for the leaves, for models that are too large for bitmasks."""

    def __init__(self, trees: Sequence[Tree], booster: Booster) -> None:
        counts = np.array([len(tree.values) for tree in trees])
        super().__init__(trees, np.minimum(np.arange(counts.max()), counts[:, None] - 1))
        self._booster = booster
        booster.load()

    def _slots(self, matrix: Floats) -> Iterator[tuple[slice, Indices]]:
        size = 1 + _LARGE_BLOCK // max(self.trees, matrix.shape[1])
        for start in range(0, len(matrix), size):
            block = slice(start, start + size)
            yield block, self._booster.leaves(matrix[block]) + self._offsets[0]


def build_scorer(trees: Sequence[Tree], schema: Schema, booster: Booster) -> Scorer:
    bitmasks = compile_bitmasks(trees, schema)
    return BitmaskScorer(trees, bitmasks) if bitmasks else LightGBMScorer(trees, booster)
