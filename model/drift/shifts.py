"""One feature's counts now, beside training's: how far it has moved, and whether by chance."""

from dataclasses import dataclass

import numpy as np

from lifebelt.model.drift import statistics
from lifebelt.model.drift.distributions import MISSING, UNSEEN, Distribution
from lifebelt.model.drift.statistics import Counts

# Bins are joined until the smaller sample would expect this many rows in each.
_FEWEST_EXPECTED = 6
_LEAST_CATEGORY_SHARE = 0.02
# In format 2, a bin is of rare categories if it has fewer rows than this for each.
_RARE_ROWS, _MANY_RARE = 30, 10


@dataclass(frozen=True)
class Shift:
    psi: float
    chance: float  # of so large a difference, if nothing had moved
    chance_of_trend: float  # the same for a move up or down. 1 for a category
    bias: float  # the PSI that the bins themselves may cause


def measure_shift(training: Distribution, by_place: Counts) -> Shift:
    now, then = training.binned(by_place).astype(float), np.array(training.counts, float)
    if not now.any():
        return Shift(0.0, 1.0, 1.0, 0.0)
    total = now.sum() + then.sum()
    least = _FEWEST_EXPECTED * total / min(now.sum(), then.sum())
    # Which bins are joined depends only on both samples' sum. Choosing by either sample alone
    # would turn its chance highs and lows into a difference.
    sizes = (now + then)[:UNSEEN]
    trend, bias = 1.0, 0.0
    if training.bins:
        if training.expects_unseen:
            sizes += then[:UNSEEN] == 0  # the row of a category that training saw once
        elif len(training.bins) > len(sizes):
            # Format 2 joined categories by their rank in training, which has just that effect.
            bias = 2 * len(training.bins) / then.sum()
            now, then = (_rare_as_unseen(training, each) for each in (now, then))
        order = np.argsort(-sizes, kind="stable")
        least = max(least, _LEAST_CATEGORY_SHARE * total)
        joined = statistics.runs(sizes[order], least)[np.argsort(order)]
    else:
        trend = statistics.chance_of_trend(now[:UNSEEN], then[:UNSEEN])
        joined = statistics.runs(sizes, least)
    tested = [np.append(np.bincount(joined, each[:UNSEEN]), each[UNSEEN:]) for each in (now, then)]
    # A number has few bins, so its PSI can use them all.
    psi = statistics.psi(*(tested if training.bins else (now, then)))
    return Shift(psi, statistics.chance_of_difference(*tested), trend, bias)


def _rare_as_unseen(training: Distribution, counts: Counts) -> Counts:
    """Format 2 does not say how many unseen values to expect, so they join the rare ones."""
    categories = np.bincount(training.bins)
    is_rare = np.array(training.counts[:UNSEEN]) < _RARE_ROWS * categories
    if categories[is_rare].sum() < _MANY_RARE:
        return counts
    pooled = counts[UNSEEN] + counts[:UNSEEN][is_rare].sum()
    return np.append(np.where(is_rare, 0, counts[:UNSEEN]), [pooled, counts[MISSING]])
