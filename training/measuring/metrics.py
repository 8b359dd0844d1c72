"""How well log-odds match labels, and how sure those figures are."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit
from sklearn.metrics import roc_auc_score

from lifebelt.model.metrics import HEADLINE, Confusion, Cost, Gain, Metrics
from lifebelt.model.odds import sigmoid
from lifebelt.model.values import Floats
from lifebelt.training.dataset import Dataset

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
    rows: int | float


class Scores:
    """Scored rows. They are sorted once, so that each bootstrap resample is quick."""

    def __init__(
        self,
        data: Dataset,
        log_odds: Floats,
        decision: float | Flags,
        seed: int = 0,
        most_resamples: int = RESAMPLES,
    ) -> None:
        """`decision` is a threshold, or else says which rows are flagged."""
        self.data, self.log_odds, self._seed = data, log_odds, seed
        self._most_resamples = min(most_resamples, RESAMPLES)
        self.probability = sigmoid(log_odds)
        is_given = isinstance(decision, np.ndarray)
        self.flagged = np.asarray(decision if is_given else self.probability >= decision)
        weights = data.unit_weights()
        self.weights = np.ones(len(data)) if weights is None else weights
        # Each row's cell of the confusion matrix: 0 for tn, 1 for fp, 2 for fn and 3 for tp.
        self._cell = (2 * data.labels + self.flagged).astype(np.intp)
        self._loss = np.logaddexp(0, log_odds) - data.labels * log_odds
        self._squared_error = (self.probability - data.labels) ** 2
        self._rank = np.unique(log_odds, return_inverse=True)[1]

    def take(self, rows: NDArray[Any]) -> "Scores":
        return Scores(self.data.take(rows), self.log_odds[rows], self.flagged[rows], self._seed)

    def metrics(self, draws: NDArray[Any] | None = None) -> Metrics:
        """`draws` says how often a resample drew each row. It then leaves out gains and cost."""
        labels, is_whole = self.data.labels, draws is None
        weights = self.weights if draws is None else self.weights * draws
        # The weight of each outcome at each distinct score, from the highest score down.
        positives = np.bincount(self._rank, weights * labels)[::-1]
        negatives = np.bincount(self._rank, weights * (1 - labels))[::-1]
        total = float(weights.sum())
        cells = np.bincount(self._cell, weights, 4)
        tn, fp, fn, tp = (cells.astype(int) if self.data.weights is None else cells).tolist()
        confusion = Confusion(tn=tn, fp=fp, fn=fn, tp=tp)
        negative, positive = per_class(confusion)

        auc = None
        if positives.any() and negatives.any():
            auc = (
                roc_auc_score(labels, self._rank, sample_weight=self.data.unit_weights())
                if is_whole
                else auc_of_counts(positives, negatives)
            )

        def mean(values: Floats) -> float:
            # Not a dot product, whose last digit would depend on the number of BLAS threads.
            return float((values * weights).sum() / total)

        return Metrics(
            rows=len(labels),
            confusion=confusion,
            weighted_f1=(negative.f1 * negative.rows + positive.f1 * positive.rows) / total,
            auc=auc,
            log_loss=mean(self._loss),
            brier=mean(self._squared_error),
            mean_probability=mean(self.probability),
            observed_rate=mean(labels),
            accuracy=(tp + tn) / total,
            precision=positive.precision,
            recall=positive.recall,
            average_precision=_average_precision(positives, negatives),
            gains=self._gains() if is_whole else (),
            flag_rate=(tp + fp) / total,
            cost=self._cost() if is_whole else None,
        )

    @cached_property
    def resamples(self) -> dict[str, Floats]:
        """Each headline metric in each bootstrap resample, or NaN where it is undefined.

        Whole groups are drawn, if there are groups, since their rows are not independent.
        """
        random, rows = np.random.default_rng(self._seed), len(self.data)
        groups = np.arange(rows) if self.data.groups is None else self.data.groups
        distinct, group_of_row = np.unique(groups, return_inverse=True)
        count = len(distinct)
        wanted = min(self._most_resamples, _RESAMPLED_ROWS // rows)
        samples = [
            self.metrics(np.bincount(random.integers(count, size=count), None, count)[group_of_row])
            for _ in range(max(_FEWEST_RESAMPLES, wanted))
        ]
        values = {
            name: np.array([getattr(each, name) for each in samples], np.float64)
            for name in HEADLINE
        }
        return values if self.data.groups is None else _small_sample_corrected(values, count)

    def intervals(self) -> dict[str, Interval | None]:
        """Within each metric's own range, which widened resamples may overshoot."""
        return {
            name: interval_of(values.clip(0, None if name == "log_loss" else 1))
            for name, values in self.resamples.items()
        }

    def _gains(self) -> tuple[Gain, ...]:
        gains = {}
        positives = self.weights * self.data.labels
        for rate in _GAINS_FLAG_RATES:
            threshold = threshold_flagging(self.probability, rate, self.weights)
            is_flagged = self.probability >= threshold
            flagged, caught = self.weights[is_flagged].sum(), positives[is_flagged].sum()
            gains[threshold] = Gain(
                flag_rate=flagged / self.weights.sum(),
                threshold=threshold,
                precision=caught / flagged,
                recall=caught / (positives.sum() or 1),
            )
        return tuple(gains.values())

    def _cost(self) -> Cost | None:
        """Money is for the real records, so here the weights keep their own scale."""
        data, rule = self.data, self.data.schema.cost
        if rule is None:
            return None
        records = 1 if data.weights is None else data.weights
        misses = records * data.labels * rule.miss_costs(data.amounts)
        alarms = records * (1 - data.labels) * rule.false_alarm
        return Cost(total=np.where(self.flagged, alarms, misses).sum(), flagging_none=misses.sum())


