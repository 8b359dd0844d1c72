"""Cross-validation, which chooses the number of trees and measures the result."""

import math
from collections.abc import Callable, Sequence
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
    rounds: int  # the number of trees at which the held-out loss was least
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


def cross_validate(
    data: Dataset, parameters: Parameters, beta: float, seed: int, advance: Advance | None = None
) -> Validation:
    boosters = [
        Boosting(*data.split(train, test), parameters, beta, seed)
        for train, test in folds(data, seed)
    ]
    return validate(data, boosters, parameters, beta, seed, advance)


def patience_of(parameters: Parameters) -> int:
    """Early stopping's patience, in trees."""
    return max(_LEAST_PATIENCE, round(_PATIENCE / float(parameters["learning_rate"])))


def validate(
    data: Dataset,
    boosters: Sequence[Boosting],
    parameters: Parameters,
    beta: float,
    seed: int,
    advance: Advance | None,
) -> Validation:
    """Grows every fold's booster in step, and stops when their pooled loss no longer falls."""
    rows = np.concatenate([test for _, test in folds(data, seed)])
    weights = data.unit_weights()
    loss = WeightedLoss(data.labels[rows], beta, None if weights is None else weights[rows])
    curve: list[float] = []
    best, best_raw = 0, np.empty(0)
    while len(curve) < min(most_trees(parameters), best + patience_of(parameters)):
        for booster in boosters:
            booster.grow()
        raw = np.concatenate([booster.held_out_raw() for booster in boosters])
        curve.append(float(loss.values(raw).mean()))
        if not best or curve[-1] < curve[best - 1]:
            best, best_raw = len(curve), raw
        if advance:
            advance(1)
    if advance:
        advance(most_trees(parameters) - len(curve))
    return Validation(parameters, best, curve, rows, best_raw - math.log(beta))
