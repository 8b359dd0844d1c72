"""One feature's counts now, beside training's: how far it has moved, and whether by chance."""

from dataclasses import dataclass

import numpy as np

from lifebelt.model.drift import statistics
from lifebelt.model.drift.distributions import UNSEEN, Distribution
from lifebelt.model.drift.statistics import Counts

_LEAST_EXPECTED_COUNT = 6  # of each bin, in the smaller sample
_LEAST_CATEGORY_SHARE = 0.02


@dataclass(frozen=True)
class Shift:
    psi: float
    p_value: float  # of the G-test
    any_test_p_value: float  # for a number: of that or the rank-sum test, Bonferroni-corrected
    psi_bias: float = 0.0


def measure_shift(training: Distribution, by_place: Counts, squares: Counts) -> Shift:
    """Both sum the rows' weights, scaled to their effective size: `squares` after squaring."""
    if not by_place.any():
        return Shift(0.0, 1.0, 1.0)
    now, then, sizes, psi_bias = training.two_samples(by_place)
    samples = [now, then, training.binned(squares), np.array(training.squares or then)]
    total = now.sum() + then.sum()
    least = _LEAST_EXPECTED_COUNT * total / min(now.sum(), then.sum())
    if training.bins:
        order = np.argsort(-sizes, kind="stable")
        least = max(least, _LEAST_CATEGORY_SHARE * total)
        pools = statistics.pool_adjacent(sizes[order], least)[np.argsort(order)]
        pooled = _pooled(now, pools), _pooled(then, pools)
        p_value = _g_test_p_value(samples, pools)
        return Shift(statistics.psi(*pooled), p_value, p_value, psi_bias)

    pools = statistics.pool_adjacent(sizes, least)
    p_value = _g_test_p_value(samples, pools)
    effects = statistics.design_effects(*samples)
    rank_sum = statistics.rank_sum_p_value(now[:UNSEEN], then[:UNSEEN], effects[:UNSEEN])
    # A number has few bins, so its PSI needs no pooling.
    return Shift(statistics.psi(now, then), p_value, 2 * min(p_value, rank_sum))


def _g_test_p_value(samples: list[Counts], pools: Counts) -> float:
    """Dividing both of a bin's counts keeps their ratio, and makes them weaker evidence."""
    now, then, *squares = (_pooled(each, pools) for each in samples)
    effects = statistics.design_effects(now, then, *squares)
    return statistics.g_test_p_value(now / effects, then / effects)


def _pooled(counts: Counts, pools: Counts) -> Counts:
    """The bins of unseen and missing values stay apart."""
    return np.append(np.bincount(pools, counts[:UNSEEN]), counts[UNSEEN:])
