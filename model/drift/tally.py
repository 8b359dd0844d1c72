"""Counts records into training's bins, and says which features have drifted."""

import math
import time
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.drift.distributions import Distribution, Distributions, watched_inputs
from lifebelt.model.drift.words import describe_shift
from lifebelt.model.errors import LifebeltError
from lifebelt.model.predictor import Predictor
from lifebelt.model.values import Floats, Frozen
from lifebelt.model.wording import listing

LARGE_PSI = 0.2
FEWEST_ROWS = 100
_FALSE_ALARMS = 0.01  # the chance that any feature's shift passes the test, when none has moved
_LEAST_SHARE = 1e-4  # stands in for an empty bin, whose logarithm would be infinite


class FeatureDrift(Frozen):
    """How far one feature has moved."""

    psi: float
    """The population stability index: 0 for no change, and large from 0.2."""
    missing_rate: float
    """The share of records without it, before any fill-in."""
    training_missing_rate: float
    """The same in training."""
    text: str | None
    """What moved, if it has drifted."""


class ProbabilityDrift(Frozen):
    """How far the model's answers have moved."""

    psi: float
    """The population stability index of the probability."""
    mean: float | None
    """The mean probability. Null with no records."""
    training_mean: float
    """The same in training, out of fold."""


class Drift(Frozen):
    """Records, set against the training rows."""

    summary: str
    """The result in a sentence, which says if there are too few records to tell."""
    rows: int
    """How many records were counted."""
    drifted: list[str]
    """The features whose shift is both large and beyond chance, the worst first."""
    features: dict[str, FeatureDrift]
    """Every feature, the worst first."""
    probability: ProbabilityDrift
    """The answers."""


def distributions_of(predictor: Predictor) -> Distributions:
    if predictor.file.distributions is None:
        raise LifebeltError(
            f"Model {predictor.id} is of an older format, which does not keep training's "
            "distributions. To measure drift, train it again."
        )
    return predictor.file.distributions


class Tally:
    def __init__(self, predictor: Predictor) -> None:
        self.training = distributions_of(predictor)
        self.watched = watched_inputs(predictor.schema)
        self.counts = {name: _zeros(each) for name, each in self.training.features.items()}
        self.probability_counts = _zeros(self.training.probability)
        self.rows = 0
        self._probability_sum = 0.0

    def add(self, unfilled: Floats, probability: Floats) -> None:
        """`unfilled` is a matrix in which whatever was filled in is missing again."""
        for name, (place, _) in self.watched.items():
            self.counts[name] += self.training.features[name].count(unfilled[:, place])
        self.probability_counts += self.training.probability.count(probability)
        self.rows += len(probability)
        self._probability_sum += float(probability.sum())

    def drift(self) -> Drift:
        features = {}
        for name in self.watched:
            features[name] = self._feature(name)
            # Give up the GIL, or a wide model's drift would hold up the server's event loop.
            time.sleep(0)
        features = dict(sorted(features.items(), key=lambda pair: -pair[1].psi))
        drifted = [name for name, feature in features.items() if feature.text]
        if self.rows < FEWEST_ROWS:
            summary = (
                f"{self.rows:,} rows are too few to tell drift from chance: it takes {FEWEST_ROWS}."
            )
        elif drifted:
            summary = f"In {self.rows:,} rows, these have drifted: {listing(drifted)}."
        else:
            summary = f"In {self.rows:,} rows, no feature has drifted."
        probability = ProbabilityDrift(
            psi=_psi(self.probability_counts, np.array(self.training.probability.counts)),
            mean=self._probability_sum / self.rows if self.rows else None,
            training_mean=self.training.mean_probability,
        )
        return Drift(
            summary=summary,
            rows=self.rows,
            drifted=drifted,
            features=features,
            probability=probability,
        )

    def _feature(self, name: str) -> FeatureDrift:
        distribution = self.training.features[name]
        now, then = self.counts[name], np.array(distribution.counts)
        psi = _psi(now, then)
        text = None
        is_large = self.rows >= FEWEST_ROWS and psi >= LARGE_PSI
        if is_large and _is_beyond_chance(now, then, _FALSE_ALARMS / len(self.watched)):
            text = describe_shift(
                self.watched[name][1], distribution, now / now.sum(), then / then.sum()
            )
        return FeatureDrift(
            psi=psi,
            missing_rate=now[-1] / max(self.rows, 1),
            training_missing_rate=then[-1] / then.sum(),
            text=text,
        )


def _zeros(distribution: Distribution) -> NDArray[np.intp]:
    return np.zeros(len(distribution.counts), np.intp)


def _psi(now: NDArray[Any], then: NDArray[Any]) -> float:
    if not now.any():
        return 0.0
    actual, expected = (np.maximum(each / each.sum(), _LEAST_SHARE) for each in (now, then))
    return float(((actual - expected) * np.log(actual / expected)).sum())


def _is_beyond_chance(now: NDArray[Any], then: NDArray[Any], level: float) -> bool:
    """A G-test of whether the two samples come from one distribution."""
    counts = np.array([now, then])[:, (now + then) > 0]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    seen = counts > 0
    statistic = 2 * (counts[seen] * np.log(counts[seen] / expected[seen])).sum()
    # Wilson and Hilferty's approximation of chi-squared, which saves a server loading SciPy.
    freedom = max(1, counts.shape[1] - 1)
    variance = 2 / (9 * freedom)
    root = 1 - variance + NormalDist().inv_cdf(1 - level) * math.sqrt(variance)
    return bool(statistic > freedom * root**3)
