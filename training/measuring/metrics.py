"""How well log-odds match labels, and how sure those figures are."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from lifebelt.model.metrics import HEADLINE, Confusion, Gain, Metrics
from lifebelt.model.odds import sigmoid
from lifebelt.model.values import Floats

_GAINS_FLAG_RATES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
RESAMPLES = 1000
_FEWEST_RESAMPLES, _RESAMPLED_ROWS = 200, 20_000_000  # a large file gets fewer resamples

Interval = list[float]  # low, high
Flags = NDArray[np.bool_]  # by row


@dataclass(frozen=True)
class ClassMetrics:
    precision: float
    recall: float
    f1: float
    rows: int


class Scores:
    """Labels and their log-odds, sorted once so that each bootstrap resample is quick."""

    def __init__(
        self, labels: Floats, log_odds: Floats, decision: float | Flags, seed: int = 0
    ) -> None:
        """`decision` is a threshold, or else says which rows are flagged."""
        self._labels, self._seed = labels, seed
        self._probability = sigmoid(log_odds)
        is_given = isinstance(decision, np.ndarray)
        self.flagged = np.asarray(decision if is_given else self._probability >= decision)
        # Each row's cell of the confusion matrix: 0 for tn, 1 for fp, 2 for fn and 3 for tp.
        self._cell = (2 * labels + self.flagged).astype(np.intp)
        self._loss = np.logaddexp(0, log_odds) - labels * log_odds
        self._squared_error = (self._probability - labels) ** 2
        self._rank = np.unique(log_odds, return_inverse=True)[1]

    def metrics(self, counts: NDArray[Any] | None = None) -> Metrics:
        """`counts` says how often a resample drew each row. A resample's gains are left out."""
        is_resample = counts is not None
        counts = np.ones(len(self._labels)) if counts is None else counts
        # How many rows of each outcome have each distinct score, from the highest score down.
        positives = np.bincount(self._rank, counts * self._labels)[::-1]
        negatives = np.bincount(self._rank, counts)[::-1] - positives
        rows = int(counts.sum())
        tn, fp, fn, tp = (int(count) for count in np.bincount(self._cell, counts, 4))
        confusion = Confusion(tn=tn, fp=fp, fn=fn, tp=tp)

        auc = None
        if positives.any() and negatives.any():
            auc = (
                auc_of_counts(positives, negatives)
                if is_resample
                else roc_auc_score(self._labels, self._rank)
            )

        def mean(values: Floats) -> float:
            # Not a dot product, whose last digit would depend on the number of BLAS threads.
            return float((values * counts).sum() / rows)

        return Metrics(
            rows=rows,
            confusion=confusion,
            weighted_f1=sum(c.f1 * c.rows for c in per_class(confusion)) / rows,
            auc=auc,
            log_loss=mean(self._loss),
            brier=mean(self._squared_error),
            mean_probability=mean(self._probability),
            observed_rate=mean(self._labels),
            accuracy=(tp + tn) / rows,
            precision=tp / max(tp + fp, 1),
            recall=tp / max(tp + fn, 1),
            average_precision=_average_precision(positives, negatives),
            gains=() if is_resample else self._gains(),
        )

    @cached_property
    def resamples(self) -> dict[str, Floats]:
        """Each headline metric in each bootstrap resample, or NaN where it is undefined."""
        random = np.random.default_rng(self._seed)
        rows = len(self._labels)
        samples = [
            self.metrics(np.bincount(random.integers(rows, size=rows), minlength=rows))
            for _ in range(max(_FEWEST_RESAMPLES, min(RESAMPLES, _RESAMPLED_ROWS // rows)))
        ]
        return {
            name: np.array([getattr(each, name) for each in samples], np.float64)
            for name in HEADLINE
        }

    def intervals(self) -> dict[str, Interval | None]:
        return {name: interval_of(values) for name, values in self.resamples.items()}

    def _gains(self) -> tuple[Gain, ...]:
        gains = {}
        for rate in _GAINS_FLAG_RATES:
            threshold = threshold_flagging(self._probability, rate)
            flagged = self._labels[self._probability >= threshold]
            gains[threshold] = Gain(
                flag_rate=len(flagged) / len(self._labels),
                threshold=threshold,
                precision=float(flagged.mean()),
                recall=float(flagged.sum() / max(self._labels.sum(), 1)),
            )
        return tuple(gains.values())


def interval_of(resamples: Floats) -> Interval | None:
    """The percentile bootstrap's 95% interval."""
    values = resamples[~np.isnan(resamples)]
    return np.percentile(values, (2.5, 97.5)).tolist() if len(values) else None


def threshold_flagging(probabilities: Floats, share: float) -> float:
    """The threshold that comes closest to flagging `share` of the rows. Ties stay together."""
    values, counts = np.unique(probabilities, return_counts=True)
    flagged = counts[::-1].cumsum()[::-1]
    return float(values[np.abs(flagged - share * len(probabilities)).argmin()])


def auc_of_counts(positives: NDArray[Any], negatives: NDArray[Any]) -> float:
    """From the count of each outcome at each distinct score, highest first. A tie counts half.

    For resamples and searches, which `roc_auc_score` would make 10 to 30 times slower.
    """
    pairs_won = (negatives * (positives.cumsum() - positives / 2)).sum()
    return float(pairs_won / (positives.sum() * negatives.sum()))


def _average_precision(positives: NDArray[Any], negatives: NDArray[Any]) -> float | None:
    caught = positives.cumsum()
    precision = caught / np.maximum(caught + negatives.cumsum(), 1)
    return float((precision * positives).sum() / caught[-1]) if caught[-1] else None


def per_class(c: Confusion) -> list[ClassMetrics]:
    """The negative class's figures, then the positive's. Zero divided by zero counts as 0."""
    return [
        ClassMetrics(
            precision=hit / max(hit + wrong, 1),
            recall=hit / max(hit + missed, 1),
            f1=2 * hit / max(2 * hit + wrong + missed, 1),
            rows=hit + missed,
        )
        for hit, wrong, missed in ((c.tn, c.fn, c.fp), (c.tp, c.fp, c.fn))
    ]
