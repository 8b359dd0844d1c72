"""How well log-odds match labels, and how sure those figures are."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit
from sklearn.metrics import roc_auc_score

from lifebelt.model.costs import CostRule
from lifebelt.model.metrics import Confusion, Cost, Gain, Metrics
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
        cost: CostRule | None = None,
        probability: Floats | None = None,
    ) -> None:
        """`decision` is a threshold, or else says which rows are flagged.

        `cost` prices the mistakes, if not the schema's own rule. `probability` is for scores that
        came as such, since the trip through log-odds would move them off a threshold.
        """
        self.cost = cost or data.schema.cost
        self.data, self.log_odds, self._seed = data, log_odds, seed
        self._most_resamples = min(most_resamples, RESAMPLES)
        self._given = probability
        self.probability = sigmoid(log_odds) if probability is None else probability
        is_given = isinstance(decision, np.ndarray)
        self.flagged = np.asarray(decision if is_given else self.probability >= decision)
        self.weights = data.unit_weights_or_ones()
        # Each row's cell of the confusion matrix: 0 for tn, 1 for fp, 2 for fn and 3 for tp.
        self._cell = (2 * data.labels + self.flagged).astype(np.intp)
        self._loss = np.logaddexp(0, log_odds) - data.labels * log_odds
        self._squared_error = (self.probability - data.labels) ** 2
        ranked = log_odds if probability is None else probability
        distinct, self._rank = np.unique(ranked, return_inverse=True)
        # Each row's place in a table of outcome by distinct score, from the highest score down.
        self._shape = (2, len(distinct))
        self._place = (len(distinct) * (data.labels + 1) - 1 - self._rank).astype(np.intp)

    def take(self, rows: NDArray[Any]) -> "Scores":
        data, flagged = self.data.take(rows), self.flagged[rows]
        given = None if self._given is None else self._given[rows]
        log_odds = self.log_odds[rows]
        return Scores(data, log_odds, flagged, self._seed, cost=self.cost, probability=given)

    def metrics(self) -> Metrics:
        labels, weights = self.data.labels, self.weights
        cells = np.bincount(self._cell, weights, 4)
        tn, fp, fn, tp = (cells.astype(int) if self.data.weights is None else cells).tolist()
        figures: dict[str, Any] = self.figures(np.ones(len(labels)))
        if figures["auc"] is not None:
            unit_weights = self.data.unit_weights()
            figures["auc"] = roc_auc_score(labels, self._rank, sample_weight=unit_weights)
        if self.cost:
            figures["cost"] = Cost(total=figures["cost"], flagging_none=self._money[1].sum())
        return Metrics(
            **figures,
            rows=len(labels),
            confusion=Confusion(tn=tn, fp=fp, fn=fn, tp=tp),
            mean_probability=float(np.average(self.probability, weights=weights)),
            observed_rate=float(np.average(labels, weights=weights)),
            gains=self._gains(),
            flag_rate=(tp + fp) / float(weights.sum()),
        )

    def figures(self, draws: NDArray[Any]) -> dict[str, float | None]:
        """The headline metrics and any money lost, with each row counted `draws` times."""
        weights = self.weights * draws
        total = float(weights.sum())
        counts = np.bincount(self._place, weights, math.prod(self._shape))
        negatives, positives = counts.reshape(self._shape)
        tn, fp, fn, tp = np.bincount(self._cell, weights, 4).tolist()
        negative, positive = _class_metrics(tn, fn, fp), _class_metrics(tp, fp, fn)
        # No dot products, whose last digit would depend on the number of BLAS threads.
        return {
            "log_loss": float((self._loss * weights).sum() / total),
            "auc": auc_of_counts(positives, negatives) if tp + fn and tn + fp else None,
            "average_precision": _average_precision(positives, negatives),
            "precision": positive.precision,
            "recall": positive.recall,
            "accuracy": (tp + tn) / total,
            "weighted_f1": (negative.f1 * negative.rows + positive.f1 * positive.rows) / total,
            "brier": float((self._squared_error * weights).sum() / total),
            **({"cost": float((self._money[0] * draws).sum())} if self.cost else {}),
        }

    @cached_property
    def resamples(self) -> dict[str, Floats]:
        """Each of `figures` in each bootstrap resample, or NaN where it is undefined.

        Whole groups are drawn, if there are groups, since their rows are not independent.
        """
        random, rows = np.random.default_rng(self._seed), len(self.data)
        groups = np.arange(rows) if self.data.groups is None else self.data.groups
        distinct, group_of_row = np.unique(groups, return_inverse=True)
        count = len(distinct)
        wanted = min(self._most_resamples, _RESAMPLED_ROWS // rows)
        samples = [
            self.figures(np.bincount(random.integers(count, size=count), None, count)[group_of_row])
            for _ in range(max(_FEWEST_RESAMPLES, wanted))
        ]
        values = {name: np.array([each[name] for each in samples], float) for name in samples[0]}
        return values if self.data.groups is None else _small_sample_corrected(values, count)

    def intervals(self) -> dict[str, Interval | None]:
        """Within each metric's own range, which widened resamples may overshoot."""
        return {
            name: interval_of(values.clip(0, None if name in ("log_loss", "cost") else 1))
            for name, values in self.resamples.items()
        }

    def kolmogorov_smirnov(self) -> float | None:
        """The widest gap between the outcomes' distributions of the score. None with only one."""
        counts = np.bincount(self._place, self.weights, math.prod(self._shape))
        flagged = counts.reshape(self._shape).cumsum(axis=1)
        if not flagged[:, -1].all():
            return None
        negatives, positives = flagged / flagged[:, -1:]
        return float(np.abs(positives - negatives).max())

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

    @cached_property
    def _money(self) -> tuple[Floats, Floats]:
        """What each row loses, and would lose unflagged. Here the weights keep their own scale."""
        data, rule = self.data, self.cost
        assert rule, "only a cost rule prices mistakes"
        records = 1 if data.weights is None else data.weights
        misses = records * data.labels * rule.miss_costs(data.amounts)
        alarms = records * (1 - data.labels) * rule.false_alarm
        return np.where(self.flagged, alarms, misses), misses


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
    return [_class_metrics(c.tn, c.fn, c.fp), _class_metrics(c.tp, c.fp, c.fn)]


def _class_metrics(hit: float, wrong: float, missed: float) -> ClassMetrics:
    return ClassMetrics(
        precision=hit / (hit + wrong or 1),
        recall=hit / (hit + missed or 1),
        f1=2 * hit / (2 * hit + wrong + missed or 1),
        rows=hit + missed,
    )
