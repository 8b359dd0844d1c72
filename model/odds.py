"""Between log-odds and probabilities, and from costs to a threshold."""

from typing import TypeVar

import numpy as np

from lifebelt.model.values import Floats

_LEAST_PROBABILITY = 1e-15  # so that a probability of 0 or 1 has finite log-odds

_Values = TypeVar("_Values", float, Floats)


def sigmoid(log_odds: _Values) -> _Values:
    probability: _Values = 1.0 / (1.0 + np.exp(-log_odds))
    return probability


def finite_log_odds(probability: Floats) -> Floats:
    bounded = probability.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    log_odds: Floats = np.log(bounded) - np.log1p(-bounded)
    return log_odds


def weighted_score(probability: _Values, beta: float) -> _Values:
    weighted = beta * probability
    return weighted / (weighted + (1 - probability))


def cost_threshold(beta: float) -> float:
    """The probability from which a false alarm costs less, on average, than a missed positive."""
    return 1 / (1 + beta)
