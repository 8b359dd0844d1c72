"""The rule that turns a probability into a prediction."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.costs import CostRule
from lifebelt.model.odds import cost_threshold, sigmoid
from lifebelt.model.values import Floats


@dataclass(frozen=True)
class DecisionRule:
    threshold: float  # with a cost rule, that of the median amount
    cost: CostRule | None = None

    @classmethod
    def of(cls, beta: float, threshold: float | None, cost: CostRule | None) -> "DecisionRule":
        """A model's own rule: by its costs, or else its chosen threshold, or else its beta."""
        if cost:
            return cls(float(cost.thresholds(cost.median)), cost)
        return cls(cost_threshold(beta) if threshold is None else threshold)

    def overruled_by(self, threshold: float | None) -> "DecisionRule":
        """A caller's threshold replaces the whole rule, costs included."""
        return self if threshold is None else DecisionRule(threshold)

    def thresholds(self, amounts: Floats | None) -> float | Floats:
        """One for all records or, with a cost rule, one for each amount."""
        return self.cost.thresholds(amounts) if self.cost else self.threshold

    def flags(self, log_odds: Floats, amounts: Floats | None) -> NDArray[np.bool_]:
        return sigmoid(log_odds) >= self.thresholds(amounts)