def _small_sample_corrected(resamples: dict[str, Floats], groups: int) -> dict[str, Floats]:
    """A cluster bootstrap of few groups is too narrow, so it is widened to match Student's t."""
    if groups < 2:
        return {name: np.full_like(values, np.nan) for name, values in resamples.items()}
    factor = stdtrit(groups - 1, 0.975) / 1.96 * math.sqrt(groups / (groups - 1))
    means = {name: np.ma.masked_invalid(values).mean() for name, values in resamples.items()}
    return {
        name: np.ma.filled(means[name] + factor * (values - means[name]), np.nan)
        for name, values in resamples.items()
    }


def interval_of(resamples: Floats) -> Interval | None:
    """The percentile bootstrap's 95% interval."""
    values = resamples[~np.isnan(resamples)]
    return np.percentile(values, (2.5, 97.5)).tolist() if len(values) else None


def threshold_flagging(probabilities: Floats, share: float, weights: Floats | None) -> float:
    """The threshold that comes closest to flagging `share` of the records. Ties stay together."""
    values, value_of_row = np.unique(probabilities, return_inverse=True)
    flagged = np.bincount(value_of_row, weights)[::-1].cumsum()[::-1]
    return float(values[np.abs(flagged - share * flagged[0]).argmin()])


def auc_of_counts(positives: NDArray[Any], negatives: NDArray[Any]) -> float:
    """From the count of each outcome at each distinct score, highest first. A tie counts half.

    For resamples and searches, which `roc_auc_score` would make 10 to 30 times slower.
    """
    pairs_won = (negatives * (positives.cumsum() - positives / 2)).sum()
    return float(pairs_won / (positives.sum() * negatives.sum()))


def _average_precision(positives: NDArray[Any], negatives: NDArray[Any]) -> float | None:
    caught = positives.cumsum()
    precision = caught / np.maximum(caught + negatives.cumsum(), 1e-300)
    return float((precision * positives).sum() / caught[-1]) if caught[-1] else None


def per_class(c: Confusion) -> list[ClassMetrics]:
    """The negative class's figures, then the positive's. Zero divided by zero counts as 0."""
    return [
        ClassMetrics(
            precision=hit / (hit + wrong or 1),
            recall=hit / (hit + missed or 1),
            f1=2 * hit / (2 * hit + wrong + missed or 1),
            rows=hit + missed,
        )
        for hit, wrong, missed in ((c.tn, c.fn, c.fp), (c.tp, c.fp, c.fn))
    ]
