"""How a column is coded does not change what can be learnt from it."""

import re

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import lifebelt
from lifebelt.training.fitting.boosting import Boosting, fit
from lifebelt.training.fitting.parameters import recipes
from tests.internals import dataset

ROWS = 1200
CODINGS = [(1, 0), (1, 1), (1, -7), (1, 2019), (-1, 0), (-1, 500)]  # a sign, and a constant

DEEP_RANDOM, SMALL, STUMPS = 0, 2, 3  # places among the recipes


def table(high, **columns):
    """The outcome is likelier where `high`."""
    chance = np.where(high, 0.85, 0.15)
    columns["other"] = np.random.default_rng(9).integers(2, size=len(high))  # so no row is empty
    return pd.DataFrame({**columns, "y": np.random.default_rng(77).random(len(high)) < chance})


def learnt(frame, recipe=STUMPS, rounds=80, **options):
    """Each row's probability, from the saved text of a recipe with random splits."""
    data = dataset(frame, target="y", **options)
    parameters = recipes(data, len(data))[recipe]
    assert parameters["extra_trees"]
    boosting = Boosting(data, data, parameters, 1.5, 0)
    trees = boosting.trees(rounds)
    saved = lightgbm.Booster(model_str=trees.text).predict(data.schema.columns(data.matrix))
    assert trees.base_log_odds + saved == pytest.approx(boosting.held_out_raw() - np.log(1.5))
    return expit(trees.base_log_odds + saved)


def assert_learnt(probability, high):
    assert probability[high].min() > 0.65 and probability[~high].max() < 0.35


@pytest.mark.sampled(8)
@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("values", [2, 3, 4, 9])
def test_a_constant_or_a_reversal_changes_nothing(values, missing):
    random = np.random.default_rng(values)
    x = np.where(random.random(ROWS) < missing, np.nan, random.integers(values, size=ROWS))
    high = x == values - 1
    results = [
        learnt(table(high, x=sign * x + add), types={"x": "number"}) for sign, add in CODINGS
    ]
    for probability in results:
        assert_learnt(probability, high)
    for shifted in results[1:4]:
        np.testing.assert_array_equal(shifted, results[0])


@pytest.mark.sampled(6)
@pytest.mark.parametrize(("sign", "add"), CODINGS)
def test_codes_interact_and_missing_values_and_directions_are_learnt(sign, add):
    a, b, c = np.random.default_rng(0).integers([[2], [2], [3]], size=(3, ROWS))
    a, b, x = (sign * each + add for each in (a, b, c))
    assert_learnt(learnt(table(a != b, a=a, b=b), recipe=DEEP_RANDOM), a != b)
    assert_learnt(learnt(table(c == 1, x=np.where(c == 1, np.nan, x))), c == 1)
    direction = {"increasing" if sign > 0 else "decreasing": "x"}
    assert_learnt(learnt(table(c == 2, x=x), **direction), c == 2)


def test_a_column_of_more_values_than_bins_is_learnt_alike():
    x = np.random.default_rng(0).integers(-500, 500, ROWS).clip(None, 300) / 4
    plain, shifted, reversed_ = (
        learnt(table(x > 60, x=each), rounds=200) for each in (x, x + 999, -x)
    )
    np.testing.assert_array_equal(plain, shifted)
    assert np.abs(plain - reversed_).mean() < 0.03
    assert min(plain[x == 75].min(), reversed_[x == 75].min()) > 0.75


@pytest.mark.parametrize("days", [("2019-03-04", "2020-03-02"), ("1931-05-05", "1961-12-31")])
def test_two_dates_are_told_apart(days):
    is_later = np.arange(ROWS) % 3 == 0
    frame = table(is_later, day=pd.to_datetime(np.take(days, is_later)))
    assert_learnt(learnt(frame, types={"day": "date"}), is_later)


def test_every_category_can_be_drawn():
    code = np.arange(ROWS) % 24
    data = dataset(table(code % 2 == 0, town=[f"town {each}" for each in code]), target="y")
    text = fit(data, recipes(data, len(data))[STUMPS], 300, 1.5, 0).text
    assert len(set(re.findall("cat_threshold=(.*)", text))) == 24


def test_held_out_rows_are_scored_as_the_saved_trees_score_them():
    x = np.arange(ROWS) % 7 - 3.0
    data = dataset(table(x > 0, x=np.append(x[:-4], [np.nan, -9, 0.4, 9])), target="y")
    train, held_out = data.take(np.arange(ROWS - 4)), data.take(np.arange(ROWS - 9, ROWS))
    boosting = Boosting(train, held_out, recipes(data, len(data))[SMALL], 1, 0)
    trees = boosting.trees(20)
    saved = lightgbm.Booster(model_str=trees.text).predict(held_out.matrix)
    assert boosting.held_out_raw() == pytest.approx(trees.base_log_odds + saved)


@pytest.mark.slow
def test_a_trained_model_shows_only_thresholds_between_real_values():
    random = np.random.default_rng(0)
    sex, size = random.integers(1, 3, ROWS), random.choice([10, 20, 40, np.nan], ROWS)
    model = lifebelt.train(table((sex == 2) & np.isnan(size), sex=sex, size=size), target="y")
    points = model.describe()["split_points"]
    assert points["sex"] == pytest.approx([1.5])
    assert set(np.round(points["size"], 6)) <= {15, 30}
    one, two = model.predict([{"sex": 1}, {"sex": 2}])
    assert abs(one["probability"] - two["probability"]) > 0.5
