"""Each input's values, cut into the intervals that every split treats alike."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.schema import Schema
from lifebelt.model.trees.parse import BELOW_ZERO, ZERO, Tree
from lifebelt.model.values import Floats

Indices = NDArray[np.intp]


def interval_edges(trees: Sequence[Tree], schema: Schema) -> list[Floats]:
    """For each input: its intervals' upper ends. One more interval, after them, is for missing."""
    inputs, owners = schema.inputs(), schema.owners()
    # The values that LightGBM reads as 0 get an interval of their own.
    limits = [{BELOW_ZERO, ZERO, np.inf} for _ in inputs]
    for tree in trees:
        for split in tree.splits:
            limits[owners[split.column].input].add(split.threshold)
    return [
        # Categories are their own edges, from the unknown one at -1.
        np.arange(-1.0, len(each.categories)) if each.categories else np.array(sorted(upper))
        for each, upper in zip(inputs, limits, strict=True)
    ]


def probes(edges: Sequence[Floats], schema: Schema) -> list[Floats]:
    """For each input: LightGBM's columns for one value of each interval, which is its upper end."""
    pairs = zip(schema.inputs(), edges, strict=True)
    return [each.columns(np.append(upper, np.nan)) for each, upper in pairs]


def intervals_of(codes: Floats, edges: Floats) -> Indices:
    if edges[-1] == np.inf:
        return edges.searchsorted(codes)  # which sorts NaN after every edge
    intervals: Indices = np.fmin(codes + 1, len(edges)).astype(np.intp)  # categories need no search
    return intervals
