"""Hands the trees to the compiled core, if this install has one."""

from collections.abc import Sequence
from importlib.metadata import version
from importlib.util import find_spec

import numpy as np

from lifebelt.model.schema import Schema
from lifebelt.model.trees.parse import BELOW_ZERO, ZERO, Split, Tree, distinct_splits
from lifebelt.model.values import Floats

IS_BUILT = find_spec("lifebelt.model.trees._core") is not None
if IS_BUILT:
    from lifebelt.model.trees import _core

_MOST_BITS = 2**30  # of the splits: each has one for every interval of its input


def version_in_words() -> str:
    """Lifebelt's version, and what scores in this install."""
    scorer = "no compiled core, so LightGBM scores; for speed, reinstall with a C++ compiler"
    if IS_BUILT:
        scorer = f"compiled core, {'AVX2' if _core.has_avx2() else 'portable'}"
    return f"lifebelt {version('lifebelt')} ({scorer})"


def compile_forest(trees: Sequence[Tree], schema: Schema) -> "_core.Forest | None":
    """None without the core, or if one input has tens of thousands of different splits."""
    if not IS_BUILT:
        return None
    splits, owners = distinct_splits(trees), schema.owners()
    edges = _interval_edges(splits, schema)
    if sum(len(edges[owners[split.column].input]) for split in splits) > _MOST_BITS:
        return None
    # LightGBM's columns for one value of each interval: its upper end.
    probes = [
        each.columns(np.append(upper, np.nan))
        for each, upper in zip(schema.inputs(), edges, strict=True)
    ]

    def compiled(split: Split) -> _core.Split:
        owner, place = owners[split.column]
        bits = np.packbits(~split.goes_left(probes[owner][:, place]), bitorder="little")
        return _core.Split(owner, split.column, bits.tobytes())

    numbers = {split: number for number, split in enumerate(splits)}
    return _core.Forest(
        [upper.tolist() for upper in edges],
        [compiled(split) for split in splits],
        [_compiled_tree(tree, numbers) for tree in trees],
    )


def _compiled_tree(tree: Tree, numbers: dict[Split, int]) -> "_core.Tree":
    splits = [numbers[split] for split in tree.splits]
    return _core.Tree(splits, tree.left, tree.right, tree.split_rows, tree.leaf_rows, tree.values)


def _interval_edges(splits: Sequence[Split], schema: Schema) -> list[Floats]:
    """For each input: the upper ends of the intervals that every split treats alike.

    One more interval, after them, is for a missing value.
    """
    inputs, owners = schema.inputs(), schema.owners()
    # The values that LightGBM reads as 0 get an interval of their own.
    limits = [{BELOW_ZERO, ZERO, np.inf} for _ in inputs]
    for split in splits:
        limits[owners[split.column].input].add(split.threshold)
    return [
        # Categories are their own edges, from the unknown one at -1.
        np.arange(-1.0, len(each.categories)) if each.categories else np.array(sorted(upper))
        for each, upper in zip(inputs, limits, strict=True)
    ]
