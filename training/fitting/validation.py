"""Cross-validation, which chooses the number of trees and measures the result."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lifebelt.model.reporter import Advance
from lifebelt.model.values import Floats
from lifebelt.training.dataset import Dataset, Rows
from lifebelt.training.fitting.boosting import Boosting, Parameters
from lifebelt.training.fitting.folds import folds
from lifebelt.training.fitting.loss import WeightedLoss

_MOST_TREES = 600  # unless the parameters say otherwise
# Stop once the loss has not improved for _PATIENCE / learning_rate trees: 40 at a rate of 0.05.
_PATIENCE, _LEAST_PATIENCE = 2.0, 10


@dataclass(frozen=True)
class Validation:
    parameters: Parameters
    rounds: int  # the number of trees after which the held-out loss no longer fell
    curve: list[float]  # the mean weighted loss after each tree
    rows: Rows  # those that were held out, fold after fold
    log_odds: Floats  # for each of them, from a model that was not fitted on it

    @property
    def loss(self) -> float:
        return self.curve[self.rounds - 1]


def out_of_fold(data: Dataset, seed: int, score: Callable[[Dataset, Floats], Floats]) -> Floats:
    """Log-odds in the order of `Validation.rows`. `score` fits to rows, then scores a matrix."""
    splits = (data.split(train, test) for train, test in folds(data, seed))
    return np.concatenate([score(train, test.matrix) for train, test in splits])


def most_trees(parameters: Parameters) -> int:
    return int(parameters.get("num_iterations", _MOST_TREES))


def patience_of(parameters: Parameters) -> int:
    """Early stopping's patience, in trees."""
    return max(_LEAST_PATIENCE, round(_PATIENCE / float(parameters["learning_rate"])))


def least_gain(parameters: Parameters) -> float:
    """By how much the loss must fall within that patience."""
    return float(parameters.get("early_stopping_min_delta", 0))


def cross_validate(
    data: Dataset, parameters: Parameters, beta: float, seed: int, advance: Advance | None = None
) -> Validation:
    run = Run(data, parameters, beta, seed)
    while not run.is_over:
        run.grow(1)
        if advance:
            advance(1)
    if advance:
        advance(run.trees_left)
    return run.validation()


class Run:
    """Grows every fold's booster in step, until their pooled loss no longer falls."""

    def __init__(self, data: Dataset, parameters: Parameters, beta: float, seed: int) -> None:
        splits = folds(data, seed)
        self.parameters, self._beta = parameters, beta
        self._boosters = [Boosting(*data.split(*fold), parameters, beta, seed) for fold in splits]
        self._rows = rows = np.concatenate([test for _, test in splits])
        weights = data.unit_weights()
        self._loss = WeightedLoss(
            data.labels[rows], beta, None if weights is None else weights[rows]
        )
        self.curve: list[float] = []
        self._best, self._best_raw = 0, np.empty(0)

    @property
    def trees_left(self) -> int:
        return most_trees(self.parameters) - len(self.curve)

    @property
    def is_over(self) -> bool:
        return not self.trees_left or len(self.curve) - self._best >= patience_of(self.parameters)

    def grow(self, trees: int) -> None:
        for _ in range(trees):
            if self.is_over:
                return
            for booster in self._boosters:
                booster.grow()
            raw = np.concatenate([booster.held_out_raw() for booster in self._boosters])
            loss = float(self._loss.values(raw).mean())
            self.curve.append(loss)
            if not self._best or loss < self.curve[self._best - 1] - least_gain(self.parameters):
                self._best, self._best_raw = len(self.curve), raw

    def validation(self) -> Validation:
        log_odds = self._best_raw - math.log(self._beta)
        return Validation(self.parameters, self._best, self.curve, self._rows, log_odds)
