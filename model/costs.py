"""Deciding by each record's own costs."""

from typing import Any

import numpy as np
from pydantic import Field

from lifebelt.model.kinds.number import NumberFeature
from lifebelt.model.values import Floats, Frozen


class CostRule(Frozen):
    """Missing a positive costs the record's amount, and a false alarm costs a fixed sum."""

    amount: NumberFeature
    """The field that gives the amount. It need not be one of the features."""
    false_alarm: float = Field(gt=0)
    """What a false alarm costs, in the amount's unit."""
    median: float
    """The amount of a record that gives none."""

    def miss_costs(self, amounts: Any) -> Floats:
        """What missing each record would cost. Missing a refund, which is negative, costs 0."""
        costs: Floats = np.where(np.isnan(amounts), self.median, amounts).clip(0)
        return costs

    def thresholds(self, amounts: Any) -> Floats:
        """The probability from which flagging each record costs less, on average, than not."""
        return self.false_alarm / (self.false_alarm + self.miss_costs(amounts))

    def break_even(self, probabilities: Floats) -> Floats:
        """The least amount at which a record with each probability is flagged."""
        with np.errstate(divide="ignore", over="ignore"):
            return self.false_alarm * (1 - probabilities) / probabilities
