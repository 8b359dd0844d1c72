"""LightGBM, driven by our loss one tree at a time."""

import math
from collections.abc import Mapping
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray

from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats, Value
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.linear import linear_terms
from lifebelt.training.fitting.loss import WeightedLoss, weight_scale
from lifebelt.training.fitting.ranks import Ranks
from lifebelt.training.fitting.rates import learn_rates
from lifebelt.training.fitting.trees import Trees, text_of

Parameters = Mapping[str, Value]  # LightGBM's parameters, and our own "linear"

_FIXED: Parameters = {
    "objective": "none",
    "metric": "None",  # LightGBM's metrics would take our raw scores for probabilities
    "verbosity": -1,
    "feature_pre_filter": False,  # with it, LightGBM fails on a table of a few dozen rows
    "deterministic": True,
    "num_threads": 1,  # see processes.py
    "force_col_wise": True,  # or LightGBM picks a layout by timing, which varies between runs
}
ROWS_BINNED = 200_000  # at most, by LightGBM's default
FEWEST_MISSING = 12  # expected among those rows, for it to be sure that they hold one
_DIRECTIONS = {"increasing": 1, "decreasing": -1, None: 0}
_ROUNDED_FROM = 10_000  # rows; a smaller booster never has several threads
_ROUNDER = 1.5 * 2**26  # adding and then subtracting this rounds to a multiple of 2**-26


def all_parameters(schema: Schema, chosen: Parameters, seed: int) -> dict[str, Value]:
    parameters = {**_FIXED, **chosen, "seed": seed}
    directions = [_DIRECTIONS[each.monotone] for each in schema.column_inputs()]
    if any(directions):
        parameters["monotone_constraints"] = ",".join(map(str, directions))
    return parameters


def silence_this_thread() -> None:
    """LightGBM keeps a log level for each thread, and sets it only when it reads parameters."""
    lightgbm.Dataset(np.zeros((1, 1)), params=dict(_FIXED)).construct()


def categorical_columns(schema: Schema) -> list[int]:
    return [place for place, each in enumerate(schema.column_inputs()) if each.encoding == "native"]


def _sample_with_gaps(columns: Floats, parameters: Parameters) -> Parameters:
    """LightGBM bins a column by a sample of rows. If that has no gap, it reads gaps as 0."""
    usual = int(parameters.get("bin_construct_sample_cnt", ROWS_BINNED))
    gaps = np.isnan(columns).sum(axis=0)
    if len(columns) <= usual or not gaps.any():
        return {}
    needed = FEWEST_MISSING * len(columns) // int(gaps[gaps > 0].min())
    return {"bin_construct_sample_cnt": max(usual, needed)}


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
        self._beta = beta
        rates = learn_rates(train)
        self._schema = rates.schema
        self._parameters = all_parameters(train.schema, parameters, seed)
        is_linear = self._parameters.pop("linear", False)
        columns = rates.cross_fitted_columns(train)
        self._parameters |= _sample_with_gaps(columns, parameters)
        self._ranks: Ranks | None = None
        if parameters.get("extra_trees"):
            self._ranks = Ranks(columns, self._schema.column_inputs())
        if (weights := train.unit_weights()) is not None:
            weights *= weight_scale(train.labels.mean(), np.average(train.labels, weights=weights))
        self._loss = WeightedLoss(train.labels, self._beta, weights)
        self._terms = linear_terms(train, columns, self._loss) if is_linear else None
        self._binned = self._bin(columns, None)
        del columns  # so that a large table's are freed before more are made
        self._binned.construct()
        valid_set = None
        if held_out is not None:
            valid_set = self._bin(self._schema.columns(held_out.matrix), self._binned)
        self._trees_by_round: list[int] = []
        for rows in filter(None, (self._binned, valid_set)):
            rows.construct().set_init_score(np.full(rows.num_data(), self._loss.start()))
        self._booster = lightgbm.Booster(self._parameters, self._binned)
        if valid_set is not None:
            self._booster.add_valid(valid_set, "held out")

    def grow(self) -> None:
        """Add a tree. LightGBM drops one that has no split, unless it is the first."""
        self._booster.update(fobj=lambda raw, _: self._derivatives(raw))
        self._trees_by_round.append(self._booster.current_iteration())

    @property
    def rounds(self) -> int:
        return len(self._trees_by_round)

    def trees(self, rounds: int) -> Trees:
        """The trees of the first `rounds` rounds. Grows more if there are fewer."""
        while self.rounds < rounds:
            self.grow()
        text = text_of(self._booster, self._trees_by_round[rounds - 1])
        base_log_odds = self._loss.start() - math.log(self._beta)
        return Trees(
            self._schema, self._ranks.restore(text) if self._ranks else text, base_log_odds
        )

    def held_out_raw(self) -> Floats:
        scores = []

        def keep(raw: Any, _: lightgbm.Dataset) -> list[Any]:
            scores.append(raw.copy())
            return []

        # LightGBM updates these scores after each tree, but exposes them only to a custom metric.
        self._booster.eval_valid(keep)
        raw: Floats = scores[0]
        return raw

    def _derivatives(self, raw: Floats) -> tuple[Floats, Floats]:
        if self._terms is not None:
            # Squared error's gradient and Hessian, so that the tree fits the next linear term.
            return -next(self._terms, np.zeros(len(raw))), np.ones(len(raw))
        derivatives = self._loss.derivatives(raw)
        if len(raw) >= _ROUNDED_FROM:
            # Rounded so that their sums are exact, however the rows are shared among threads.
            for values in derivatives:
                values += _ROUNDER
                values -= _ROUNDER
        return derivatives

    def _bin(self, columns: NDArray[Any], reference: lightgbm.Dataset | None) -> lightgbm.Dataset:
        count = len(columns)
        if self._ranks:
            columns = self._ranks.transform(columns, with_dummy_rows=reference is None)
        # The columns keep LightGBM's neutral names: users' own can corrupt its text model.
        rows = lightgbm.Dataset(
            columns,
            np.zeros(len(columns)),  # only our loss reads the labels
            reference=reference,
            categorical_feature=categorical_columns(self._schema),
            params=dict(self._parameters),
        )
        # Drop the dummy rows after binning. A subset keeps the bins.
        return rows if len(columns) == count else rows.subset(list(range(count)))


def fit(data: Dataset, parameters: Parameters, rounds: int, beta: float, seed: int) -> Trees:
    return Boosting(data, None, parameters, beta, seed).trees(rounds)
