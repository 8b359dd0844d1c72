"""Target encoding: a category of many values becomes each value's outcome rate and its count.

The rates are a ridge regression on all such categories together, so that a film does not get the
credit for its generous viewers. The trees learn from cross-fitted rates. A rate that held its row's
own label would be too good, and they would trust it more than they should.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from lifebelt.model.schema import Owner, Schema
from lifebelt.model.values import Floats
from lifebelt.training.dataset import Dataset, Rows

_FOLDS = 5
_FITS = _FOLDS + 1  # one without each fold, and the last with all rows
_SWEEPS = 4
_EFFECT_VARIANCE = 0.4  # in log-odds. At an even outcome, a value starts with 10 rows at the prior
_DIGITS = 6


class Workers(Protocol):
    """Where the parts of a table lie."""

    def map(self, function: Callable[..., Any], parts: list[Any], *shared: Any) -> list[Any]: ...

    def gather(self, remote: Any) -> Any: ...


class _ThisProcess:
    def map(self, function: Callable[..., Any], parts: list[Any], *shared: Any) -> list[Any]:
        return [function(part, *shared) for part in parts]

    def gather(self, remote: Any) -> Any:
        return remote


@dataclass(frozen=True)
class Rates:
    schema: Schema  # with the rates and counts by which new records are scored
    by_fold: Mapping[int, Floats]  # by input: (folds, slots), from the other folds' rows

    def cross_fitted_columns(self, data: Dataset) -> Floats:
        """LightGBM's columns for a part that the rates were learnt from."""
        columns = self.schema.columns(data.matrix)
        if self.by_fold:
            folds, inputs, owners = _folds(data), self.schema.inputs(), self.schema.owners()
            for index, rates in self.by_fold.items():
                slots = inputs[index].slots(data.matrix[:, index])
                columns[:, owners.index(Owner(index, 0))] = rates[folds, slots]
        return columns


def learn_rates(data: Dataset) -> Rates:
    return learn_rates_on(_ThisProcess(), [replace(data, weights=data.unit_weights())], data.schema)


def learn_rates_on(workers: Workers, parts: list[Any], schema: Schema) -> Rates:
    """By backfitting. Each part is a `Dataset`, and all their weights have a mean of about 1."""
    rated = {index: each for index, each in enumerate(schema.inputs()) if each.encoding == "rate"}
    if not rated:
        return Rates(schema, {})

    def total(function: Callable[..., Any], of: list[Any], *shared: Any) -> Any:
        return sum(workers.gather(workers.map(function, of, *shared)))

    # One prior for all folds. Each fold's own would tell the trees that fold's mean label.
    negatives, positives = total(_weights_by_outcome, parts)
    prior = positives / (negatives + positives)
    smoothing = 1 / (_EFFECT_VARIANCE * prior * (1 - prior))
    residuals = workers.map(_Residuals.of, parts, list(rated), prior)
    weights = {index: total(_Residuals.weight_sums, residuals, index) for index in rated}
    effects = {index: np.zeros((_FITS, each.slot_count)) for index, each in rated.items()}
    for index in _SWEEPS * list(rated):
        slope = total(_Residuals.sums, residuals, index) - smoothing * effects[index]
        step = slope / (weights[index] + smoothing)
        effects[index] += step
        residuals = workers.map(_Residuals.minus, residuals, index, step)

    rates = {index: (prior + each).round(_DIGITS) for index, each in effects.items()}
    features = {each.name: each for each in schema.features}
    for index, each in rated.items():
        counts = _powers_of_two(total(_counts, parts, index))
        learnt = {"rates": tuple(rates[index][-1].tolist()), "counts": counts}
        features[each.name] = features[each.name].model_copy(update=learnt)
    schema = schema.model_copy(update={"features": tuple(features.values())})
    return Rates(schema, {index: each[:-1] for index, each in rates.items()})


@dataclass(frozen=True)
class _Residuals:
    """What each fit has yet to explain, in one part of the table."""

    values: Floats  # (fits, rows)
    weights: Floats  # (fits, rows), and 0 in the fold that a fit leaves out
    slots: Mapping[int, tuple[Rows, int]]  # by input: each row's slot, and how many there are

    @classmethod
    def of(cls, data: Dataset, rated: list[int], prior: float) -> "_Residuals":
        is_fitted = np.not_equal.outer(np.arange(_FITS), _folds(data))
        return cls(
            np.broadcast_to(data.labels - prior, is_fitted.shape),
            is_fitted * (1.0 if data.weights is None else data.weights),
            {index: _slots(data, index) for index in rated},
        )

    def weight_sums(self, index: int) -> Floats:
        return self._by_slot(self.weights, index)

    def sums(self, index: int) -> Floats:
        return self._by_slot(self.weights * self.values, index)

    def minus(self, index: int, step: Floats) -> "_Residuals":
        return replace(self, values=self.values - step.take(self.slots[index][0], axis=1))

    def _by_slot(self, values: Floats, index: int) -> Floats:
        slots, size = self.slots[index]
        return np.array([np.bincount(slots, each, size) for each in values])


def _weights_by_outcome(data: Dataset) -> Any:
    return np.bincount(data.labels.astype(np.intp), data.weights, 2)


def _slots(data: Dataset, index: int) -> tuple[Rows, int]:
    rated = data.schema.inputs()[index]
    return rated.slots(data.matrix[:, index]), rated.slot_count


def _counts(data: Dataset, index: int) -> Rows:
    """A group counts once and weights not at all, since either may depend on a row's own label."""
    slots, size = _slots(data, index)
    if data.groups is not None:
        slots = np.unique(data.groups * size + slots) % size
    return np.bincount(slots, minlength=size)


def _powers_of_two(counts: Rows) -> tuple[int, ...]:
    """Rounded down. By an exact count the trees could single out a value, and read its labels
    from how its rate differs between the folds."""
    return tuple(2 ** count.bit_length() // 2 for count in counts.tolist())


def _folds(data: Dataset) -> Rows:
    """Each row's fold. A group's rows share one, since they may share their label."""
    random = np.random.default_rng(0)
    if data.groups is None:
        return random.permutation(len(data)) % _FOLDS
    distinct, group_of_row = np.unique(data.groups, return_inverse=True)
    return random.permutation(len(distinct))[group_of_row] % _FOLDS
