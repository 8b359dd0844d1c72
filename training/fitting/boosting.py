"""LightGBM, driven by our loss one tree at a time."""

import math
import re
from collections.abc import Mapping
from typing import Any

import lightgbm
import numpy as np

from lifebelt.model.schema import Floats, Value
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.loss import WeightedLoss

Parameters = Mapping[str, Value]  # LightGBM's parameters

_FIXED: Parameters = {
    "objective": "none",
    "metric": "None",  # its own would read raw scores as probabilities
    "verbosity": -1,
    "feature_pre_filter": False,  # with it, a few dozen rows fail an internal check
    "deterministic": True,
    "force_col_wise": True,  # each histogram is summed by one thread, so in one order
}


class Boosting:
    """A booster as it grows on `train`, with its raw scores on `held_out` if there is one."""

    def __init__(
        self,
        train: Dataset,
        held_out: Dataset | None,
        parameters: Parameters,
        beta: float,
        seed: int,
        threads: int = 1,
    ) -> None:
        self._schema, self._shift = train.schema, math.log(beta)
        self._loss = WeightedLoss(train.labels, beta)
        self._start = self._loss.start()
        parameters = {**_FIXED, **parameters, "seed": seed, "num_threads": threads}
        rows = self._rows(train, parameters, None)
        self._booster = lightgbm.Booster(parameters, rows)
        if held_out is not None:
            self._booster.add_valid(self._rows(held_out, parameters, rows), "held out")

    @property
    def base_log_odds(self) -> float:
        return self._start - self._shift

    def grow(self) -> None:
        """Add a tree. LightGBM drops one that has no split, unless it is the first."""
        self._booster.update(fobj=lambda raw, _: self._loss.derivatives(raw))

    def held_out_raw(self) -> Floats:
        scores = []

        def keep(raw: Any, _: lightgbm.Dataset) -> list[Any]:
            scores.append(raw.copy())
            return []

        # LightGBM keeps these up to date, and shows them only to a metric.
        self._booster.eval_valid(keep)
        raw: Floats = scores[0]
        return raw

    def log_odds(self, matrix: Floats) -> Floats:
        trees = self._booster.predict(self._schema.columns(matrix), raw_score=True)
        return self.base_log_odds + np.asarray(trees, np.float64)

    def text(self) -> str:
        """LightGBM's text model, the same whatever the number of cores."""
        return re.sub(r"\[num_threads: \d+\]", "[num_threads: 1]", self._booster.model_to_string())

    def _rows(
        self, data: Dataset, parameters: Parameters, reference: lightgbm.Dataset | None
    ) -> lightgbm.Dataset:
        # The columns keep LightGBM's neutral names: users' own can corrupt its text model.
        return lightgbm.Dataset(
            self._schema.columns(data.matrix),
            data.labels,
            reference=reference,
            init_score=np.full(len(data.labels), self._start),
            categorical_feature=np.flatnonzero(self._schema.native_columns()).tolist(),
            params=dict(parameters),
        )


def fit(
    data: Dataset, parameters: Parameters, rounds: int, beta: float, seed: int, threads: int = 1
) -> Boosting:
    boosting = Boosting(data, None, parameters, beta, seed, threads)
    for _ in range(rounds):
        boosting.grow()
    return boosting
