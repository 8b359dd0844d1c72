"""Logistic regression as one term for each input, so that a tree can copy each term.

Boosting follows a straight line only in noisy steps, and so loses on a table whose effects are
all linear. A tree that copies a fitted line has no noise to follow.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.values import Floats
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.loss import WeightedLoss

_EPOCHS = 12
_L2 = 3.0
_OUTLIERS = 0.002  # the share of rows that is winsorised at each end


def linear_terms(data: Dataset, columns: Floats, loss: WeightedLoss) -> Iterator[Floats]:
    """Each input's term for every row, largest first. They sum to the raw score less its start."""
    inputs, designs = data.schema.inputs(), []
    for column, (index, place) in enumerate(data.schema.owners()):
        if inputs[index].encoding == "rate":  # a tree can copy only what it is given
            designs.append(_design(columns[:, column], is_listed=False))
        elif place == 0:
            designs.append(_design(data.matrix[:, index], bool(inputs[index].categories)))
    coefficients = [np.zeros(slot.max() + 1) for slot, _ in designs]
    raw = np.full(len(data), loss.start())
    for _ in range(_EPOCHS):
        for (slot, x), fitted in zip(designs, coefficients, strict=True):
            # Coordinate descent by Newton steps, clipped since rare positives make them overshoot.
            gradient, hessian = loss.derivatives(raw)
            slope = np.bincount(slot, gradient * x, len(fitted)) + _L2 * fitted
            step = (-slope / (np.bincount(slot, hessian * x * x, len(fitted)) + _L2)).clip(-1, 1)
            fitted += step
            raw += step[slot] * x
            raw -= np.clip((gradient + hessian * step[slot] * x).sum() / hessian.sum(), -1, 1)

    def term(index: int) -> Floats:
        slot, x = designs[index]
        values: Floats = coefficients[index][slot] * x
        return values - float(values.mean())

    sizes = np.array([term(index).var() for index in range(len(designs))])
    # The terms share the intercept by size, so that the first few are a fair model on their own.
    shares = sizes / (sizes.sum() or 1)
    intercept = raw.mean() - loss.start()
    for index in np.argsort(-sizes, kind="stable"):
        yield term(index) + shares[index] * intercept


def _design(codes: Floats, is_listed: bool) -> tuple[NDArray[np.intp], Floats]:
    """For each row: which of the input's coefficients applies, and what it is multiplied by.

    Coefficient 0 is for a missing value. A number has one more, and a category one for each value.
    """
    is_known = ~np.isnan(codes)
    x = np.ones(len(codes))
    if is_listed:
        return np.where(is_known, codes + 1, 0).astype(np.intp), x
    if is_known.any():
        known = codes[is_known]
        known = known.clip(*np.quantile(known, [_OUTLIERS, 1 - _OUTLIERS], method="nearest"))
        known /= np.abs(known).max() or 1  # so that a square does not overflow
        x[is_known] = (known - known.mean()) / (known.std() if np.ptp(known) else np.inf)
    return is_known.astype(np.intp), x
