"""The cost-weighted log-loss, in which a missed positive costs `beta` false alarms.

`raw` is LightGBM's raw score. It is not the log-odds of the outcome: that is `raw - ln(beta)`.
"""

import math

import numpy as np

from lifebelt.model.odds import sigmoid
from lifebelt.model.values import Floats
from lifebelt.training.options import LEAST_BETA, MOST_BETA


def weight_scale(rate: float, weighted_rate: float) -> float:
    """A factor for weights with a mean of 1, so that the Hessians sum to no less than unweighted.

    Weights that make an outcome rare shrink the Hessians, and the penalties would then swamp them.
    """
    return max(1.0, round(rate * (1 - rate) / (weighted_rate * (1 - weighted_rate)), 6))


class WeightedLoss:
    """The loss on one set of labels, (rows,) of 1 and 0. `row_weights` multiply beta."""

    def __init__(self, labels: Floats, beta: float, row_weights: Floats | None = None) -> None:
        # LightGBM would train on any of these mistakes without complaint.
        if not LEAST_BETA <= beta <= MOST_BETA:
            raise ValueError(f"beta must be from {LEAST_BETA} to {MOST_BETA}; got {beta}")
        if not np.isin(labels, (0, 1)).all():
            raise ValueError("labels must be 0 or 1")
        scale = 1.0 if row_weights is None else row_weights
        self._weights = ((beta - 1) * labels + 1) * scale
        self._weighted_labels = beta * labels * scale
        self._negatives = float(((1 - labels) * scale).sum())

    def start(self) -> float:
        """The constant raw score with the least loss."""
        return math.log(self._weighted_labels.sum() / self._negatives)

    def values(self, raw: Floats) -> Floats:
        """Each row's loss."""
        losses: Floats = self._weights * np.logaddexp(0, raw) - self._weighted_labels * raw
        return losses

    def derivatives(self, raw: Floats) -> tuple[Floats, Floats]:
        """Each row's gradient and Hessian."""
        score = sigmoid(raw)
        weighted = self._weights * score
        return weighted - self._weighted_labels, weighted * (1 - score)
