"""Counts scored records into training's bins, in memory that does not grow with them."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from lifebelt.model.drift.distributions import Distributions, watched_inputs
from lifebelt.model.errors import LifebeltError
from lifebelt.model.options import Options
from lifebelt.model.records.batch import Batch
from lifebelt.model.records.encoder import Encoder
from lifebelt.model.schema import Schema
from lifebelt.model.values import UNKNOWN, Floats
from lifebelt.model.wording import as_text, shorten

_OWN_THRESHOLD = Options()
_MOST_UNSEEN_KEPT = 200  # values of each feature, from a batch and in all
# The probabilities' histogram is even in log-odds, so that it also tells rare outcomes apart.
_SCORE_EDGES = 1 / (1 + np.exp(-np.linspace(-12, 12, 1201)))


class Monitored(Protocol):
    """What drift reads from a `Predictor`, or from a reference table that stands in for one."""

    @property
    def id(self) -> str: ...
    @property
    def schema(self) -> Schema: ...
    @property
    def encoder(self) -> Encoder: ...
    @property
    def listed(self) -> set[str]: ...
    @property
    def distributions(self) -> Distributions | None: ...
    @property
    def score(self) -> str | None: ...
    def thresholds(self, batch: Batch, options: Options) -> float | Floats: ...


class Observed(NamedTuple):
    """What drift needs from some scored records."""

    unfilled: Floats  # their matrix, with NaN for whatever was filled in
    probability: Floats | None
    threshold: float | Floats  # the model's own, whatever the caller asked for
    unseen: Mapping[str, Counter[str]]  # by feature: the categories that training never saw

    @classmethod
    def of(cls, predictor: Monitored, batch: Batch, probability: Floats | None) -> "Observed":
        unseen = {}
        # An unseen category always gets a warning, so most batches need no search.
        for name in batch.findings.warned_fields() & predictor.listed:
            rows = np.flatnonzero(batch.sent[name] == UNKNOWN)[:_MOST_UNSEEN_KEPT].tolist()
            if rows:
                unseen[name] = Counter(shorten(as_text(batch.given[name][row])) for row in rows)
        threshold = predictor.thresholds(batch, _OWN_THRESHOLD)
        return cls(predictor.encoder.unfilled(batch), probability, threshold, unseen)


def distributions_of(predictor: Monitored) -> Distributions:
    if predictor.distributions is None:
        raise LifebeltError(
            f"Model {predictor.id} is of an older format, which does not keep training's "
            "distributions. To measure drift, train it again."
        )
    return predictor.distributions


class Tally:
    def __init__(self, predictor: Monitored) -> None:
        self.predictor = predictor
        self.training = training = distributions_of(predictor)
        self.watched = watched_inputs(predictor.schema)
        self.rows = 0
        self.weight = self.squared_weight = 0.0  # of all rows. The counts below sum weights too
        self.counts = {name: np.zeros(each.place_count) for name, each in training.features.items()}
        self.squares = {name: np.zeros_like(each) for name, each in self.counts.items()}
        self.unseen: dict[str, Counter[str]] = {name: Counter() for name in self.watched}
        self.pair_counts = [np.zeros(np.shape(pair.counts)) for pair in training.pairs]
        scores = training.probability
        self.probability_counts = np.zeros(scores.place_count if scores else 0)
        # A record with a probability of 0.3 counts as 0.3 of a positive.
        self.rows_by_score = np.zeros(len(_SCORE_EDGES) + 1)
        self.positives_by_score = np.zeros(len(_SCORE_EDGES) + 1)
        self.flagged = 0.0
        self.flagged_positives = 0.0

    @property
    def to_effective_rows(self) -> float:
        """The factor that makes the weights sum to Kish's effective sample size."""
        return self.weight / self.squared_weight if self.weight else 1.0

    def merge(self, other: "Tally") -> None:
        """Adds its rows. Each number and array is a sum over rows."""
        for name, theirs in vars(other).items():
            if isinstance(theirs, int | float | np.ndarray):
                setattr(self, name, getattr(self, name) + theirs)
        for name in self.watched:
            self.counts[name] += other.counts[name]
            self.squares[name] += other.squares[name]
            self.unseen[name] += other.unseen[name]
        for ours, theirs in zip(self.pair_counts, other.pair_counts, strict=True):
            ours += theirs

    def add(self, observed: Observed, weights: Floats | None = None) -> None:
        unfilled, probability, threshold, unseen = observed
        self.rows += len(unfilled)
        weights = np.ones(len(unfilled)) if weights is None else weights
        squares = weights**2
        self.weight += float(weights.sum())
        self.squared_weight += float(squares.sum())
        places = {}
        for name, (column, _) in self.watched.items():
            places[name] = self.training.features[name].places(unfilled[:, column])
            self.counts[name] += np.bincount(places[name], weights, len(self.counts[name]))
            self.squares[name] += np.bincount(places[name], squares, len(self.counts[name]))
        for pair, counts in zip(self.training.pairs, self.pair_counts, strict=True):
            one, other = (
                np.take(pair.groups[side], places[pair.features[side]]) for side in (0, 1)
            )
            cells = np.bincount(one * counts.shape[1] + other, weights, counts.size)
            counts += cells.reshape(counts.shape)
        for name, values in unseen.items():
            self.unseen[name] = Counter(
                dict((self.unseen[name] + values).most_common(_MOST_UNSEEN_KEPT))
            )
        if probability is not None:
            self._add_scores(probability, threshold, weights)

    def _add_scores(self, probability: Floats, threshold: float | Floats, weights: Floats) -> None:
        if self.training.probability:
            bins = self.training.probability.places(probability)
            self.probability_counts += np.bincount(bins, weights, len(self.probability_counts))
        positives = weights * probability
        scores = _SCORE_EDGES.searchsorted(probability)
        self.rows_by_score += np.bincount(scores, weights, len(self.rows_by_score))
        self.positives_by_score += np.bincount(scores, positives, len(self.rows_by_score))
        is_flagged = probability >= threshold
        self.flagged += float(weights[is_flagged].sum())
        self.flagged_positives += float(positives[is_flagged].sum())
