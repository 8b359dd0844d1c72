"""Successive halving: the recipes compete on ever larger samples, and the losers drop out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lifebelt.model.reporter import Reporter
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.boosting import Parameters
from lifebelt.training.fitting.folds import folds
from lifebelt.training.fitting.racing import race

Recipes = Callable[[Dataset, int], Sequence[Parameters]]  # the same ones, for so many rows

_LEAST_SAMPLE, _GROWTH = 10_000, 4
_BUDGET = 250_000  # the recipes that go on, times the rows that each will get
_MOST_BEHIND = 0.02  # of the least loss
_ENOUGH_OF_AN_OUTCOME = 1_000  # rows; a rare outcome gives a larger share, to reach this


def surviving_recipes(
    data: Dataset, rows: int, recipes: Recipes, beta: float, seed: int, reporter: Reporter
) -> list[Parameters]:
    """Those worth fitting to a table of `rows` rows, of which `data` may be a sample."""
    sizes = [rows]
    while sizes[0] >= _GROWTH * _LEAST_SAMPLE:
        sizes.insert(0, sizes[0] // _GROWTH)
    places = list(range(len(recipes(data, rows))))
    for size, next_size in pairwise(sizes):
        if len(places) == 1:
            break
        with reporter.progress(f"Comparing recipes on {size:,} rows", None) as advance:
            candidates = [recipes(data, size)[place] for place in places]
            found = race(sample(data, size, seed), candidates, beta, seed, advance)
        losses = {place: each.loss for place, each in zip(places, found, strict=True)}
        kept = min(math.ceil(len(places) / 2), max(1, _BUDGET // next_size))
        most_loss = min(losses.values()) * (1 + _MOST_BEHIND)
        close = [place for place in places if losses[place] <= most_loss]
        places = sorted(close, key=losses.__getitem__)[:kept]
    return [recipes(data, rows)[place] for place in places]


def sample(data: Dataset, size: int, seed: int) -> Dataset:
    """About `size` rows from each side of one fold, which keeps groups and times apart."""
    train, test = max(folds(data, seed), key=lambda fold: len(fold[1]))
    random, factors = np.random.default_rng(seed), np.zeros(len(data))
    for side in (train, test):
        for outcome in np.unique(data.labels[side]):
            rows = side[data.labels[side] == outcome]
            count = min(len(rows), max(size * len(rows) // len(side), _ENOUGH_OF_AN_OUTCOME))
            factors[random.choice(rows, count, replace=False)] = len(rows) / count
        factors[side] *= np.count_nonzero(factors[side]) / len(side)
    weights = factors if data.weights is None else factors * data.weights
    is_held_out = np.isin(np.arange(len(data)), test)
    return replace(data, weights=weights, is_held_out=is_held_out).take(factors > 0)
