"""Changes, against a brute-force search."""

import re

import lightgbm
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lifebelt
from lifebelt.model.records.rounding import roundest_from
from tests.samples import MAN, PASSENGERS, churn_rows, model_document, train_briefly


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
            "embarked": st.sampled_from("CQS"),
        },
    )
)
def test_a_passengers_changes_are_those_of_a_brute_force_search(model, passenger_grids, record):
    grids = {name: values for name, values in passenger_grids.items() if name != "title"}
    assert_matches_brute_force(model, record, grids)


def suits(rows, leader):
    """Whether each row's title goes with its sex, or with its age."""
    if leader == "sex":
        sexes = rows.title.map({"Mr": "male", "Master": "male", "Mrs": "female", "Miss": "female"})
        return sexes.isna() | (sexes == rows.sex)
    is_adults = rows.title.isin(["Mr", "Mrs", "Other"])
    return ~(((rows.title == "Master") & (rows.age >= 15)) | (is_adults & (rows.age < 15)))


@pytest.fixture(scope="module")
def passengers():
    """All 891, as the page's form holds them."""
    rows = pd.read_csv(PASSENGERS).rename(columns=str.lower)
    titles = rows.name.str.extract(r", (\w+)\.")[0]
    titles = titles.replace({"Mlle": "Miss", "Ms": "Miss", "Mme": "Mrs"})
    rows["title"] = titles.where(titles.isin(["Mr", "Mrs", "Miss", "Master"]), "Other")
    rows["family"] = rows.sibsp + rows.parch
    return rows[["sex", "age", "fare", "pclass", "family", "title", "embarked"]]


@pytest.fixture(scope="module")
def their_answers(make_api, passengers):
    api = make_api(max_records_changes=891)
    body = passengers.to_json(orient="records")
    return api.post("/predict?explain=changes", content=body).json()


@pytest.mark.slow
def test_python_gives_the_same_changes_as_the_service(model, passengers, their_answers):
    records = passengers[::10].to_dict("records")
    changes = [answer["changes"] for answer in model.predict(records, explain="changes")]
    assert changes == [answer["changes"] for answer in their_answers[::10]]


@pytest.mark.parametrize("value", ["true", "false", "maybe"])
def test_follow_is_ignored_like_any_unknown_parameter(api, value):
    man = {"sex": "male", "age": 30, "pclass": 2, "title": "Mr"}
    answer = api.post(f"/predict?explain=changes&vary=sex&follow={value}", json=man).json()
    assert [change["also"] for change in answer["changes"]] == [{"title": "Mrs"}]


@pytest.mark.slow
def test_every_passengers_changes_do_what_they_say(model, passengers, their_answers):
    records = passengers.to_dict("records")
    changes = [
        (row, each) for row, answer in enumerate(their_answers) for each in answer["changes"]
    ]
    sent = pd.DataFrame(
        records[row] | {each["feature"]: each["to"]} | each.get("also", {}) for row, each in changes
    )
    fits = {leader: suits(sent, leader) for leader in ("sex", "age")}
    for at, posted in enumerate(model.predict(sent, explain="none")):
        row, change = changes[at]
        assert posted["probability"] == change["probability"]
        assert posted["prediction"] != their_answers[row]["prediction"]
        assert change["to"] != change["from"]
        assert fits["sex"][at] and (fits["age"][at] or change["feature"] not in ("age", "title"))
        old, new = records[row]["title"], sent.title[at]
        follows = old != new and change["feature"] != "title"
        assert (f", and so Title were {new} rather than {old}," in change["text"]) == follows
        assert ("also" in change) == follows


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sex", "age", "title"])
def test_every_passenger_is_offered_what_flips_the_answer(
    model, passengers, their_answers, passenger_grids, name
):
    rows = passengers.assign(now=[answer["prediction"] for answer in their_answers])
    tried = pd.concat(
        rows[rows[name] != value].assign(**{name: value}) for value in passenger_grids[name]
    )
    if name == "title":
        tried = tried[suits(tried, "sex") & suits(tried, "age")]
    else:
        tried["title"] = tried.title.where(suits(tried, name))
    with pytest.warns(lifebelt.LifebeltWarning):
        scored = model.predict_frame(tried)
    assert scored.error.isna().all()
    offered = {
        row
        for row, answer in enumerate(their_answers)
        if name in [change["feature"] for change in answer["changes"]]
    }
    assert offered == set(tried.index[scored.prediction != tried.now]) != set()


