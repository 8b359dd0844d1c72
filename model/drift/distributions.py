"""How training's values were spread, kept as counts in a few bins."""

import sys
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.kinds.input import Input
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats, Frozen

_QUANTILES = np.arange(1, 10) / 10
_LARGEST = sys.float_info.max
_LEAST_SHARE = 0.05  # categories are pooled until each bin has this share of the rows


class Distribution(Frozen):
    """The last two bins are for a value unlike any in training, and for a missing value."""

    edges: tuple[float, ...] = ()  # of a number: the upper end of every bin except the last
    bins: tuple[int, ...] = ()  # of a category: each one's bin
    limits: tuple[float, float] | None = None  # of a number: beyond these it is unseen
    counts: tuple[int | float, ...] = ()  # fractions only with weights

    @classmethod
    def of_input(cls, watched: Input, codes: Floats, weights: Floats | None) -> Self:
        if watched.categories:
            return cls.of_categories(codes, len(watched.categories), weights)
        return (
            cls()._counted(codes, weights)
            if watched.always_moves
            else cls.of_numbers(codes, weights)
        )

    @classmethod
    def of_numbers(cls, codes: Floats, weights: Floats | None) -> Self:
        present = codes[~np.isnan(codes)]
        edges = np.quantile(present, _QUANTILES, method="lower") if len(present) else present
        # If the largest value is common, as a flag's 1 is, an edge must go just below it.
        below_top = present[present < present.max(initial=-np.inf)]
        edges = np.minimum(edges, below_top.max()) if len(below_top) else edges
        limits = None
        if len(present):
            low, high = float(present.min()), float(present.max())
            limits = (max(low - (high - low), -_LARGEST), min(high + (high - low), _LARGEST))
        return cls(edges=tuple(np.unique(edges).tolist()), limits=limits)._counted(codes, weights)

    @classmethod
    def of_categories(cls, codes: Floats, categories: int, weights: Floats | None) -> Self:
        counts = np.bincount(codes[codes >= 0].astype(np.intp), minlength=categories)
        bins = [0] * categories
        current, held = 0, 0
        for code in np.argsort(-counts, kind="stable").tolist():
            if held >= _LEAST_SHARE * len(codes):
                current, held = current + 1, 0
            bins[code] = current
            held += counts[code]
        return cls(bins=tuple(bins))._counted(codes, weights)

    def count(self, codes: Floats, weights: Floats | None = None) -> NDArray[np.intp]:
        """How many of `codes` are in each bin."""
        present = codes[~np.isnan(codes)]
        if self.bins:
            unseen = max(self.bins) + 1
            places = np.take([*self.bins, unseen], present.astype(np.intp))  # unknown is -1
        else:
            unseen = len(self.edges) + 1
            places = np.searchsorted(self.edges, present)
            if self.limits:
                places[(present < self.limits[0]) | (present > self.limits[1])] = unseen
        bins = np.full(len(codes), unseen + 1)
        bins[~np.isnan(codes)] = places
        return np.bincount(bins, weights, unseen + 2)

    def _counted(self, codes: Floats, weights: Floats | None) -> Self:
        if (
            weights is not None
        ):  # scaled to Kish's effective rows, so that tests of chance stay honest
            weights = weights * (weights.sum() / (weights**2).sum())
        return self.model_copy(update={"counts": tuple(self.count(codes, weights).tolist())})


class Distributions(Frozen):
    features: dict[str, Distribution]
    probability: Distribution
    mean_probability: float

    @classmethod
    def of(
        cls,
        schema: Schema,
        unfilled: Floats,
        weights: Floats | None,
        probability: Floats,
        its_weights: Floats | None,
    ) -> Self:
        features = {
            name: Distribution.of_input(watched, unfilled[:, place], weights)
            for name, (place, watched) in watched_inputs(schema).items()
        }
        return cls(
            features=features,
            probability=Distribution.of_numbers(probability, its_weights),
            mean_probability=float(np.average(probability, weights=its_weights)),
        )


def watched_inputs(schema: Schema) -> dict[str, tuple[int, Input]]:
    """By feature: the input that stands for it in drift, after that input's index."""
    places = {(each.name, each.part): place for place, each in enumerate(schema.inputs())}
    watched = [feature.drift_input() for feature in schema.features]
    return {each.name: (places[each.name, each.part], each) for each in watched}
