"""LightGBM's parameters: the defaults for a table's size, the recipes, and the grid."""

import math
from typing import NamedTuple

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
_LEAST_GAIN = 0.1  # in the whole table's log-likelihood, for more trees to be worth their time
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
    """A few very different ways to boost, sized for `rows` rows. See docs/method.md."""
    growth = min(max(rows / _GROWS_FROM, 1), _MOST_GROWTH)
    common: Parameters = {
        "num_iterations": 1500,
        "early_stopping_min_delta": _LEAST_GAIN / rows,
        # One category against the rest. LightGBM's splits into two sets overfit, and pass over
        # any category of fewer than ten rows.
        "max_cat_to_onehot": 256,
        "min_data_per_group": default_parameters(data, rows)["min_data_per_group"],
    }
    # More rows let shallow trees take longer steps, and deep trees have more leaves.
    shallow = {
        **common,
        "extra_trees": True,
        "min_data_in_leaf": max(2, min(5, rows // 50)),
        "lambda_l2": 3.0,
        "bagging_fraction": 0.8,
        "bagging_freq": 1,
    }
    deep = {
        **common,
        "num_leaves": round(32 * growth),
        "learning_rate": 0.05,
        "min_data_in_leaf": round(2 * growth),
    }
    stumps = {**shallow, "num_leaves": 2, "learning_rate": round(0.2 * growth**0.5, 2)}
    small = {**shallow, "num_leaves": 4, "learning_rate": round(0.1 * growth**0.5, 2)}
    deep_random = {**deep, "extra_trees": True, "lambda_l2": 1.0}
    deep_greedy = {
        **deep,
        "max_depth": round(6 * growth),
        "feature_fraction_bynode": 0.3,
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
