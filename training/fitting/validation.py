"""Cross-validation, which chooses the number of trees and measures the result."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold

from lifebelt.model.reporter import Advance
from lifebelt.model.schema import Floats
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.boosting import Boosting, Parameters
from lifebelt.training.fitting.loss import WeightedLoss

Rows = NDArray[np.intp]

FOLDS = 5
ONE_FOLD_FROM = 100_000  # rows; a fifth of so many measures well enough, in a fifth of the time
MOST_TREES = 600
_PATIENCE = 2.0  # stop after this much learning rate, summed over trees, has gained nothing


@dataclass(frozen=True)
class HeldOut:
    """Log-odds for rows, each from a model that was not fitted on it."""

    rows: Rows
    log_odds: Floats


@dataclass(frozen=True)
class Validation:
    parameters: Parameters
    rounds: int  # where the held-out loss was least
    curve: list[float]  # the mean weighted loss after each tree
    held_out: HeldOut

    @property
    def loss(self) -> float:
        return self.curve[self.rounds - 1]


def folds(labels: Floats, seed: int) -> list[tuple[Rows, Rows]]:
    """Stratified (train, test) rows."""
    count = min(FOLDS, int(labels.sum()), int((1 - labels).sum()))
    splits = list(StratifiedKFold(count, shuffle=True, random_state=seed).split(labels, labels))
    return splits[:1] if len(labels) >= ONE_FOLD_FROM else splits


def describe_folds(labels: Floats) -> str:
    return (
        "one held-out fifth" if len(labels) >= ONE_FOLD_FROM else f"{FOLDS}-fold cross-validation"
    )


def cross_validate(
    data: Dataset,
    parameters: Parameters,
    beta: float,
    seed: int,
    threads: int = 1,
    advance: Advance | None = None,
) -> Validation:
    """Grows every fold's booster in step, and stops when their pooled loss no longer falls."""
    splits = folds(data.labels, seed)
    boosters = [
        Boosting(data.take(train), data.take(test), parameters, beta, seed, threads)
        for train, test in splits
    ]
    rows = np.concatenate([test for _, test in splits])
    loss = WeightedLoss(data.labels[rows], beta)
    patience = round(_PATIENCE / float(parameters["learning_rate"]))
    curve: list[float] = []
    best, best_raw = 0, np.empty(0)
    while len(curve) < min(MOST_TREES, best + patience):
        for booster in boosters:
            booster.grow()
        raw = np.concatenate([booster.held_out_raw() for booster in boosters])
        curve.append(float(loss.values(raw).mean()))
        if not best or curve[-1] < curve[best - 1]:
            best, best_raw = len(curve), raw
        if advance:
            advance(1)
    return Validation(parameters, best, curve, HeldOut(rows, best_raw - math.log(beta)))
