"""Sizes of shifts, and tests of chance, on counts. A server needs no SciPy for them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.values import Floats

Counts = NDArray[Any]

_LEAST_SHARE = 1e-4  # stands in for an empty bin, whose logarithm would be infinite
_RAKING_ROUNDS = 30  # of iterative proportional fitting


def psi(now: Counts, then: Counts) -> float:
    """The population stability index."""
    if not now.any():
        return 0.0
    return float(psi_terms(now / now.sum(), then / then.sum()).sum())


def psi_terms(now: Floats, then: Floats) -> Floats:
    """What each bin adds to the index, from its two shares."""
    actual, expected = np.maximum(now, _LEAST_SHARE), np.maximum(then, _LEAST_SHARE)
    terms: Floats = (actual - expected) * np.log(actual / expected)
    return terms


def pool_adjacent(sizes: Counts, least: float) -> NDArray[np.intp]:
    """Each bin's pool. Adjacent bins are pooled until they hold `least` rows together."""
    pools, pool, held = [], 0, 0.0
    for size in sizes.tolist():
        if held >= least and size:
            pool, held = pool + 1, 0.0
        pools.append(pool)
        held += size
    # A last pool under half full joins the one before it.
    return np.minimum(pools, pool if held >= least / 2 else max(pool - 1, 0))


def g_test_p_value(now: Counts, then: Counts) -> float:
    """Tests that the two samples come from one distribution."""
    counts = np.array([now, then])[:, (now + then) > 0]
    freedom = counts.shape[1] - 1
    if not freedom:
        return 1.0
    statistic = 2 * counts.sum() * _plug_in_information(counts)
    # Wilson and Hilferty's approximation of chi-squared.
    variance = 2 / (9 * freedom)
    return normal_tail(((statistic / freedom) ** (1 / 3) - 1 + variance) / math.sqrt(variance))


def design_effects(now: Counts, then: Counts, now_squares: Counts, then_squares: Counts) -> Floats:
    """By bin: how much unequal weights widen the variance of the two samples' gap (Rao and Scott).

    Each sample's weights sum to its effective size, which allows for them on average. No bin
    goes below that, since one that happens to lack its heavy rows would look too precise.
    """
    ours = np.maximum(now_squares / np.where(now > 0, now, 1), 1)
    theirs = np.maximum(then_squares / np.where(then > 0, then, 1), 1)
    effects: Floats = np.average([ours, theirs], axis=0, weights=[then.sum(), now.sum()])
    return effects


def rank_sum_p_value(now: Counts, then: Counts, effects: Floats) -> float:
    """Wilcoxon's test on ordered bins, which sees a small move of all values."""
    both = now + then
    if not now.any() or not then.any() or np.count_nonzero(both) < 2:
        return 1.0
    ranks = both.cumsum() - both / 2
    gap = np.average(ranks, weights=now) - np.average(ranks, weights=then)
    spread = np.average(effects * (ranks - both.sum() / 2) ** 2, weights=both)
    variance = spread * (1 / now.sum() + 1 / then.sum())
    return 2 * normal_tail(abs(gap) / math.sqrt(variance))


def mutual_information(counts: Counts) -> float:
    """Of a contingency table, in nats, with Miller and Madow's correction of bias."""
    return _plug_in_information(counts) - _degrees_of_freedom(counts) / (2 * float(counts.sum()))


def association_loss(now: Counts, then: Counts) -> tuple[float, float]:
    """The share of two features' association that is lost, and its standard error.

    The association is the mean over rows of training's pointwise mutual information (PMI).
    Training's table is first raked to today's margins, so that a move of either feature alone
    does not count.
    """
    kept = np.ix_(now.any(axis=1), now.any(axis=0))
    rows, then_rows = now.sum(), then[kept].sum()
    now, expected = now[kept] / rows, then[kept] + 0.5
    for _ in range(_RAKING_ROUNDS):
        expected *= (now.sum(axis=1) / expected.sum(axis=1))[:, None]
        expected *= now.sum(axis=0) / expected.sum(axis=0)
    pmi = np.log(expected / np.outer(expected.sum(axis=1), expected.sum(axis=0)))
    # The PMI was estimated from training's rows, so its mean there is biased upwards.
    strength = float((pmi * expected).sum()) - _degrees_of_freedom(now) / max(then_rows, 1)
    if strength <= 0:
        return 0.0, 0.0
    lost = strength - float((pmi * now).sum())
    variance = max(_variance(pmi, now), _variance(pmi, expected)) * (1 / rows + 1 / then_rows)
    return lost / strength, math.sqrt(variance) / strength


def _plug_in_information(counts: Counts) -> float:
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    seen = counts > 0
    return max(
        0.0, float((counts[seen] * np.log(counts[seen] / expected[seen])).sum() / counts.sum())
    )


def _degrees_of_freedom(counts: Counts) -> int:
    return int((counts.any(axis=0).sum() - 1) * (counts.any(axis=1).sum() - 1))


def _variance(values: Floats, weights: Counts) -> float:
    return float(np.average((values - np.average(values, weights=weights)) ** 2, weights=weights))


def normal_tail(z: float) -> float:
    """The chance that a standard normal value exceeds `z`."""
    return math.erfc(z / math.sqrt(2)) / 2
