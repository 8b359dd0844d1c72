"""Validation that matches use, rules of the domain, and decisions."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk

import lifebelt
from lifebelt import LifebeltError
from lifebelt.training import trainer
from lifebelt.training.fitting import boosting
from lifebelt.training.fitting.folds import folds, held_out_fifth
from lifebelt.training.report.plots import distinct_labels
from tests import internals
from tests.commands import run
from tests.samples import FEW_TREES, brief_model, train_briefly, with_warnings


def panel(people, seed=0, years=8):
    """Each person has a hidden leaning, and traits that give away who they are and nothing else."""
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), years)
    x = random.normal(size=len(person))
    log_odds = x + random.normal(0, 3, people)[person]
    return pd.DataFrame(
        {
            "code": person * 7 + seed * 10**5,
            "year": 1980 + np.tile(np.arange(years), people),
            "height": random.normal(size=people).round(3)[person],
            "school": random.integers(9, size=people)[person],
            "x": x,
            "y": random.logistic(size=len(person)) < log_odds,
        }
    )


def loans(rows, seed=0, base=-1.0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["debt", "income", "wave"])
    log_odds = base + frame["debt"] + np.sin(3 * frame["debt"]) - frame["income"] / 2
    return frame.assign(y=np.where(random.logistic(size=rows) < log_odds, "bad", "good"))


def warnings_of(frame):
    return " ".join(train_briefly(frame)[1])


@pytest.mark.quality
def test_with_groups_the_metrics_are_those_of_unseen_people():
    frame, unseen = panel(400), panel(1000, seed=1)
    flattered = lifebelt.train(frame, target="y", types={"code": "number"})
    model = lifebelt.train(frame, target="y")
    real = model.evaluate(unseen)["auc"]
    assert model.describe()["metrics"]["auc"] == pytest.approx(real, abs=0.05)
    assert flattered.describe()["metrics"]["auc"] > real + 0.1
    assert "code" in model.describe()["ignored"]


@pytest.mark.quality
def test_with_time_the_loss_is_that_of_later_rows():
    random = np.random.default_rng(0)
    day, (a, b) = np.arange(5500), random.normal(size=(2, 5500))
    angle = day / 400  # the rule keeps turning from one feature to the other
    y = random.logistic(size=5500) < 3 * (a * np.cos(angle) + b * np.sin(angle))
    frame = pd.DataFrame({"day": day, "a": a, "b": b, "y": y})
    past, future = frame[:5000].sample(frac=1, random_state=0), frame[5000:]
    model = lifebelt.train(past, target="y", time="day")
    real = model.evaluate(future)["log_loss"]
    plain = lifebelt.train(past, target="y", types={"day": "number"})
    assert model.describe()["metrics"]["log_loss"] == pytest.approx(real, abs=0.03)
    assert plain.describe()["metrics"]["log_loss"] < plain.evaluate(future)["log_loss"] - 0.15


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{"group": "code"}, {"time": "year"}, {"group": "code", "time": "year"}], ids=str
)
def test_no_group_or_future_row_crosses_a_fold_even_in_tuning(options, monkeypatch):
    frame = panel(60).assign(x=lambda frame: np.arange(len(frame)) + 0.5)  # x tells the row
    data = internals.dataset(frame, target="y", **options)
    place = data.schema.places()["x"]
    pairs = [
        (data.matrix[a], data.matrix[b]) for a, b in (*folds(data, 0), held_out_fifth(data, 0))
    ]

    def spy(owner, name, note):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: note(*given) or real(*given))

    final_fits = []

    def note_fit(booster, train, held_out, *_):
        if held_out is None:
            final_fits.append(train.matrix)
        else:
            pairs.append((train.matrix, held_out.matrix))

    spy(boosting.Boosting, "__init__", note_fit)
    spy(boosting.Trees, "log_odds", lambda _, matrix: pairs.append((final_fits[-1], matrix)))
    spy(trainer, "baseline_log_odds", lambda train, matrix: pairs.append((train.matrix, matrix)))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # so that the search stays in this process
    with internals.tuning_among(internals.only_the_defaults):
        lifebelt.train(frame, target="y", tune=True, **options)

    assert len(pairs) >= 15
    for matrices in pairs:
        fitted, measured = (frame.iloc[matrix[:, place].astype(int)] for matrix in matrices)
        assert "group" not in options or set(fitted["code"]).isdisjoint(measured["code"])
        assert "time" not in options or fitted["year"].max() < measured["year"].min()


def test_with_time_other_dates_have_an_age():
    random = np.random.default_rng(0)
    applied = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(1500, size=900), "D")
    age = random.integers(400, size=900)
    frame = pd.DataFrame({"applied": applied, "opened": applied - pd.to_timedelta(age, "D")})
    model = brief_model(frame.assign(y=age < 100), target="y", time="applied")
    records = [{"applied": "2030-06-01", "opened": day} for day in ("2030-05-01", "2029-08-01")]
    young, old = model.predict(records, explain="features")
    assert young["probability"] > 0.8 > 0.2 > old["probability"]
    assert list(young["feature_contributions"]) == ["opened"]
    assert (
        "the last in training" in model.predict({"opened": "2024-01-01"})["warnings"][0]["message"]
    )


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"t": 5}, {"time": "t"}, "all have the same time"),
        ({"t": [None, *range(99)]}, {"time": "t"}, "row 0, column 't': is missing"),
        ({"t": "soon"}, {"time": "t"}, "a time must be a date or a number"),
        ({"g": "all"}, {"group": "g"}, "No part of the table can be held out"),
        ({}, {"group": "y"}, "is the target"),
        ({"c": ["a", "b"] * 50}, {"increasing": "c"}, "takes a numeric feature"),
        ({}, {"increasing": "debt", "decreasing": "debt"}, "also increasing"),
        ({}, {"threshold": 0.2, "flag_rate": 0.1}, "only one"),
        ({}, {"flag_rate": 10}, "from 0 to 1"),
    ],
)
def test_an_option_that_cannot_hold_says_why(change, options, message):
    with pytest.raises(LifebeltError, match=message):
        lifebelt.train(loans(100).assign(**change), target="y", **options)


@pytest.mark.slow
def test_a_telling_presence_is_warned_of_and_a_sound_table_is_not():
    random = np.random.default_rng(0)
    wide = pd.DataFrame(random.normal(size=(400, 9))).assign(y=random.random(400) < 0.4)
    assert warnings_of(wide) == warnings_of(wide.round(0).clip(0, 1).astype(int)) == ""
    rescued = wide["y"] ^ (random.random(400) < 0.04)
    boats = np.where(rescued, random.choice(list("ABCD"), 400), "?")
    assert "'boat' gives the target away by whether" in warnings_of(wide.assign(boat=boats))


@pytest.fixture(scope="module")
def monotone_api(make_api, tmp_path_factory):
    out = tmp_path_factory.mktemp("monotone") / "model.json"
    frame = loans(1500).assign(debt=lambda frame: frame["debt"].mask(frame.index % 9 == 0))
    options = {"increasing": ["DEBT"], "decreasing": ["income"], "report": out.with_name("r.html")}
    lifebelt.train(frame, target="y", out=out, **options)
    assert "<small>increasing</small>" in options["report"].read_text("utf-8")
    return make_api(out)


@pytest.mark.slow
@settings(max_examples=40)
@given(st.fixed_dictionaries(dict.fromkeys(["debt", "income", "wave"], st.floats(-4, 4))))
def test_answers_are_monotone_where_training_was_told_so(monotone_api, record):
    features = monotone_api.get("/model").json()["features"]
    assert [each["monotone"] for each in features] == ["increasing", "decreasing", None]
    for name, sign in (("debt", 1), ("income", -1)):
        sweep = [{**record, name: value} for value in np.linspace(-4, 4, 200)]
        answers = monotone_api.post("/predict?explain=none", json=sweep).json()
        steps = sign * np.diff([answer["probability"] for answer in answers])
        assert steps.min() >= 0 < steps.max()


@pytest.mark.quality
def test_a_flag_rate_holds_on_new_rows_and_the_gains_are_true():
    model = lifebelt.train(loans(4000), target="y", flag_rate=0.1)
    new = loans(10_000, seed=1)
    scored = model.predict_frame(new)
    assert (scored["prediction"] == "bad").mean() == pytest.approx(0.1, abs=0.02)
    gains = model.evaluate(new)["gains"]
    assert [round(gain["flag_rate"], 2) for gain in gains] == [0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5]
    for gain in gains:
        flagged = scored["probability"] >= gain["threshold"]
        assert gain["precision"] == pytest.approx(sk.precision_score(new["y"] == "bad", flagged))
        assert gain["recall"] == pytest.approx(sk.recall_score(new["y"] == "bad", flagged))


@pytest.mark.slow
def test_the_commands_say_what_a_threshold_catches(tmp_path):
    loans(2000, base=-5).to_csv(tmp_path / "t.csv", index=False)
    command = ("train", "t.csv", "--target", "y", "--drop", "wave", "--json")
    command += ("--parameter", "num_iterations=20")
    result = json.loads(run(*command, "--threshold", "0.9", cwd=tmp_path).stdout)
    assert list(result) == [
        "model", "trees", "threshold", "columns", "metrics", "baseline_metrics", "warnings",
    ]  # fmt: skip
    assert result["columns"] == {"debt": "number", "income": "number", "wave": "left out"}
    assert result["threshold"] == 0.9
    assert "catches almost nothing: 0 of" in result["warnings"][-1]
    printed = run("evaluate", "t.csv", "--threshold", "0", cwd=tmp_path).stdout
    assert printed.startswith(
        "At a threshold of 0, the model flags 100% of records and catches 100%"
    )
    scored = run("predict", "t.csv", "--threshold", "0", cwd=tmp_path).stdout
    assert scored.count(",bad,\n") == 2000


@pytest.mark.quality
def test_categories_of_a_few_rows_are_learnt():
    frame = pd.DataFrame({"shop": [f"s{row % 12}" for row in range(96)]})
    model = lifebelt.train(frame.assign(y=frame.index % 12 % 3 == 0), target="y")
    assert model.describe()["metrics"]["auc"] > 0.95


def test_long_names_stay_apart_in_the_report():
    names = [f"{'a' * 40}{middle}{'z' * 40}{end}" for middle in "12" for end in "xy"]
    assert len(set(distinct_labels(names))) == 4


@pytest.mark.parametrize(("rate", "warnings"), [(0.25, 0), (0.1, 1)])
def test_a_flag_rate_among_tied_probabilities_flags_a_whole_group(rate, warnings):
    plan = np.arange(2000) % 4
    churned = np.random.default_rng(0).random(2000) < 0.1 + 0.15 * plan
    frame = pd.DataFrame({"plan": np.take(list("abcd"), plan), "churned": churned})
    model, said = with_warnings(
        lifebelt.train, frame, target="churned", flag_rate=rate, parameters=FEW_TREES
    )
    assert sum("flags 25% of records, and not 10%" in each for each in said) == warnings
    flagged = model.predict_frame(frame)["prediction"] == model.describe()["positive"]
    assert flagged.tolist() == (plan == 3).tolist()


@pytest.mark.parametrize("groups", [2, 40, 900])
def test_group_folds_measure_each_row_once_and_are_even(groups, passengers):
    data = replace(passengers, groups=np.arange(len(passengers)) % groups)
    splits = folds(data, seed=0)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(data)))
    for train, test in splits:
        assert set(data.groups[train]).isdisjoint(data.groups[test])
        assert len(test) == pytest.approx(len(data) / min(groups, 5), rel=0.15)
