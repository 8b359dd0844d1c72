"""Checks on scored rows that training, import and evaluation share."""

import math

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.metrics import Metrics
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt
from lifebelt.training.dataset import Dataset
from lifebelt.training.measuring.metrics import Interval
from lifebelt.training.measuring.verdict import Problem

_FEWEST_OF_EACH = 10  # rows of each outcome
_LEAST_RATE_GAP = 0.1  # as a share of the rarer outcome's rate
_LEAST_RECALL = 0.1


def too_few_rows(labels: Floats, auc_interval: Interval | None) -> Problem | None:
    positives = int(labels.sum())
    if (rarer := min(positives, len(labels) - positives)) < _FEWEST_OF_EACH:
        text = f"The rarer outcome is in {rarer} of them. Collect at least {_FEWEST_OF_EACH}."
        return Problem("rows", text)
    if not auc_interval:
        return Problem("groups", "They all belong to one group. Collect rows from more groups.")
    return None


def ranks_by_chance(metrics: Metrics, auc_interval: Interval | None) -> Problem | None:
    if auc_interval and auc_interval[0] > 0.5:
        return None
    return Problem(
        "chance",
        f"These rows do not show that it ranks records better than chance: its AUC is "
        f"{metrics.auc:.2f}, and chance gives about 0.5. Do not rely on it yet.",
    )


def loses_money(metrics: Metrics) -> Problem | None:
    if metrics.cost and metrics.cost.total > metrics.cost.flagging_none:
        return Problem("cost", "Acting on its flags costs more than flagging nothing.")
    return None


def catches_almost_nothing(metrics: Metrics, positive: str, advice: str) -> Problem | None:
    caught, positives = metrics.confusion.tp, metrics.confusion.tp + metrics.confusion.fn
    # With a cost for each record, catching only the few dearest positives may be right.
    if metrics.cost or caught >= _LEAST_RECALL * positives:
        return None
    return Problem(
        "recall",
        f"The threshold catches almost nothing: {caught:,.0f} of the {positives:,.0f} rows "
        f"that are {excerpt(positive)}. Accuracy and weighted F1 hide that. {advice}",
    )


def is_miscalibrated(rows: Dataset, probability: Floats, standard_errors: float) -> bool:
    """Whether the mean probability misses the observed rate by much, and beyond chance."""
    expected, observed = np.average([probability, rows.labels], 1, rows.weights)
    is_large = abs(expected - observed) > _LEAST_RATE_GAP * min(observed, 1 - observed)
    z = calibration_z_score(rows.labels, probability, rows.unit_weights(), rows.groups)
    return bool(is_large and abs(z) > standard_errors)


def calibration_z_score(
    labels: Floats,
    probability: Floats,
    weights: Floats | None = None,
    groups: NDArray[np.intp] | None = None,
) -> float:
    """Calibration-in-the-large: observed less expected positives, in standard errors."""
    weights = np.ones(len(labels)) if weights is None else weights
    residuals = weights * (labels - probability)
    by_group = residuals if groups is None else np.bincount(groups, residuals)
    # The cluster-robust variance or the binomial one. With few positives, either may be too small.
    variance = max((by_group**2).sum(), (weights**2 * probability * (1 - probability)).sum())
    return float(residuals.sum() / math.sqrt(variance)) if variance else 0.0
