"""The histograms that a model file keeps of its training rows."""

import sys
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from lifebelt.model.drift.statistics import Counts
from lifebelt.model.kinds.input import Input
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats, Frozen

UNSEEN, MISSING = -2, -1  # the places of the last two bins

_DECILES = np.arange(1, 10) / 10
_DOMINANT = 0.3  # a number with this share of the rows gets a bin of its own
_LARGEST = sys.float_info.max


class TwoSamples(NamedTuple):
    """A feature's counts by bin, ready for a two-sample test."""

    now: Counts
    then: Counts
    # Both samples' rows in each ordinary bin. Small bins are pooled by these, since pooling by
    # one sample alone would turn its noise into a difference.
    sizes: Counts
    psi_bias: float = 0.0  # the PSI that the binning alone may cause


class Distribution(Frozen):
    """The last two bins are for a value unlike any in training, and for a missing value."""

    edges: tuple[float, ...] = ()  # of a number: the upper end of every bin except the last
    limits: tuple[float, float] | None = None  # of a number: beyond these it is unseen
    bins: tuple[int, ...] = ()  # of a category: each one's bin
    counts: tuple[int | float, ...]  # fractions only with weights
    squares: tuple[float, ...] = ()  # with weights: each bin's sum of their squares

    @classmethod
    def of_input(cls, watched: Input, codes: Floats, weights: Floats | None) -> Self:
        if watched.categories:
            return cls.of_categories(codes, len(watched.categories), weights)
        if watched.always_moves:
            return cls(**_count(_number_bins(codes, (), None), 3, weights))
        return cls.of_numbers(codes, weights)

    @classmethod
    def of_numbers(cls, codes: Floats, weights: Floats | None) -> Self:
        is_given = ~np.isnan(codes)
        edges: tuple[float, ...] = ()
        limits = None
        if is_given.any():
            values, value_of_row = np.unique(codes[is_given], return_inverse=True)
            rows = np.bincount(value_of_row, None if weights is None else weights[is_given])
            edges = _edges(values, rows / rows.sum())
            low, high = float(values[0]), float(values[-1])
            limits = (max(low - (high - low), -_LARGEST), min(high + (high - low), _LARGEST))
        counts = _count(_number_bins(codes, edges, limits), len(edges) + 3, weights)
        return cls(edges=edges, limits=limits, **counts)

    @classmethod
    def of_categories(cls, codes: Floats, categories: int, weights: Floats | None) -> Self:
        places = category_places(codes, categories)
        rows = np.bincount(places, minlength=categories + 2)
        # An imported model may have categories that its sample lacks. They count as unseen.
        bins = np.where(rows[:categories] > 0, np.arange(categories), categories)
        # Good-Turing: the rows whose category occurs once stand for the unseen ones to expect.
        places[(rows[places] == 1) & (places < categories)] = categories
        counts = _count(places, categories + 2, weights)
        return cls(bins=tuple(bins.tolist()), **counts)

    def places(self, codes: Floats) -> NDArray[np.intp]:
        """Each code's bin. For a category, its position, which `bins` maps to a bin."""
        if self.bins:
            return category_places(codes, len(self.bins))
        return _number_bins(codes, self.edges, self.limits)

    @property
    def place_count(self) -> int:
        return len(self.bins) + 2 if self.bins else len(self.counts)

    def binned(self, by_place: Counts) -> Counts:
        """Counts by bin, from counts by place."""
        if not self.bins:
            return by_place
        size = len(self.counts)
        return np.bincount([*self.bins, size + UNSEEN, size + MISSING], by_place, size)

    def two_samples(self, by_place: Counts) -> TwoSamples:
        now, then = self.binned(by_place).astype(float), np.array(self.counts, float)
        sizes = (now + then)[:UNSEEN]
        if self.bins:
            sizes += then[:UNSEEN] == 0  # a category seen once has its row in the unseen bin
        return TwoSamples(now, then, sizes)


class Pair(Frozen):
    """The contingency table of two related features in training."""

    features: tuple[str, str]
    groups: tuple[tuple[int, ...], tuple[int, ...]]  # for each feature: the group of each place
    counts: tuple[tuple[float, ...], ...]  # by the first's group, and then the second's


class Distributions(Frozen):
    features: dict[str, Distribution]
    probability: Distribution | None  # None only for a reference table with no scores
    mean_probability: float | None
    flag_rate: float | None = None
    pairs: tuple[Pair, ...] = ()
    caveat: str | None = Field(default=None, exclude=True)  # a migration's: what these cannot show

    def odd_shares(self, schema: Schema) -> dict[str, float]:
        """By feature: how often training's own values look unseen, or like a fraction for a %."""
        shares = {}
        for feature in schema.features:
            training, seen = self.features[feature.name], feature.usual()
            counts = np.array(training.counts[:MISSING])
            if feature.kind == "category" and not self.caveat:
                odd = training.counts[UNSEEN]
            elif feature.spelling.unit == "%" and seen:
                # Of the bins that may hold a positive number, those that may hold one up to 1.
                counts = counts[:-1] * (np.array([*training.edges, seen.high]) > 0)
                odd = counts[np.array([seen.low, *training.edges]) <= 1].sum()
            else:
                continue
            if counts.any():
                shares[feature.name] = float(odd / counts.sum())
        return shares


def watched_inputs(schema: Schema) -> dict[str, tuple[int, Input]]:
    """By feature: the index of the input that drift watches, and that input."""
    places = {(each.name, each.part): place for place, each in enumerate(schema.inputs())}
    watched = [feature.drift_input() for feature in schema.features]
    return {each.name: (places[each.name, each.part], each) for each in watched}


def category_places(codes: Floats, categories: int) -> NDArray[np.intp]:
    places = np.where(codes < 0, categories, np.nan_to_num(codes, nan=categories + 1))
    return places.astype(np.intp)


def _number_bins(
    codes: Floats, edges: tuple[float, ...], limits: tuple[float, float] | None
) -> NDArray[np.intp]:
    bins = np.searchsorted(edges, codes)
    if limits:
        bins[(codes < limits[0]) | (codes > limits[1])] = len(edges) + 1
    bins[np.isnan(codes)] = len(edges) + 2
    return bins


def _edges(values: Floats, shares: Floats) -> tuple[float, ...]:
    """Deciles. A dominant value, such as a gain of 0, gets a bin, and the rest their deciles."""
    is_dominant = shares >= _DOMINANT
    dominant = values[is_dominant]
    edges = [dominant, np.nextafter(dominant[dominant > values[0]], -np.inf)]
    if not is_dominant.all():
        rest, running = values[~is_dominant], shares[~is_dominant].cumsum()
        edges.append(rest[running.searchsorted(_DECILES * running[-1] - 1e-12)])
    distinct = np.unique(np.concatenate(edges))
    # Keep one edge between each two of training's values, and none after the last.
    _, first = np.unique(values.searchsorted(distinct, "right"), return_index=True)
    kept = distinct[first]
    return tuple(kept[kept < values[-1]].tolist())


def _count(bins: NDArray[np.intp], size: int, weights: Floats | None) -> dict[str, Any]:
    counts = np.bincount(bins, weights, size).round(6).tolist()
    squares = [] if weights is None else np.bincount(bins, weights**2, size).round(6).tolist()
    return {"counts": counts, "squares": squares}
