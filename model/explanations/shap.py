"""Each feature's TreeSHAP value: from the core's tables where they fit, or else from LightGBM."""

import threading
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from lifebelt.model.schema import Schema
from lifebelt.model.trees import core
from lifebelt.model.trees.booster import Booster
from lifebelt.model.trees.parse import Tree
from lifebelt.model.values import Floats

if core.IS_BUILT:
    from lifebelt.model.trees import _core

MOST_BYTES = 64 * 2**20
_QUICK_SIZE = 20_000  # values summed for a record, which take some tens of microseconds


class Shap:
    """The tables are built on first use, since most servers never need their memory."""

    def __init__(
        self, trees: Sequence[Tree], schema: Schema, booster: Booster, forest: "_core.Forest | None"
    ) -> None:
        self._schema = schema
        self._booster = booster
        self._unbuilt = forest
        self._tables: _core.ShapTables | None = None
        self._lock = threading.Lock()
        self.expected = sum(map(_mean_value, trees))  # of the trees' sum, over the training rows

    @property
    def is_quick(self) -> bool:
        return self._tables is not None and self._tables.size <= _QUICK_SIZE

    def values(self, matrix: Floats) -> Floats:
        """(records, features)"""
        with self._lock:
            if self._unbuilt:
                self._build(self._unbuilt)
                self._unbuilt = None
        return self._tables.values(matrix) if self._tables else self._booster.shap(matrix)

    def _build(self, forest: "_core.Forest") -> None:
        places = {name: place for place, name in enumerate(self._schema.names)}
        feature_of = [places[each.name] for each in self._schema.inputs()]
        with suppress(_core.TooLarge):
            self._tables = _core.ShapTables(forest, feature_of, MOST_BYTES)


def _mean_value(tree: Tree) -> float:
    if not tree.splits:
        return tree.values[0]
    return float(np.multiply(tree.values, tree.leaf_rows).sum()) / max(tree.split_rows[0], 1)
