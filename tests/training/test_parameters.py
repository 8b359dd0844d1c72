"""A user's own LightGBM parameters."""

import json

import lightgbm
import numpy as np
import pandas as pd
import pytest

import lifebelt
from lifebelt.training.fitting.overrides import RANGES
from tests.internals import small_grid, tuning_among
from tests.samples import brief_model

pytestmark = pytest.mark.filterwarnings("ignore::lifebelt.LifebeltWarning")


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    x, shop = rng.normal(size=(2, 300)), rng.integers(20, size=300)
    y = x[0] * x[1] + shop % 2 + rng.normal(size=300) > 0.5
    gaps = np.where(rng.random(300) < 0.1, np.nan, x[1])
    return pd.DataFrame({"a": x[0], "b": gaps, "shop": [f"shop {n}" for n in shop], "y": y})


def trees_of(model, folder):
    model.save(folder / "model.json")
    text = json.loads((folder / "model.json").read_text())["booster"]
    return lightgbm.Booster(model_str=text).dump_model()["tree_info"]


def test_aliases_and_text_give_the_same_model_and_shape_its_trees(frame, tmp_path):
    plain = {"num_leaves": 3, "num_iterations": 4, "bagging_fraction": 0.5}
    aliased = {"subsample": "0.5", "n_estimators": np.int64(4), "max_leaves": " 3"}
    model, again = (brief_model(frame, parameters=p) for p in (plain, aliased))
    assert model.id == again.id
    assert plain.items() <= model.describe()["provenance"]["parameters"].items()
    trees = trees_of(model, tmp_path)
    assert len(trees) <= 4 and {tree["num_leaves"] for tree in trees} == {3}
    assert all(tree["tree_structure"]["internal_count"] < 200 for tree in trees)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"num_leafs": 4}, "'num_leafs', which LightGBM does not have; did you mean num_lea"),
        ({"application": "binary"}, "cannot set application: the loss"),
        ({"linear_tree": True}, "cannot set linear_tree: a leaf"),
        ({"is_unbalance": True}, "cannot set is_unbalance: beta"),
        ({"boosting_type": "dart"}, "cannot set boosting_type to 'dart': it takes gbdt"),
        ({"device": "gpu"}, "cannot set device: only these"),
        ({"forcedsplits_filename": "splits.json"}, "cannot set forcedsplits_filename"),
        ({"eta": 0.1, "learning_rate": 0.2}, "sets learning_rate twice"),
        ({"num_leaves": 1}, "whole number from 2"),
        ({"num_leaves": 4.5}, "whole number from 2"),
        ({"num_leaves": "4 objective=huber"}, "whole number from 2"),
        ({"learning_rate": "nan"}, "a number from 0.0001 to 1"),
        ({"lambda_l2": None}, "a number from 0"),
        ({"data_sample_strategy": "goss", "bagging_fraction": 0.5}, "refused by LightGBM"),
        ({"top_rate": 0.3}, "top_rate, which does nothing without data_sample_strategy=goss"),
        ({"other_rate": 0.3}, "other_rate, which does nothing"),
        ({"bagging_freq": 2}, "does nothing without bagging_fraction"),
        ({"bagging_freq": 0, "subsample": 0.5}, "does nothing without a bagging_freq"),
        ({"monotone_penalty": 2}, "monotone_penalty, which does nothing"),
        (["num_leaves=4"], "as a dict"),
    ],
)
def test_a_refusal_names_the_parameter_and_the_reason(frame, parameters, message):
    with pytest.raises(lifebelt.LifebeltError, match=message):
        lifebelt.train(frame, target="y", parameters=parameters)


@pytest.mark.sampled(18)
@pytest.mark.parametrize(
    "parameters",
    [{name: limit} for name, limits in RANGES.items() for limit in limits if limit != 100_000]
    + [{"data_sample_strategy": "goss", "eta": 1}, {"extra_trees": "True"}],
    ids=str,
)
def test_each_limit_trains_and_is_explained_exactly(frame, parameters):
    goss = {"data_sample_strategy": "goss"}
    needs = {"top_rate": goss, "other_rate": goss, "bagging_freq": {"bagging_fraction": 1}}
    parameters = {"num_iterations": 3, **needs.get(next(iter(parameters)), {}), **parameters}
    try:
        model = brief_model(frame, increasing="a", parameters=parameters)
    except lifebelt.LifebeltError as error:
        # These leave no row, or ask for more than all of them.
        rates = parameters.get("top_rate"), parameters.get("other_rate")
        assert parameters.get("bagging_fraction") == 0.001 or 1 in rates
        assert "refused by LightGBM" in str(error)
        return
    answers = model.predict_frame(frame.head(20), explain="features")
    total = answers.filter(like="contribution_").sum(axis=1) + answers["expected_log_odds"]
    np.testing.assert_allclose(total, answers["log_odds"], atol=1e-9, equal_nan=False)


def test_random_splits_of_two_bins_can_set_missing_values_apart(frame):
    parameters = {"extra_trees": True, "max_bin": 2, "num_iterations": 10}
    model = brief_model(frame.assign(y=frame["b"].isna()), parameters=parameters)
    scored = model.predict_frame(frame)["probability"]
    assert scored[frame["b"].isna()].min() > scored[frame["b"].notna()].max()


def test_a_tiny_true_rate_does_not_flatten_the_probabilities():
    y = np.arange(1000) % 2
    x = np.random.default_rng(0).normal(size=1000) + y  # so the true log-odds rise by 1 for each 1
    sample = pd.DataFrame({"x": x, "y": y})
    model = brief_model(sample, true_rate=0.001, parameters={"num_leaves": 3, "num_iterations": 80})
    low, high = model.predict_frame(pd.DataFrame({"x": [-0.5, 1.5]}))["probability"]
    assert np.log(high / low) == pytest.approx(2, abs=0.5)


@pytest.mark.slow
def test_tuning_holds_them_fixed(frame, tmp_path):
    with tuning_among(small_grid):
        model = lifebelt.train(frame, target="y", tune=True, parameters={"max_depth": 1})
    assert max(tree["num_leaves"] for tree in trees_of(model, tmp_path)) == 2