def test_a_title_in_a_name_and_a_fare_that_was_filled_in_follow_too(api, model):
    def changed(record, name):
        answer = api.post(f"/predict?explain=changes&vary={name}", json=record)
        [change] = answer.json()["changes"]
        posted = model.predict(record | {name: change["to"]} | change["also"])
        assert posted["probability"] == change["probability"]
        return change["also"]

    man = {"sex": "male", "age": 30, "pclass": 2, "name": "Braund, Mr. Owen"}
    assert changed(man, "sex") == {"title": "Mrs"}
    woman = {"sex": "female", "age": 30, "pclass": 3, "family": 5}
    assert changed(woman, "pclass") in ({"fare": 14.25}, {"fare": 60.2875})


@pytest.mark.slow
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


@pytest.mark.parametrize("leaves", [8, 31, 100])  # masks of two widths, and LightGBM's own scoring
def test_a_wide_models_changes_are_too(leaves):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.integers(9, size=(800, 30)).astype(float)).add_prefix("x")
    labels = rows.x0 + rows.x14 - rows.x29 + random.logistic(size=800) > 4
    parameters = {"objective": "binary", "num_leaves": leaves, "min_data_in_leaf": 2}
    parameters |= {"verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(rows, labels), 20)
    model = lifebelt.from_lightgbm(booster, rows)
    for record, answer in zip(
        rows.values, model.predict(rows[:8], explain="changes"), strict=False
    ):
        tried = np.tile(record, (30, 9, 1))
        tried[range(30), :, range(30)] = range(9)
        truth = booster.predict(tried.reshape(-1, 30), num_threads=1).reshape(30, 9)
        flips = (truth >= 0.5) != (answer["probability"] >= 0.5)
        assert [each["feature"] for each in answer["changes"]] == list(rows.columns[flips.any(1)])
        for change in answer["changes"]:
            column = rows.columns.get_loc(change["feature"])
            [changed] = booster.predict([np.where(np.arange(30) == column, change["to"], record)])
            assert change["probability"] == pytest.approx(changed, abs=1e-12)


def test_every_explanation_holds_with_text_a_dates_age_and_a_threshold_for_each_record():
    random = np.random.default_rng(0)
    amount, days = random.lognormal(4, 1, 600).round(2), random.integers(300, size=600)
    urgent = random.random(600) < 0.3
    paid = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(360, size=600), "D")
    frame = pd.DataFrame(
        {
            "note": np.where(urgent, "send it urgently", "the usual order"),
            "amount": amount,
            "opened": (paid - pd.to_timedelta(days, "D")).astype(str),
            "paid": paid.astype(str),
        }
    )
    fraud = random.logistic(size=600) < 2 * urgent + np.log(amount) / 2 - days / 40 - 1
    options = {"types": {"note": "text"}, "time": "paid", "cost": "amount", "false_alarm_cost": 10}
    model, _ = train_briefly(frame.assign(y=fraud), **options)
    records = frame[:20].to_dict("records")
    records += [{**records[0], gap: None} for gap in frame.columns]
    answers = model.predict(records, explain=["features", "reasons", "paths", "changes"])

    changed = set()
    for record, answer in zip(records, answers, strict=True):
        pushes = answer["feature_contributions"]
        total = answer["expected_log_odds"] + sum(pushes.values())
        assert total == pytest.approx(answer["log_odds"])
        assert answer["paths"][-1]["probability"] == pytest.approx(answer["probability"])
        sign = 1 if answer["probability"] >= answer["threshold"] else -1
        assert all(sign * pushes[reason["feature"]] > 0 for reason in answer["reasons"])
        for change in answer["changes"]:
            posted = model.predict(record | {change["feature"]: change["to"]})
            assert posted["probability"] == change["probability"]
            assert posted["prediction"] != answer["prediction"]
            assert ("threshold" in change["text"]) == (change["feature"] == "amount")
            changed.add(change["feature"])
    assert changed == {"amount", "opened"}
    assert all(words in str(answers) for words in ("word score of note", "days since opened"))
    amounts = np.geomspace(amount.min() * 1.001, amount.max() * 0.999, 300).tolist()
    for record in records[:5]:
        assert bool(flipping(model, record, "amount", amounts)) == bool(
            model.predict(record, explain="changes", vary="amount")["changes"]
        )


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


def test_a_probability_near_the_threshold_gets_the_digits_that_show_its_side(model):
    man = {"sex": "male", "age": 30, "pclass": 2}
    [change] = model.predict(man, explain="changes", vary="sex")["changes"]
    near = change["probability"] - 0.0001
    [change] = model.predict(man, explain="changes", vary="sex", threshold=near)["changes"]
    assert float(re.search(r"([\d.]+)%", change["text"])[1]) / 100 > near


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
