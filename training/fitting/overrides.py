"""The LightGBM parameters that a user may set, and why the others are refused.

LightGBM itself ignores an unknown name, and some of the values that it accepts crash it later. So
only what is listed here gets through.
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from lifebelt.model.errors import OptionError
from lifebelt.model.values import Value
from lifebelt.model.wording import excerpt

_MOST_INT = 2**31 - 1  # LightGBM's limit
_SHARE, _AMOUNT, _COUNT = (0.001, 1.0), (0.0, 1e9), (1, _MOST_INT)

# Each parameter's minimum and maximum. If they are integers, the value must be one too.
RANGES: Mapping[str, tuple[float, float]] = {
    "num_iterations": (1, 100_000),
    "learning_rate": (0.0001, 1.0),
    "num_leaves": (2, 4096),  # LightGBM sets aside a histogram for each, before it grows a tree
    "max_depth": (-1, _MOST_INT),
    "min_data_in_leaf": _COUNT,
    "min_sum_hessian_in_leaf": _AMOUNT,
    "min_gain_to_split": _AMOUNT,
    "lambda_l1": _AMOUNT,
    "lambda_l2": _AMOUNT,
    "max_delta_step": _AMOUNT,
    "path_smooth": _AMOUNT,
    "monotone_penalty": _AMOUNT,
    "bagging_fraction": _SHARE,
    "bagging_freq": (0, _MOST_INT),
    "top_rate": _SHARE,
    "other_rate": _SHARE,
    "feature_fraction": _SHARE,
    "feature_fraction_bynode": _SHARE,
    "max_bin": (2, 4096),
    "min_data_in_bin": _COUNT,
    "bin_construct_sample_cnt": (100, _MOST_INT),
    "max_cat_to_onehot": _COUNT,
    "max_cat_threshold": (1, 4096),
    "min_data_per_group": _COUNT,
    "cat_l2": _AMOUNT,
    "cat_smooth": _AMOUNT,
}
CHOICES: Mapping[str, Mapping[str, Value]] = {
    "extra_trees": {"true": True, "false": False, "1": True, "0": False},
    "data_sample_strategy": {"bagging": "bagging", "goss": "goss"},
    # dart rewrites earlier trees, which defeats early stopping, and rf averages its trees.
    "boosting": {"gbdt": "gbdt"},
}
_REFUSED = {
    "the loss is Lifebelt's own": ("objective", "metric", "num_class", "sigmoid"),
    "beta weighs the outcomes": (
        "scale_pos_weight",
        "is_unbalance",
        "pos_bagging_fraction",
        "neg_bagging_fraction",
    ),
    "a leaf must hold one number, to be scored and explained exactly": ("linear_tree",),
    "use the options increasing and decreasing": ("monotone_constraints",),
    "use the option seed": ("seed", "bagging_seed", "feature_fraction_seed", "extra_seed"),
    "cross-validation stops the trees; num_iterations limits them": ("early_stopping_round",),
    "each booster has one thread; OMP_NUM_THREADS limits the cores": ("num_threads",),
    "the trees' columns are not the table's": (
        "categorical_feature",
        "feature_contri",
        "interaction_constraints",
        "max_bin_by_feature",
    ),
}


def read_parameters(given: object) -> dict[str, Value]:
    """The parameters by their main names. A value may be text, as from a command line."""
    option = "parameters"
    if given is not None and not isinstance(given, Mapping):
        raise OptionError(option, f"takes a value for each name, as a dict; got {excerpt(given)}")
    if not given:
        return {}
    main_names = _main_names()
    parameters: dict[str, Value] = {}
    for alias, value in given.items():
        name = main_names.get(alias)
        if name is None:
            close = get_close_matches(str(alias).lower(), main_names, 1)
            hint = f"; did you mean {close[0]}?" if close else ""
            raise OptionError(option, f"names {excerpt(alias)}, which LightGBM does not have{hint}")
        if name in parameters:
            raise OptionError(option, f"sets {name} twice, once as {alias}")
        try:
            parameters[name] = _read(name, value)
        except ValueError as error:
            raise OptionError(option, f"cannot set {alias}{error}") from None
    if "bagging_fraction" in parameters:
        parameters.setdefault("bagging_freq", 1)  # without which LightGBM ignores it
    _check_effect(parameters)
    return dict(sorted(parameters.items()))


def _check_effect(parameters: Mapping[str, Value]) -> None:
    """LightGBM ignores some parameters unless another is set."""
    is_goss = parameters.get("data_sample_strategy") == "goss"
    fraction, frequency = parameters.get("bagging_fraction"), parameters.get("bagging_freq")
    for name, has_effect, needed in (
        ("top_rate", is_goss, "data_sample_strategy=goss"),
        ("other_rate", is_goss, "data_sample_strategy=goss"),
        ("bagging_freq", fraction or not frequency, "bagging_fraction"),
        ("bagging_fraction", frequency or fraction == 1, "a bagging_freq above 0"),
    ):
        if name in parameters and not has_effect:
            raise OptionError("parameters", f"sets {name}, which does nothing without {needed}")


def _main_names() -> dict[str, str]:
    """Each of LightGBM's names and aliases, with the main name that it stands for."""
    from lightgbm.basic import _ConfigAliases  # LightGBM has no public list

    aliases = _ConfigAliases._get_all_param_aliases()
    return {alias: name for name, names in aliases.items() for alias in names}


def _read(name: str, value: Any) -> Value:
    """Raises ValueError with the rest of a sentence that starts "cannot set NAME"."""
    text = str(value).strip().lower()
    if name in CHOICES:
        if text not in CHOICES[name]:
            raise ValueError(f" to {excerpt(value)}: it takes {' or '.join(CHOICES[name])}")
        return CHOICES[name][text]
    if name not in RANGES:
        reason = next((why for why, names in _REFUSED.items() if name in names), None)
        raise ValueError(
            f": {reason or 'only these may be set: ' + ', '.join([*RANGES, *CHOICES])}"
        )
    least, most = RANGES[name]
    number = math.nan
    with suppress(ValueError):
        number = float(text)
    if isinstance(least, int):
        if least <= number <= most and number.is_integer():
            return int(number)
        raise ValueError(f" to {excerpt(value)}: it takes a whole number from {least} to {most:,}")
    if least <= number <= most:
        return number
    raise ValueError(f" to {excerpt(value)}: it takes a number from {least:g} to {most:,.0f}")
