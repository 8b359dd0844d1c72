"""LightGBM's parameters: the defaults for a table's size, the recipes, and the grid."""

import math
from typing import NamedTuple

from sklearn.model_selection import ParameterGrid

from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.boosting import Parameters
from lifebelt.training.fitting.folds import ONE_FOLD_FROM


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
_MEDIUM_FROM = 10_000  # rows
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


def recipes(data: Dataset) -> list[Parameters]:
    """A few very different ways to boost, one of which suits most tables. See docs/method.md."""
    default = default_parameters(data)
    if len(data) >= ONE_FOLD_FROM:
        return [default]
    common: Parameters = {
        "num_iterations": 1500,
        # One category against the rest. LightGBM's splits into two sets overfit, and pass over
        # any category of fewer than ten rows.
        "max_cat_to_onehot": 256,
        "min_data_per_group": default["min_data_per_group"],
    }
    bagged = {
        **common,
        "min_data_in_leaf": max(2, min(5, len(data) // 50)),
        "lambda_l2": 3.0,
        "bagging_fraction": 0.8,
        "bagging_freq": 1,
    }
    deep = {
        **common,
        "num_leaves": 32,
        "learning_rate": 0.05,
        "min_data_in_leaf": 2,
        "lambda_l2": 1.0,
    }
    stumps = {**bagged, "extra_trees": True, "num_leaves": 2, "learning_rate": 0.2}
    small = {**bagged, "extra_trees": True, "num_leaves": 4, "learning_rate": 0.1}
    medium = {
        **bagged,
        "num_leaves": 12,
        "learning_rate": 0.05,
        "feature_fraction": 0.5,
        "max_bin": 63,
    }
    deep_random = {**deep, "extra_trees": True}
    deep_greedy = {
        **deep,
        "max_depth": 6,
        "feature_fraction_bynode": 0.3,
        "max_bin": 63,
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
    if len(data) < _MEDIUM_FROM:
        return [deep_random, deep_greedy, small, stumps, linear]
    return [deep_random, deep_greedy, medium, small, linear]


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
    candidates: list[Parameters] = [{**default, **choice} for choice in ParameterGrid(choices)]
    return candidates + [recipe for recipe in recipes(data) if recipe != default]


def without_recipes(data: Dataset, candidates: list[Parameters]) -> list[Parameters]:
    """The candidates that are not recipes, or else the defaults."""
    excluded = recipes(data) if len(data) < ONE_FOLD_FROM else []
    return [each for each in candidates if each not in excluded] or [default_parameters(data)]
