"""Target encoding: a category of many values becomes each value's outcome rate and its count.

The trees learn from cross-fitted rates. A rate that held its row's own label would be too good,
and they would trust it more than they should.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lifebelt.model.kinds.input import Input
from lifebelt.model.schema import Owner, Schema
from lifebelt.model.values import Floats
from lifebelt.training.dataset import Dataset, Rows

_FOLDS = 10
_SMOOTHING = 10.0  # rows at the prior, which each value starts with
_DIGITS = 6


@dataclass(frozen=True)
class Tally:
    """One category's sums, by `Input.slots`. Those of several parts of a table add up."""

    weights: Floats  # (folds, slots)
    positives: Floats  # (folds, slots), weighted
    counts: Rows  # (slots,), unweighted since a weight may depend on the label

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.weights + other.weights,
            self.positives + other.positives,
            self.counts + other.counts,
        )

    def rates(self) -> Floats:
        """(slots,), from all the rows."""
        return self._smoothed(self.positives.sum(axis=0), self.weights.sum(axis=0))

    def cross_fitted_rates(self) -> Floats:
        """(folds, slots), each fold's from the other folds' rows."""
        return self._smoothed(*(each.sum(axis=0) - each for each in (self.positives, self.weights)))

    def _smoothed(self, positives: Floats, weights: Floats) -> Floats:
        # One prior for all folds. Each fold's own would tell the trees that fold's mean label.
        prior = self.positives.sum() / self.weights.sum()
        rates: Floats = (positives + _SMOOTHING * prior) / (weights + _SMOOTHING)
        return rates.round(_DIGITS)


Tallies = Mapping[str, Tally]  # by feature


def tallies_of(data: Dataset, weights: Floats | None) -> Tallies:
    """`weights` have a mean of about 1 over the whole table."""
    rated = _rated_inputs(data.schema)
    if not rated:
        return {}
    folds = _folds(data)
    weights = np.ones(len(data)) if weights is None else weights
    tallies = {}
    for place, each in rated.items():
        slots, size = each.slots(data.matrix[:, place]), each.slot_count
        totals, positives = np.zeros((2, _FOLDS, size))
        np.add.at(totals, (folds, slots), weights)
        np.add.at(positives, (folds, slots), weights * data.labels)
        if data.groups is not None:
            # A group counts once, or a count would tell how often its own row was copied.
            slots = np.unique(data.groups * size + slots) % size
        tallies[each.name] = Tally(totals, positives, np.bincount(slots, minlength=size))
    return tallies


def add_tallies(parts: Sequence[Tallies]) -> Tallies:
    first, *others = parts
    return {name: sum((part[name] for part in others), first[name]) for name in first}


def with_rates(schema: Schema, tallies: Tallies) -> Schema:
    """The schema by which new records are scored."""
    features = []
    for feature in schema.features:
        if tally := tallies.get(feature.name):
            rates, counts = tuple(tally.rates().tolist()), tuple(tally.counts.tolist())
            feature = feature.model_copy(update={"rates": rates, "counts": counts})
        features.append(feature)
    return schema.model_copy(update={"features": tuple(features)})


def cross_fitted_columns(data: Dataset, tallies: Tallies) -> Floats:
    """LightGBM's columns for rows that are in `tallies`."""
    columns = with_rates(data.schema, tallies).columns(data.matrix)
    if tallies:
        folds, owners = _folds(data), data.schema.owners()
        for place, each in _rated_inputs(data.schema).items():
            rates = tallies[each.name].cross_fitted_rates()
            columns[:, owners.index(Owner(place, 0))] = rates[
                folds, each.slots(data.matrix[:, place])
            ]
    return columns


def _rated_inputs(schema: Schema) -> dict[int, Input]:
    return {place: each for place, each in enumerate(schema.inputs()) if each.encoding == "rate"}


def _folds(data: Dataset) -> Rows:
    """Each row's fold. A group's rows share one, since they may share their label."""
    random = np.random.default_rng(0)
    if data.groups is None:
        return random.permutation(len(data)) % _FOLDS
    distinct, group_of_row = np.unique(data.groups, return_inverse=True)
    return random.permutation(len(distinct))[group_of_row] % _FOLDS
