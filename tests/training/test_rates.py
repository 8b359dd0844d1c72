"""A category of many values, which the trees read as its outcome rate and its count."""

import math
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss

from lifebelt.training.fitting.rates import learn_rates
from tests.internals import dataset
from tests.samples import brief_model, model_document

pytestmark = pytest.mark.filterwarnings("ignore::lifebelt.LifebeltWarning")


def visits(rows, shops=300, seed=0, effect=1.0):
    """Each shop has a leaning of its own. `truth` is a row's probability."""
    random = np.random.default_rng(seed)
    shop, x = random.integers(shops, size=rows), random.normal(size=rows)
    truth = expit(effect * (x + np.random.default_rng(99).normal(size=shops)[shop]))
    frame = pd.DataFrame({"shop": [f"s{each}" for each in shop], "x": x})
    return frame.assign(y=random.random(rows) < truth), truth


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    frame, path = visits(6000)[0], tmp_path_factory.mktemp("rates") / "model.json"
    frame.loc[:99, "shop"] = None
    return brief_model(frame, out=path), model_document(path), frame


def test_the_shops_leanings_are_learnt(trained):
    unseen, truth = visits(6000, seed=1)
    loss = log_loss(unseen.y, trained[0].predict_frame(unseen)["probability"])
    best, without_shops = log_loss(unseen.y, truth), log_loss(unseen.y, expit(0.83 * unseen.x))
    assert loss < (best + without_shops) / 2


def test_the_file_holds_each_count_and_the_prior(trained):
    model, document, frame = trained
    shop = document["schema"]["features"][0]
    counts = 2 ** np.floor(np.log2(frame.shop.value_counts()[shop["categories"]]))
    assert shop["counts"] == [0, *counts, 64]
    assert shop["rates"][0] == pytest.approx(frame.y.mean(), abs=1e-6)
    assert model.describe()["features"][0]["rates"] == []


def test_scores_and_shap_values_are_lightgbms(trained):
    model, document, _ = trained
    shop = document["schema"]["features"][0]
    names = ["never seen", *shop["categories"], None]
    x = np.linspace(-2, 2, len(names))
    booster = lightgbm.Booster(model_str=document["booster"])
    theirs = booster.predict(np.c_[shop["rates"], shop["counts"], x], pred_contrib=True)
    records = [{"shop": name, "x": each} for name, each in zip(names, x, strict=True)]
    answers = model.predict(records, explain="features")
    assert [each["log_odds"] for each in answers] == pytest.approx(
        document["base_log_odds"] + theirs.sum(axis=1)
    )
    ours = [[each["feature_contributions"][name] for name in ("shop", "x")] for each in answers]
    np.testing.assert_allclose(ours, np.c_[theirs[:, :2].sum(axis=1), theirs[:, 2]], atol=1e-9)


def test_paths_name_the_records_own_shop(trained):
    answer = trained[0].predict({"shop": "s7", "x": 0}, explain="paths")
    conditions = [each for path in answer["paths"] for each in path["conditions"]]
    on_shop = [each for each in conditions if each["feature"] == "shop"]
    assert on_shop and all("s7" in each["values"] for each in on_shop)


def test_two_categories_rates_are_a_weighted_ridge_regression():
    frame, random = visits(6000)[0], np.random.default_rng(3)
    frame["item"] = [f"i{each}" for each in random.integers(200, size=len(frame))]
    weights = random.uniform(1, 9, len(frame))
    data = dataset(frame.assign(w=weights), target="y", weight="w")
    shop, _, item = learn_rates(data).schema.features
    prior = np.average(frame.y, weights=weights)
    ridge = Ridge(alpha=2.5 / (prior * (1 - prior)), fit_intercept=False)
    ridge.fit(pd.get_dummies(frame[["shop", "item"]]), frame.y - prior, weights / weights.mean())
    assert shop.rates[1:-1] + item.rates[1:-1] == pytest.approx(prior + ridge.coef_, abs=1e-3)


def test_renaming_the_values_changes_nothing():
    frame = visits(3000)[0]
    renamed = frame.assign(shop="z" + frame.shop.str[::-1])
    first, second = (brief_model(each).predict_frame(each) for each in (frame, renamed))
    np.testing.assert_array_equal(first["probability"], second["probability"])


def test_a_groups_labels_and_copies_do_not_reach_its_own_columns():
    data = dataset(visits(3000)[0], target="y")
    data = replace(data, groups=np.arange(len(data)) // 2)
    # Two of the group's rows swap outcomes, so that the prior stays as it is.
    group = np.flatnonzero(data.labels[::2] != data.labels[1::2])[0]
    own = data.groups == group
    swapped = replace(data, labels=np.where(own, 1 - data.labels, data.labels))
    before, after = (learn_rates(each).cross_fitted_columns(each) for each in (data, swapped))
    np.testing.assert_array_equal(before[own], after[own])
    assert (before[~own] != after[~own]).any()

    copied = data.take(np.r_[np.arange(len(data)), np.flatnonzero(data.labels)])
    counts = learn_rates(copied).cross_fitted_columns(copied)[: len(data), 1]
    np.testing.assert_array_equal(counts, before[:, 1])


@pytest.mark.parametrize("role", [None, "group", "time", "weight"])
def test_a_random_outcome_has_an_auc_of_a_half(role):
    frame = visits(20_000, shops=5000, effect=0)[0]
    random, options = np.random.default_rng(1), {role: role} if role else {}
    if role == "group":  # a customer keeps to one shop, and has one outcome
        frame = frame.loc[frame.index.repeat(2)].rename_axis("group").reset_index()
    elif role:
        frame[role] = random.uniform(1, 3, len(frame))
    described = brief_model(frame, **options).describe()
    assert described["features"][0]["encoding"] == "rate"
    standard_error = 1 / math.sqrt(3 * 4000)  # of the AUC on a held-out fifth
    assert described["metrics"]["auc"] == pytest.approx(0.5, abs=3 * standard_error)


def test_a_flag_rate_among_ties_does_not_flatter_the_precision():
    frame, unseen = (visits(10_000, 2500, seed)[0].drop(columns="x") for seed in (0, 1))
    model = brief_model(frame, parameters={"num_iterations": 1, "num_leaves": 8}, flag_rate=0.3)
    precision = unseen.y[model.predict_frame(unseen)["outcome"]].mean()
    assert model.describe()["metrics"]["precision"] == pytest.approx(precision, abs=0.05)
