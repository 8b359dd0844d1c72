"""LightGBM itself, for an install without the compiled core, and for what is too large for it."""

import threading
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats

if TYPE_CHECKING:
    import lightgbm


class Booster:
    """Loads LightGBM on first use, because most servers never need its time and memory."""

    def __init__(self, text: str, schema: Schema) -> None:
        self._text = text
        self._schema = schema
        self._loaded: lightgbm.Booster | None = None
        self._lock = threading.Lock()

    def load(self) -> "lightgbm.Booster":
        with self._lock:
            if self._loaded is None:
                import lightgbm

                self._loaded = lightgbm.Booster(model_str=self._text)
            return self._loaded

    def leaves(self, matrix: Floats) -> NDArray[np.int32]:
        """(records, trees) of leaf indices."""
        return np.asarray(self._predict(matrix, pred_leaf=True), np.int32)

    def shap(self, matrix: Floats) -> Floats:
        """TreeSHAP: (records, features) of contributions."""
        values = self._predict(matrix, pred_contrib=True)
        # A feature's columns lie together, and start with its own code's.
        first_column = np.cumsum([0, *(each.width for each in self._schema.inputs())])
        places = self._schema.places()
        sums = np.add.reduceat(values[:, :-1], first_column[list(places.values())], axis=1)
        position = {name: index for index, name in enumerate(places)}
        by_feature: Floats = sums[:, [position[name] for name in self._schema.names]]
        return by_feature

    def _predict(self, matrix: Floats, **kind: Any) -> Any:
        if not len(matrix):  # which LightGBM cannot take
            return np.empty((0, len(self._schema.owners()) + 1))
        # A second OpenMP thread makes small calls slower, so scale by processes instead.
        result = self.load().predict(self._schema.columns(matrix), num_threads=1, **kind)
        return np.asarray(result).reshape(len(matrix), -1)
