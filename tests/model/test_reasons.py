"""Reasons, and changes against a brute-force search."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lifebelt.model.records.rounding import roundest_from
from tests.samples import MAN, churn_rows, model_document


def test_reasons_are_the_strongest_pushes_towards_the_prediction(api, kaggle_rows):
    answers = api.post("/predict?explain=reasons&explain=features", json=kaggle_rows[:200]).json()
    for answer in answers:
        sign = 1 if answer["prediction"] == "survived" else -1
        pushes = [each for each in answer["feature_contributions"].items() if sign * each[1] > 0]
        pushes.sort(key=lambda each: -abs(each[1]))
        assert [(r["feature"], r["contribution"]) for r in answer["reasons"]] == pushes[:4]


def test_a_reason_gives_the_value_used_and_marks_a_filled_one(api, model):
    record = {"pclass": 3, "sex": "male", "age": 30}
    reasons = api.post("/predict?explain=reasons", json=record).json()["reasons"]
    assert (reasons[0]["value"], reasons[0]["text"]) == (
        "Mr",
        "Title is Mr (filled in), which lowers the probability of 'survived'.",
    )
    assert "Class is Third, which" in str(reasons)
    frame = pd.DataFrame([{**record, "age": -1}, {**record, "title": "Mr"}, record])
    texts = model.predict_frame(frame, explain="reasons")["reasons"]
    assert ["Mr (filled in)" in text for text in texts[1:]] == [False, True]


def flipping(model, record, name, values):
    """Those of `values` that give a valid record with the other prediction."""
    scored = model.predict_frame(pd.DataFrame([record, *({**record, name: v} for v in values)]))
    now, *others = scored["prediction"].fillna(scored["prediction"][0])
    return [value for value, other in zip(values, others, strict=True) if other != now]


def assert_matches_brute_force(model, record, grids):
    answer = model.predict(record, explain="changes")
    changes = {change["feature"]: change for change in answer["changes"]}
    for name, values in grids.items():
        found = flipping(model, record, name, values)
        assert bool(found) == (name in changes), name
        if not found:
            continue
        change = changes[name]
        posted = model.predict({**record, name: change["to"]})
        assert posted["probability"] == change["probability"]
        assert posted["prediction"] != answer["prediction"]
        if isinstance(values[0], float) and change["from"] is not None:
            nearest = min(found, key=lambda value: abs(value - change["from"]))
            low, high = sorted((nearest, change["to"]))
            points = model.describe()["split_points"][name]
            assert not [point for point in points if low <= point < high], "not the same interval"


def around_splits(booster, column, low, high):
    """Both sides of every threshold in LightGBM's own dump, and an even grid."""
    splits = booster.trees_to_dataframe().query(f"split_feature == '{column}'")
    limits = splits["threshold"].to_numpy(float)
    values = np.concatenate([limits, np.nextafter(limits, np.inf), np.linspace(low, high, 200)])
    return np.unique(values[(values >= low) & (values <= high)]).tolist()


@pytest.fixture(scope="module")
def passenger_grids(model_path):
    booster = lightgbm.Booster(model_str=model_document(model_path)["booster"])
    return {
        "sex": ["female", "male"],
        "age": [
            *around_splits(booster, "Column_1", 0.42, 80),
            *np.nextafter([15.0, 25.0], 0),
            15.0,
            25.0,
        ],
        "fare": around_splits(booster, "Column_2", 0, 512.3292),
        "pclass": [1, 2, 3],
        "family": [float(count) for count in range(11)],
        "title": ["Mr", "Mrs", "Miss", "Master", "Other"],
        "embarked": ["C", "Q", "S"],
    }


@pytest.mark.slow
@settings(max_examples=25)
@given(
    st.fixed_dictionaries(
        {"sex": st.sampled_from(["male", "female"]), "pclass": st.integers(1, 3)},
        optional={
            "age": st.floats(0, 100),
            "fare": st.floats(0, 100),
            "sibsp": st.integers(0, 4),
            "title": st.just("Other"),
            "embarked": st.sampled_from("CQS"),
        },
    )
)
def test_a_passengers_changes_are_those_of_a_brute_force_search(model, passenger_grids, record):
    assert_matches_brute_force(model, record, passenger_grids)


def test_a_tables_changes_are_too(churn, churn_path):
    described = {feature["name"]: feature for feature in churn.describe()["features"]}
    days = pd.date_range(*(described["joined"]["dates"][end] for end in ("earliest", "latest")))
    booster = lightgbm.Booster(model_str=model_document(churn_path)["booster"])
    # Of LightGBM's columns, only that of 'months' ranges from 1 to 71.
    ranges = booster.dump_model()["feature_infos"].items()
    [column] = [name for name, r in ranges if (r["min_value"], r["max_value"]) == (1, 71)]
    for record in churn_rows(6, seed=3):
        near = days[abs(days - pd.Timestamp(record["joined"])) <= pd.Timedelta(days=3660)]
        grids = {name: described[name]["categories"] for name in ("plan", "branch", "paperless")}
        grids |= {"months": around_splits(booster, column, 1, 71), "joined": list(near.astype(str))}
        assert_matches_brute_force(churn, record, grids)


@pytest.mark.parametrize(
    ("near", "far", "whole", "roundest"),
    [
        (26.2667, 52.3, False, 30),
        (5095.5, 5316, False, 5100),
        (3.5, 500, False, 4),
        (7.8875, 7.7, False, 7.8),
        (0.028589999999999997, 0.02861, False, 0.0286),
        (1e-35, 7.3, False, 1),
        (1e-35, -4, False, 0),
        (-2.5, -1, True, -2),
        (2.2, 2.8, True, None),
    ],
)
def test_a_change_is_as_round_as_its_interval_allows(near, far, whole, roundest):
    assert roundest_from(near, far, whole) == roundest


def test_vary_limits_the_features(api):
    record = {"pclass": 2, "sex": "male", "age": 30}
    every = api.post("/predict?explain=changes", json=record).json()["changes"]
    some = api.post("/predict?explain=changes&vary=AGE&vary=fare", json=record).json()["changes"]
    assert some == [change for change in every if change["feature"] == "age"] != every
    for query in ("explain=changes&vary=agee", "vary=age"):
        assert api.post(f"/predict?{query}", json=MAN).json()["detail"][0]["loc"] == [
            "query",
            "vary",
        ]


@pytest.mark.parametrize(
    ("title", "age", "warns"), [("Master", 60, 1), ("Mr", 4, 1), ("Master", 4, 0)]
)
def test_a_title_that_does_not_suit_the_age_is_warned_of(api, title, age, warns):
    warnings = api.post("/predict", json={**MAN, "title": title, "age": age}).json()["warnings"]
    assert [warning["field"] for warning in warnings] == ["title"] * warns
