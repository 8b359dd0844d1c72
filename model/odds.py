"""From log-odds to a probability, and from costs to a threshold."""

import numpy as np

from lifebelt.model.values import Floats


def sigmoid(log_odds: Floats) -> Floats:
    probability: Floats = np.reciprocal(1.0 + np.exp(-log_odds))
    return probability


def cost_threshold(beta: float) -> float:
    """The probability from which a false alarm costs less, on average, than a missed positive."""
    return 1 / (1 + beta)
