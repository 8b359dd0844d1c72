"""Chooses which recipes to keep, and how to add up their log-odds, from their held-out scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lifebelt.model.odds import sigmoid
from lifebelt.model.values import Floats
from lifebelt.training.dataset import Dataset, Rows
from lifebelt.training.fitting.boosting import Parameters
from lifebelt.training.fitting.folds import folds
from lifebelt.training.fitting.validation import Validation

PLACES = ("first", "second", "third")  # a mixture has at most one part for each

# More trees are slower to score, so another recipe must cut the loss by this share for each.
_PENALTY_PER_TREE = 0.001 / 200
# L2 penalties, which hold a small table's weights near equal, and its shift near zero.
_WEIGHT_L2, _SHIFT_L2 = 40.0, 0.1
_NEWTON_STEPS = 10


@dataclass(frozen=True)
class Mixture:
    """A model whose log-odds are `shift` plus the weighted sum of its parts' log-odds."""

    parts: Sequence[Validation]
    weights: Sequence[float]
    shift: float
    rows: Rows  # those that were held out, fold after fold
    log_odds: Floats  # for each of them

    @property
    def parameters(self) -> Parameters:
        """The first part's by their own names, and the others' after "second." and "third."."""
        if list(self.weights) == [1]:
            return self.parts[0].parameters
        return {
            name if place == PLACES[0] else f"{place}.{name}": value
            for place, part, weight in zip(PLACES, self.parts, self.weights, strict=False)
            for name, value in {**part.parameters, "weight": round(weight, 4)}.items()
        }


def best_alone(validations: Sequence[Validation]) -> Mixture:
    best = min(validations, key=lambda each: each.loss)
    return Mixture([best], [1.0], 0.0, best.rows, best.log_odds)


def mix(data: Dataset, validations: Sequence[Validation], seed: int) -> Mixture:
    """Stacking by forward selection: starts from the best, and adds parts while the loss falls."""
    best = min(validations, key=lambda each: each.loss)
    held_out = data.take(best.rows)
    row_weights = held_out.unit_weights_or_ones()
    # Later periods, or one fold's groups, may have another base rate, so they cannot recalibrate.
    is_representative = data.times is None and (data.groups is None or len(held_out) == len(data))

    def coefficients(scores: Floats, rows: Rows | slice) -> Floats:
        """The parts' weights and then the shift, from some of the held-out rows."""
        # A single candidate may hold the user's own parameters, so its trees are not rescaled.
        penalty = _WEIGHT_L2 if len(validations) > 1 else np.inf
        found = _fit_logistic(scores[:, rows], held_out.labels[rows], row_weights[rows], penalty)
        if (found[:-1] <= 0).any():  # a negative weight would reverse a monotone constraint
            return np.append(np.eye(len(found) - 1)[0], 0)
        return found if is_representative else np.append(found[:-1] / found[:-1].sum(), 0)

    def penalised_loss(parts: Sequence[Validation]) -> float:
        scores = _scores(parts)
        log_odds = np.einsum("i,ij", coefficients(scores, slice(None)), scores)
        losses = np.logaddexp(0, log_odds) - held_out.labels * log_odds
        penalty = _PENALTY_PER_TREE * sum(part.rounds for part in parts)
        return float(np.average(losses, weights=row_weights)) * (1 + penalty)

    parts = [best]
    for _ in PLACES[1:]:
        unused = [each for each in validations if all(each is not part for part in parts)]
        parts = min([parts, *([*parts, each] for each in unused)], key=penalised_loss)
    scores = _scores(parts)
    final = coefficients(scores, slice(None))

    # Cross-fit the coefficients: each fold uses those of the other folds, if there are any.
    sizes = [len(rows) for _, rows in folds(data, seed)]
    fold_of_row = np.repeat(np.arange(len(sizes)), sizes)
    log_odds = []
    for fold in range(len(sizes)):
        others = np.flatnonzero(fold_of_row != fold)
        found = coefficients(scores, others) if len(others) else final
        log_odds.append(np.einsum("i,ij", found, scores[:, fold_of_row == fold]))
    *weights, shift = final.tolist()
    return Mixture(parts, weights, shift, best.rows, np.concatenate(log_odds))


def _scores(parts: Sequence[Validation]) -> Floats:
    """(parts + 1, rows): each part's log-odds, and then ones for the shift to multiply."""
    return np.array([*(part.log_odds for part in parts), np.ones(len(parts[0].rows))])


def _fit_logistic(scores: Floats, labels: Floats, weights: Floats, penalty: float) -> Floats:
    """Logistic regression on `scores`, with an L2 penalty centred on equal weights."""
    count = len(scores) - 1
    prior = np.append(np.full(count, 1 / count), 0)
    free = slice(count if penalty == np.inf else 0, None)
    l2 = np.append(np.full(count, penalty), _SHIFT_L2)[free]
    found, inputs = prior.copy(), scores[free]
    for _ in range(_NEWTON_STEPS):
        # einsum, because the last digits of a matrix product depend on the number of cores.
        p = sigmoid(np.einsum("i,ij", found, scores))
        gradient = np.einsum("ij,j", inputs, weights * (p - labels)) + l2 * (found - prior)[free]
        hessian = np.einsum("ij,kj", inputs * (weights * p * (1 - p)), inputs) + np.diag(l2)
        step = np.linalg.solve(hessian, gradient)
        found[free] -= step / max(1, np.abs(step).max())  # a long step may overshoot
    return found
