"""Compiles trees into bitmasks, after QuickScorer (Lucchese et al., 2015).

Each tree's leaves are numbered from left to right, one bit each. A split that sends a value right
rules out the leaves on its left. So for every interval of every input there is a row with one
mask per tree: the leaves still reachable. To score a record, AND the rows of its values. The
lowest bit left in each tree's mask is the leaf that the record reaches.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.schema import Schema
from lifebelt.model.trees.intervals import interval_edges, probes
from lifebelt.model.trees.parse import Tree
from lifebelt.model.values import Floats

MAX_LEAVES = 64
MAX_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Bitmasks:
    # Per input: each interval's upper end. `masks` has a row per interval, then one for missing.
    edges: list[Floats]
    masks: list[NDArray[Any]]  # per input: (rows, trees) of unsigned integers
    leaves: NDArray[np.intp]  # (trees, bits): LightGBM's index of the leaf at each bit


def compile_bitmasks(trees: Sequence[Tree], schema: Schema) -> Bitmasks | None:
    """None when the trees have too many leaves, or the masks would be too large."""
    most_leaves = max(len(tree.values) for tree in trees)
    if most_leaves > MAX_LEAVES:
        return None
    dtype = np.min_scalar_type(2**most_leaves - 1)
    owners = schema.owners()
    edges = interval_edges(trees, schema)
    if sum(len(upper) + 1 for upper in edges) * len(trees) * dtype.itemsize > MAX_BYTES:
        return None

    columns = probes(edges, schema)
    masks = [np.full((len(rows), len(trees)), np.iinfo(dtype).max, dtype) for rows in columns]
    leaves = np.zeros((len(trees), dtype.itemsize * 8), np.intp)
    for index, tree in enumerate(trees):
        leaves_on_left = dict.fromkeys(map(id, tree.splits), 0)  # as bits, by split
        for bit, (leaf, route) in enumerate(tree.routes()):
            leaves[index, bit] = leaf
            for split, left in route:
                if left:
                    leaves_on_left[id(split)] |= 1 << bit
        for split in tree.splits:
            owner, place = owners[split.column]
            goes_right = ~split.goes_left(columns[owner][:, place])
            masks[owner][goes_right, index] &= ~dtype.type(leaves_on_left[id(split)])
    return Bitmasks(edges, masks, leaves)
