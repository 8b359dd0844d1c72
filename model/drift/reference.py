"""What a model file keeps of its training rows, so that drift can be measured against them."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.drift.distributions import Distribution, Distributions, Pair, watched_inputs
from lifebelt.model.drift.statistics import mutual_information, pool_adjacent
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats

MOST_PAIRED = 100  # features, since the search compares every two
_ROWS_SEARCHED = 20_000
_GROUP_SHARE = 0.12  # in a pair, a feature's bins are joined into groups with this share of rows
_LEAST_INFORMATION = 0.01  # in nats; a weaker relation is not worth watching


def reference_of(
    schema: Schema,
    unfilled: Floats,
    weights: Floats | None,
    probability: Floats | None,
    probability_weights: Floats | None,
    flagged: NDArray[np.bool_] | None,
) -> Distributions:
    """`unfilled` is the matrix with NaN for whatever was filled in.

    The last three arguments are of the rows that were measured, which may be fewer.
    """
    weights = _scale_to_effective_rows(weights)
    watched = watched_inputs(schema)
    features = {
        name: Distribution.of_input(each, unfilled[:, place], weights)
        for name, (place, each) in watched.items()
    }
    paired = list(watched)[:MOST_PAIRED]
    pairs = _pairs(
        {name: (features[name], unfilled[:, watched[name][0]]) for name in paired}, weights
    )
    if probability is None or flagged is None:
        return Distributions(
            features=features, probability=None, mean_probability=None, pairs=pairs
        )
    effective_weights = _scale_to_effective_rows(probability_weights)
    return Distributions(
        features=features,
        probability=Distribution.of_numbers(probability, effective_weights),
        mean_probability=float(np.average(probability, weights=probability_weights)),
        flag_rate=float(np.average(flagged, weights=probability_weights)),
        pairs=pairs,
    )


def _scale_to_effective_rows(weights: Floats | None) -> Floats | None:
    """Scaled to sum to Kish's effective sample size, so that the tests keep their level."""
    return None if weights is None else weights * (weights.sum() / (weights**2).sum())


def _pairs(
    columns: dict[str, tuple[Distribution, Floats]], weights: Floats | None
) -> tuple[Pair, ...]:
    """Each feature with the one that shares the most mutual information with it."""
    groups = {name: _groups(distribution) for name, (distribution, _) in columns.items()}
    by_row = {
        name: groups[name].astype(np.uint8)[distribution.places(codes)]
        for name, (distribution, codes) in columns.items()
    }

    def counts(one: str, other: str, step: int = 1) -> Floats:
        height, width = groups[one].max() + 1, groups[other].max() + 1
        cells = by_row[one][::step] * width + by_row[other][::step]
        sampled = None if weights is None else weights[::step]
        return np.bincount(cells, sampled, height * width).reshape(height, width).astype(float)

    step = 1 + len(next(iter(by_row.values()))) // _ROWS_SEARCHED
    best: dict[str, tuple[float, tuple[str, str]]] = {}
    for pair in combinations(sorted(columns), 2):
        information = mutual_information(counts(*pair, step))
        for name in pair:
            if information > best.get(name, (_LEAST_INFORMATION,))[0]:
                best[name] = (information, pair)
    return tuple(
        Pair(
            features=(one, other),
            groups=(tuple(groups[one].tolist()), tuple(groups[other].tolist())),
            counts=tuple(map(tuple, counts(one, other).round(6).tolist())),
        )
        for one, other in sorted({pair for _, pair in best.values()})
    )


def _groups(distribution: Distribution) -> NDArray[np.intp]:
    """A group for each place: neighbouring numbers, or categories by their frequency."""
    counts = np.array(distribution.counts[:-2])
    if distribution.bins:
        order = np.argsort(-counts, kind="stable")
        # A tail of small categories becomes one group with the unseen ones.
        is_small = counts[order] < _GROUP_SHARE / 6 * counts.sum()
        groups = np.minimum(np.argsort(order), min(int((~is_small).sum()), int(1 / _GROUP_SHARE)))
    else:
        # A dominant value must not set the scale, or all other values would share one group.
        groups = pool_adjacent(
            counts, _GROUP_SHARE * 2 * min(counts.sum() - counts.max(), counts.sum() * 0.7)
        )
    return np.append(groups, [groups.max(), groups.max() + 1])
