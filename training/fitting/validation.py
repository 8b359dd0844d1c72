"""Cross-validation, which chooses the number of trees and measures the result."""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from lifebelt.model.reporter import Advance
from lifebelt.model.values import Floats
from lifebelt.training.dataset import Dataset, Rows
from lifebelt.training.fitting.boosting import Boosting, Parameters
from lifebelt.training.fitting.cores import usable_cores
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
    """Grows every fold's booster in step, and stops when their pooled loss no longer falls."""
    splits = folds(data, seed)
    boosters = [Boosting(*data.split(*fold), parameters, beta, seed) for fold in splits]
    rows = np.concatenate([test for _, test in splits])
    weights = data.unit_weights()
    loss = WeightedLoss(data.labels[rows], beta, None if weights is None else weights[rows])
    curve: list[float] = []
    best, best_raw = 0, np.empty(0)
    while len(curve) < min(most_trees(parameters), best + patience_of(parameters)):
        for booster in boosters:
            booster.grow()
        raw = np.concatenate([booster.held_out_raw() for booster in boosters])
        curve.append(float(loss.values(raw).mean()))
        if not best or curve[-1] < curve[best - 1] - least_gain(parameters):
            best, best_raw = len(curve), raw
        if advance:
            advance(1)
    if advance:
        advance(most_trees(parameters) - len(curve))
    return Validation(parameters, best, curve, rows, best_raw - math.log(beta))


def cross_validate_each(
    data: Dataset, candidates: Sequence[Parameters], beta: float, seed: int, advance: Advance
) -> list[Validation]:
    """In threads. After an error, each stops when it next reports progress."""
    stopping = threading.Event()

    def step(amount: float) -> None:
        if stopping.is_set():
            raise CancelledError
        advance(amount)

    with ThreadPoolExecutor(usable_cores()) as pool:
        try:
            return list(pool.map(lambda c: cross_validate(data, c, beta, seed, step), candidates))
        finally:
            stopping.set()  # or, after Ctrl-C, the pool would wait for every job to end
