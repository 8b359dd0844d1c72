"""Each feature's TreeSHAP value: from tables where they fit in memory, or else from LightGBM."""

import threading
from collections.abc import Sequence

import numpy as np

from lifebelt.model.explanations.shap_tables import ShapTables, build_tables
from lifebelt.model.schema import Schema
from lifebelt.model.trees.booster import Booster
from lifebelt.model.trees.parse import Tree
from lifebelt.model.values import Floats

_FEW_LEAVES = 2000  # building tables for this many takes less time than loading LightGBM
_QUICK_SIZE = 20_000  # values summed for a record, which take some tens of microseconds


class Shap:
    """The tables are built on first use, since most servers never need their memory."""

    def __init__(
        self, trees: Sequence[Tree], schema: Schema, booster: Booster, may_wait: bool
    ) -> None:
        """If not `may_wait`, a thread builds large tables while LightGBM gives the values."""
        self._trees = trees
        self._schema = schema
        self._booster = booster
        self._waits = may_wait or sum(len(tree.values) for tree in trees) <= _FEW_LEAVES
        self._tables: ShapTables | None = None
        self._has_begun = False
        self._lock = threading.Lock()
        self.expected = sum(map(_mean_value, trees))  # of the trees' sum, over the training rows

    @property
    def is_quick(self) -> bool:
        return self._tables is not None and self._tables.size <= _QUICK_SIZE

    def values(self, matrix: Floats) -> Floats:
        """(records, features)"""
        if self._tables is None:
            self._begin()
        return self._tables.values(matrix) if self._tables else self._booster.shap(matrix)[0]

    def _begin(self) -> None:
        with self._lock:
            if self._has_begun:
                return
            self._has_begun = True
            if self._waits:
                self._build()
            else:
                threading.Thread(target=self._build, name="shap", daemon=True).start()

    def _build(self) -> None:
        self._tables = build_tables(self._trees, self._schema)


def _mean_value(tree: Tree) -> float:
    if not tree.splits:
        return tree.values[0]
    return float(np.multiply(tree.values, tree.leaf_rows).sum()) / max(tree.splits[0].rows, 1)
