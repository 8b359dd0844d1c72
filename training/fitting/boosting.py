"""LightGBM, driven by our loss one tree at a time."""

import math
from collections.abc import Mapping
from typing import Any

import lightgbm
import numpy as np

from lifebelt.model.values import Floats, Value
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.linear import linear_terms
from lifebelt.training.fitting.loss import WeightedLoss
from lifebelt.training.fitting.ranks import Ranks

Parameters = Mapping[str, Value]  # LightGBM's parameters, and our own "linear"

_FIXED: Parameters = {
    "objective": "none",
    "metric": "None",  # LightGBM's metrics would take our raw scores for probabilities
    "verbosity": -1,
    "feature_pre_filter": False,  # with it, LightGBM fails on a table of a few dozen rows
    "deterministic": True,
    "num_threads": 1,  # see choosing.py
    "force_col_wise": True,  # or LightGBM picks a layout by timing, which varies between runs
}
_DIRECTIONS = {"increasing": 1, "decreasing": -1, None: 0}


class Boosting:
    """A booster as it grows on `train`, with its raw scores on `held_out` if there is one."""

    def __init__(
        self,
        train: Dataset,
        held_out: Dataset | None,
        parameters: Parameters,
        beta: float,
        seed: int,
    ) -> None:
        self._schema = train.schema
        self._shift = math.log(beta)
        self._loss = WeightedLoss(train.labels, beta, train.unit_weights())
        self._start = self._loss.start()
        self._trees_by_round: list[int] = []
        self._trees_kept: int | None = None
        parameters = {**_FIXED, **parameters, "seed": seed}
        self._terms = linear_terms(train, self._loss) if parameters.pop("linear", False) else None
        directions = [_DIRECTIONS[each.monotone] for each in self._schema.column_inputs()]
        if any(directions):
            parameters["monotone_constraints"] = ",".join(map(str, directions))
        columns = self._schema.columns(train.matrix)
        self._ranks: Ranks | None = None
        if parameters.get("extra_trees"):
            self._ranks = Ranks(columns, self._schema.column_inputs())
        rows = self._rows(columns, parameters, None)
        self._booster = lightgbm.Booster(parameters, rows)
        if held_out is not None:
            columns = self._schema.columns(held_out.matrix)
            self._booster.add_valid(self._rows(columns, parameters, rows), "held out")

    @property
    def base_log_odds(self) -> float:
        return self._start - self._shift

    def grow(self) -> None:
        """Add a tree. LightGBM drops one that has no split, unless it is the first."""
        self._booster.update(fobj=lambda raw, _: self._derivatives(raw))
        self._trees_by_round.append(self._booster.current_iteration())

    @property
    def rounds(self) -> int:
        return len(self._trees_by_round)

    def stop_at(self, rounds: int) -> None:
        """Keeps exactly `rounds` rounds: grows any that are lacking, and ignores later ones."""
        while self.rounds < rounds:
            self.grow()
        self._trees_kept = self._trees_by_round[rounds - 1]

    def held_out_raw(self) -> Floats:
        scores = []

        def keep(raw: Any, _: lightgbm.Dataset) -> list[Any]:
            scores.append(raw.copy())
            return []

        # LightGBM updates these scores after each tree, but hands them only to a custom metric.
        self._booster.eval_valid(keep)
        raw: Floats = scores[0]
        return raw

    def log_odds(self, matrix: Floats) -> Floats:
        columns = self._schema.columns(matrix)
        trees = self._booster.predict(
            self._ranks.of(columns) if self._ranks else columns,
            num_iteration=self._trees_kept,
            raw_score=True,
            num_threads=1,
        )
        return self.base_log_odds + np.asarray(trees, np.float64)

    def text(self) -> str:
        text = self._booster.model_to_string(self._trees_kept)
        return self._ranks.restore(text) if self._ranks else text

    def gains(self) -> dict[str, float]:
        """What the splits on each feature gained."""
        gains = dict.fromkeys(self._schema.names, 0.0)
        by_column = self._booster.feature_importance("gain", self._trees_kept)
        for each, gain in zip(self._schema.column_inputs(), by_column, strict=True):
            gains[each.name] += gain
        return gains

    def _derivatives(self, raw: Floats) -> tuple[Floats, Floats]:
        if self._terms is None:
            return self._loss.derivatives(raw)
        # Those of squared error, so that the tree copies the next term.
        return -next(self._terms, np.zeros(len(raw))), np.ones(len(raw))

    def _rows(
        self, columns: Floats, parameters: Parameters, reference: lightgbm.Dataset | None
    ) -> lightgbm.Dataset:
        inputs = self._schema.column_inputs()
        if self._ranks:
            columns = self._ranks.of(columns)
        count = len(columns)
        if self._ranks and reference is None:
            columns = self._ranks.with_rows_above(columns)
        # The columns keep LightGBM's neutral names: users' own can corrupt its text model.
        rows = lightgbm.Dataset(
            columns,
            np.zeros(len(columns)),  # only our loss reads the labels
            reference=reference,
            init_score=np.full(len(columns), self._start),
            categorical_feature=[i for i, each in enumerate(inputs) if each.encoding == "native"],
            params=dict(parameters),
        )
        # The rows above only shape the bins, which a subset keeps.
        return rows if len(columns) == count else rows.subset(list(range(count)))


def fit(data: Dataset, parameters: Parameters, rounds: int, beta: float, seed: int) -> Boosting:
    boosting = Boosting(data, None, parameters, beta, seed)
    boosting.stop_at(rounds)
    return boosting
