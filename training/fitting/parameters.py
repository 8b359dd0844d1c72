"""LightGBM's parameters: the defaults for a table's size, the recipes, and the grid."""

import math
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import ParameterGrid

from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.boosting import Parameters


class _Size(NamedTuple):
    under_rows: float
    leaves: int
    learning_rate: float
    feature_fraction: float
    min_data_in_leaf: int


# Small, regularised trees for a small table, and larger ones as it grows.
_SIZES = (
    _Size(2_000, 8, 0.05, 0.5, 10),
    _Size(20_000, 16, 0.05, 0.6, 20),
    _Size(100_000, 31, 0.05, 0.8, 20),
    _Size(math.inf, 31, 0.1, 0.8, 20),
)
# A recipe grows in step with the rows from here on, until it is so many times its first size.
_GROWS_FROM, _MOST_GROWTH = 12_000, 8
_MOST_LEARNING_RATE = 0.5
# More trees are worth their time if they gain this much in the whole table's log-likelihood, and
# this share of the labels' variance times their cost, which grows with the table.
_LEAST_GAIN, _LEAST_SHARE = 0.1, 4e-5
_MOST_FITTING_BETA = 3.0
_FEW_FEATURES = 5  # with so few, each tree needs all of them to learn how they interact


def fitting_beta(beta: float) -> float:
    """The loss's beta. Far from 1, it is better to fit unweighted and move only the threshold."""
    is_mild = 1 / _MOST_FITTING_BETA <= beta <= _MOST_FITTING_BETA
    return beta if is_mild else 1.0


def default_parameters(data: Dataset, rows: int | None = None) -> Parameters:
    """`rows` is the size of the table, if `data` is only a sample of it."""
    rows = rows or len(data)
    size = next(size for size in _SIZES if rows < size.under_rows)
    has_few_features = len(data.schema.features) <= _FEW_FEATURES
    return {
        "num_leaves": size.leaves,
        "learning_rate": size.learning_rate,
        "feature_fraction": 1.0 if has_few_features else size.feature_fraction,
        "min_data_in_leaf": max(2, min(size.min_data_in_leaf, rows // 10)),
        "lambda_l2": 3.0,
        # LightGBM's default of 100 would rule out splits on categories in a small table.
        "min_data_per_group": max(5, min(100, rows // 40)),
    }


def recipes(data: Dataset, rows: int) -> list[Parameters]:
    """A few very different ways to boost, sized for `rows` rows. See docs/reference/method.md."""
    growth = min(max(rows / _GROWS_FROM, 1), _MOST_GROWTH)
    rate = float(np.average(data.labels, weights=data.unit_weights()))

    def stopping(cost: float) -> Parameters:
        least_gain = max(_LEAST_GAIN / rows, _LEAST_SHARE * cost * rate * (1 - rate))
        return {"early_stopping_min_delta": round(least_gain, 9)}

    common: Parameters = {
        "num_iterations": 1500,
        # One category against the rest. LightGBM's splits into two sets overfit, and pass over
        # any category of fewer than ten rows.
        "max_cat_to_onehot": 256,
        "min_data_per_group": default_parameters(data, rows)["min_data_per_group"],
    }
    # More rows let shallow trees take longer steps, and deep trees have more leaves.
    shallow = {
        **common,
        **stopping(growth**0.5),
        "extra_trees": True,
        "min_data_in_leaf": max(2, min(5, rows // 50)),
        "lambda_l2": 3.0,
    }
    if growth < _MOST_GROWTH:  # on more rows, bagging only takes time
        shallow |= {"bagging_fraction": 0.8, "bagging_freq": 1}
    deep = {
        **common,
        **stopping(growth),
        "num_leaves": round(32 * growth),
        "learning_rate": 0.05,
        "min_data_in_leaf": round(2 * growth),
    }
    stumps = {**shallow, "num_leaves": 2, **_steps(0.2, rows)}
    small = {**shallow, "num_leaves": 4, **_steps(0.1, rows)}
    deep_random = {**deep, "extra_trees": True, "lambda_l2": 1.0}
    deep_greedy = {
        **deep,
        "max_depth": round(6 * growth),
        # Hiding columns guards few rows from noise, but keeps many from showing interactions.
        "feature_fraction_bynode": round(0.2 + 0.8 * growth / _MOST_GROWTH, 2),
        "max_bin": min(round(63 * growth), 255),
        "lambda_l2": 3.0,
    }
    linear: Parameters = {
        "linear": True,
        "num_iterations": 1500,
        "num_leaves": 32,
        "learning_rate": 1.0,
        "min_gain_to_split": 0.001,  # or a finished tree would go on to split rounding errors
        # The trees copy a linear model's terms, which need no regularisation.
        "min_data_in_leaf": 1,
        "min_data_per_group": 1,
        "cat_smooth": 1.0,
        "cat_l2": 0.0,
    }
    # The slowest go first, so that the cores finish together.
    return [deep_random, deep_greedy, small, stumps, linear]


def _steps(first_rate: float, rows: int) -> Parameters:
    """Newton's step overshoots where a rare outcome is common, so no tree may add more than 1."""
    rate = round(min(first_rate * max(rows / _GROWS_FROM, 1) ** 0.5, _MOST_LEARNING_RATE), 2)
    return {"learning_rate": rate, "max_delta_step": round(1 / rate, 2)}


def grid(data: Dataset) -> list[Parameters]:
    default = default_parameters(data)
    leaves, leaf_rows = int(default["num_leaves"]), int(default["min_data_in_leaf"])
    choices = {
        "num_leaves": [leaves // 2, leaves, leaves * 2],
        "learning_rate": [0.05, 0.1],
        "min_data_in_leaf": [leaf_rows, leaf_rows * 3],
        "feature_fraction": [0.5, 1.0],
        "lambda_l2": [3.0, 15.0],
    }
    return [{**default, **choice} for choice in ParameterGrid(choices)]
