"""Brings a stored model file up to the current format, in memory. Its id and answers stay.

Format 1 needs no step of its own: the keys that it lacks have defaults.
"""

import numpy as np

from lifebelt.model.drift.distributions import (
    MISSING,
    UNSEEN,
    Distribution,
    Distributions,
    TwoSamples,
)
from lifebelt.model.drift.statistics import Counts
from lifebelt.model.file import ModelFile
from lifebelt.model.metrics import Metrics

# A bin is of rare categories if it has fewer rows than this for each.
_RARE_ROWS = 30
_FEWEST_RARE = 10  # categories, for them to be pooled with the unseen ones


def migrate(file: ModelFile) -> ModelFile:
    return _from_format_2(file) if file.format <= 2 else file


def _from_format_2(file: ModelFile) -> ModelFile:
    distributions = file.distributions and _distributions(file.distributions, file.metrics)
    return file.model_copy(
        update={"exact_float32": _was_trained_on_float32(file), "distributions": distributions}
    )


def _was_trained_on_float32(file: ModelFile) -> bool:
    """Until format 3, training read a DataFrame's float32 exactly. The stored numbers show it."""
    histograms = file.distributions.features if file.distributions else {}
    for feature in file.record_schema.features:
        seen, histogram = feature.usual(), histograms.get(feature.name)
        if seen and _were_float32([seen.low, seen.high, *(histogram.edges if histogram else ())]):
            return True
    return False


def _were_float32(numbers: list[float]) -> bool:
    """Whether each is exactly a float32, and some have digits that only its rounding explains."""
    with np.errstate(over="ignore"):
        narrow = np.array(numbers, np.float32)
    pairs = zip(numbers, narrow, strict=True)
    return narrow.tolist() == numbers and any(n % 1 and n != float(str(f)) for n, f in pairs)


def _distributions(stored: Distributions, metrics: Metrics | None) -> Distributions:
    features = {
        name: _Format2Categories(**dict(each)) if each.bins else each
        for name, each in stored.features.items()
    }
    flag_rate = metrics and (metrics.confusion.tp + metrics.confusion.fp) / metrics.rows
    caveat = (
        "This model file is of an older format, which cannot show a wrong join, or a change in "
        "a column that is mostly one value. To check for those, train it again."
    )
    return stored.model_copy(
        update={"features": features, "flag_rate": flag_rate, "caveat": caveat}
    )


class _Format2Categories(Distribution):
    """Format 2 pooled categories by their rank in training, and expected no unseen value.

    Each category's own count is lost, so these bins cannot be turned into today's.
    """

    def two_samples(self, by_place: Counts) -> TwoSamples:
        now, then = self.binned(by_place).astype(float), np.array(self.counts, float)
        sizes = (now + then)[:UNSEEN]
        if len(self.bins) <= len(sizes):  # none were pooled
            return TwoSamples(now, then, sizes)
        # Pooling by one sample's ranks turns its noise into a difference, which inflates the PSI.
        psi_bias = 2 * len(self.bins) / then.sum()
        return TwoSamples(self._rare_as_unseen(now), self._rare_as_unseen(then), sizes, psi_bias)

    def _rare_as_unseen(self, counts: Counts) -> Counts:
        categories = np.bincount(self.bins)
        is_rare = np.array(self.counts[:UNSEEN]) < _RARE_ROWS * categories
        if categories[is_rare].sum() < _FEWEST_RARE:
            return counts
        pooled = counts[UNSEEN] + counts[:UNSEEN][is_rare].sum()
        return np.append(np.where(is_rare, 0, counts[:UNSEEN]), [pooled, counts[MISSING]])
