"""A schema from a user's own table, and the API that follows from it."""

import random

import pytest

from tests.commands import CommandError
from tests.samples import (
    brief_model,
    churn_rows,
    read_for_training,
    train_file,
    with_warnings,
    write_csv,
)

RECORD = churn_rows(1)[0] | {"calls": 2}


@pytest.fixture
def load(tmp_path):
    def loaded(columns, *flags, rows=300):
        draw = random.Random(0)
        columns = {"x": lambda i: draw.random(), "y": lambda i: int(i % 3 == 0), **columns}
        table = [{name: cell(i) for name, cell in columns.items()} for i in range(rows)]
        return read_for_training(write_csv(tmp_path / "t.csv", table), *flags)

    return loaded


@pytest.mark.sampled(12)
@pytest.mark.parametrize(
    ("name", "cell", "verdict"),
    [
        ("c", lambda i: i % 50 if i < 299 else 0.5, "number"),
        ("c", lambda i: ["1", "NA", "2", "?"][i % 4], "number"),
        ("c", lambda i: i * i, "number"),
        ("c", lambda i: f"{2 + i % 4}G", "category (4 values, one-hot)"),
        ("id", lambda i: i % 7, "category"),
        ("c", lambda i: ["Yes", "no", "", "TRUE"][i % 4], "boolean"),
        ("c", lambda i: ["NA", "None", "EU", "null"][i % 4], "category (4 values, one-hot)"),
        ("c", lambda i: ["0", "1", "2", "3+"][i % 4], "category (4 values, one-hot)"),
        ("c", lambda i: ["red", "Red ", "RED", "blue"][i % 4], "category (2 values, one-hot)"),
        ("c", lambda i: "a" if i % 3 else "A", "category (2 values, one-hot)"),
        ("c", lambda i: f"{i % 20:03d}", "category (20 values, categorical splits)"),
        ("c", lambda i: i * 7 % 300 + 1, "left out: row index"),
        ("customerID", lambda i: i * i, "left out: identifier"),
        ("c", lambda i: f"u{i * i:x}", "left out: identifier"),
        ("c", lambda i: f"called about bill number {i}", "left out: free text"),
        ("c", lambda i: "045" if i == 9 else 20 + i % 60, "number"),
        ("c", lambda i: "02134" if i == 9 else 10_000 + i % 30, "category (31 values"),
        ("c", lambda i: "V57" if i % 40 == 0 else 400 + i % 30, "category (31 values"),
        ("c", lambda i: "E9" if i == 1 else "V5" if i < 9 else i % 30, "category (32 values"),
        ("c", lambda i: "Over 9" if i == 1 else ["0", "1", "2-9"][i % 3], "category (4 values"),
        ("zip", lambda i: f"{860 + i % 30}xx", "category (30 values"),
        ("c", lambda i: ["2", "2-", "3", "3-"][i % 4], "category (4 values"),
        ("c", lambda i: ["seen", ""][i % 2], "category (1 value,"),
        ("row#", lambda i: i * i, "left out: identifier"),
        ("c", lambda i: ["Yes", "No", "None", ""][i % 4], "category (3 values"),
        ("revenue", lambda i: 10**9 + i**5, "number"),
        ("price_index", lambda i: i * i, "number"),
        ("c", lambda i: [1.7976931348623157e308, -1.7e308, 1.7e308, 1.6e308][i % 4], "number"),
        ("c", lambda i: f"{i % 90} kg", "number (in kg)"),
        ("c", lambda i: "same", "left out: constant"),
        ("c", lambda i: 3.5, "left out: constant"),
        ("c", lambda i: "", "left out: empty"),
        ("c", lambda i: f"2024-01-{i % 28 + 1:02d}T10:00:00Z", "date and time"),
        ("c", lambda i: f"{i % 28 + 1}/2/2024", "date (day first)"),
        ("c", lambda i: 20240101 + i % 28, "date"),
        ("c", lambda i: f"{1990 + i % 30} {['Jan', 'Sep'][i % 2]}", "date"),
        ("c", lambda i: f"{1990 + i % 30} Q{i % 4 + 1}", "date"),
        ("c", lambda i: f"${i % 90}.50", "number (in $)"),
        ("c", lambda i: f"{i % 90}.5 €", "number (in €)"),
        ("c", lambda i: ["36 months", " 60 Months", "1 month"][i % 3], "number (in months)"),
        ("c", lambda i: f"SKU {i % 9}", "category (9 values"),
        ("c", lambda i: f"{i % 5 + 4}th", "category (5 values"),
        ("c", lambda i: ["< 1 year", "1 year", "2 years", "3 years", "10+ years"][i % 5], "categ"),
        ("c", lambda i: ["2.1.10", "2.1.11", "3.1.12"][i % 3], "category (3 values"),
        ("c", lambda i: ["5:10", "3:20"][i % 2], "category (2 values"),
        ("c", lambda i: f"{i % 24}:{i % 60:02}", "time"),
        ("c", lambda i: f"{['Jan', 'Feb'][i % 2]}-{i % 9 + 25}", "date"),
        ("c", lambda i: 2**63 + i % 3, "category (3 values"),
        ("revenue", lambda i: 10**9 + i * 7_000_003, "number"),
        ("phone", lambda i: 10**9 + i * 7_000_003, "left out: identifier"),
    ],
)
def test_a_columns_type_is_judged_on_all_rows(load, name, cell, verdict):
    assert load({name: cell}).columns[name].startswith(verdict)


@pytest.mark.sampled(9)
@pytest.mark.parametrize(
    ("rarer", "commoner", "option", "positive"),
    [
        ("0", "1.0", None, "1"),
        ("No", "Yes", None, "Yes"),
        ("-1", "1", None, "1"),
        ("left", "stayed", None, "left"),
        ("2", "1", None, "2"),
        ("not churned", "churned", None, "churned"),
        ("Non-fraud", "Fraud", None, "Fraud"),
        ("Fraud", "None", None, "Fraud"),
        ("left", "stayed", "STAYED", "stayed"),
    ],
)
def test_the_positive_outcome_is_chosen_and_said(load, rarer, commoner, option, positive):
    flags = ["--positive", option] if option else []
    reading = load({"y": lambda i: commoner if i % 3 else rarer}, *flags)
    assert reading.described["positive"] == positive
    assert reading.described["provenance"]["positives"] == (100 if positive == rarer else 200)
    assert f"positive outcome is '{positive}'" in reading.stderr.splitlines()[0]


@pytest.mark.parametrize(
    ("columns", "flags", "message"),
    [
        (
            {"c": lambda i: "twelve" if i == 288 else i % 40},
            "",
            "line 290, column 'c': 'twelve'.*--drop",
        ),
        ({"c": lambda i: "x" if i == 5 else i % 2}, "", "line 7, column 'c': 'x' is no number"),
        ({"c": lambda i: "inf" if i == 5 else i / 7}, "", "line 7, column 'c'.* is infinite"),
        ({"c": lambda i: "1e999" if i == 5 else i / 7}, "", "line 7, column 'c'.* is infinite"),
        (
            {"c": lambda i: "€5" if i == 5 else f"${i}"},
            "--type c=number",
            "line 7.*in '\\$'",
        ),
        ({"c": lambda i: f"0{i % 9 + 1}/02/2024"}, "", "line 2.*day first or month first"),
        ({"c": lambda i: "2/13/2024" if i == 5 else "13/2/2024"}, "", "line 7.*is month first"),
        (
            {"c": lambda i: f"2024-02-{30 if i == 5 else 10}"},
            "--type c=date",
            "line 7.*is no date",
        ),
        ({"c": lambda i: "ab"[i % 2]}, "--type c=number", "line 2, column 'c'"),
        ({"c": lambda i: i % 3}, "--type c=boolean", "line 4.*neither yes nor no"),
        ({}, "--type x=colour", "one of number, category"),
        ({}, "--type y=number", "is the target"),
        ({"c": lambda i: "unknown" if i % 3 else i}, "", "line 3, column 'c': 'unknown'"),
        ({"y": lambda i: "yes"}, "", "only the value 'yes'"),
        (
            {"y": lambda i: "maybe" if i == 9 else i % 2},
            "",
            "line 11, column 'y': 'maybe' is a third",
        ),
        ({"y": lambda i: i < 3}, "", "3 of them of the rarer"),
        ({}, "--positive 2", "not a value of 'y'"),
        ({}, "--drop xx", "no column 'xx'. Did you mean 'x'"),
        ({}, "--drop X", "no column to learn from"),
        ({}, "--drop y", "is the target"),
    ],
)
def test_a_table_that_cannot_be_learnt_gets_a_plain_message(load, columns, flags, message):
    with pytest.raises(CommandError, match=message):
        load(columns, *flags.split())


def test_twelve_rows_are_too_few(load):
    with pytest.raises(CommandError, match="too few rows"):
        load({}, rows=12)


@pytest.mark.slow
def test_the_largest_floats_train_and_a_flag_that_was_only_true_takes_false(make_api, tmp_path):
    rows = [
        {"x": 1.7e308 if i % 4 else -1.7e308, "flag": "true" * (i % 3 == 0), "y": i % 2}
        for i in range(60)
    ]
    api = make_api(train_file(write_csv(tmp_path / "t.csv", rows), tmp_path / "m.json", "y"))
    warnings = api.post("/predict", json={"flag": False}).json()["warnings"]
    assert [warning["field"] for warning in warnings] == ["flag", "x"]


def test_evaluation_knows_its_training_rows_shuffled_and_relabelled(churn, tmp_path):
    rows = [row | {"churned": row["churned"] == "yes"} for row in reversed(churn_rows())]
    rows.append(dict.fromkeys(rows[0]) | {"churned": 1})
    result, warnings = with_warnings(churn.evaluate, write_csv(tmp_path / "t.csv", rows))
    assert (result["rows"], result["refused"]["rows"]) == (600, 1)
    assert warnings[0].startswith("1 rows would be refused")
    assert "own training file" in warnings[1]


def test_rows_with_no_label_are_dropped_and_counted(load):
    reading = load({"y": lambda i: [0, 1, "", "NA", 0][i % 5]})
    assert reading.described["provenance"]["rows"] == 180
    assert reading.warnings == ["Left out 120 rows with no label in 'y'."]


@pytest.mark.parametrize(
    "leak",
    [
        lambda i: (i % 3 == 0) * 9 + i / 100,
        lambda i: "" if i % 3 else i % 7,
        lambda i: "ab"[i % 3 == 0],
    ],
)
def test_a_column_that_gives_the_target_away_is_warned_of(load, leak):
    warnings = load({"refund": leak}).warnings
    assert [warning[:46] for warning in warnings] == [
        "The column 'refund' alone gives the target awa"
    ]


@pytest.mark.parametrize(
    ("changes", "warned"),
    [
        ({}, []),
        ({"calls": None}, []),
        ({"plan": " CAFE\u0301", "region": "NA", "paperless": True, "branch": "007"}, []),
        ({"customer": [1], "Unnamed: 10": None, "churned": None}, []),
        ({"months": None, "plan": ""}, ["months", "plan"]),
        ({"plan": "gold", "branch": 77}, ["branch", "plan"]),
        ({"branch": 7, "joined": "2050-01-01"}, []),
        ({"joined": "1999-01-01"}, ["joined"]),
        ({"months": -3}, ["months"]),
    ],
    ids=str,
)
def test_what_a_request_is_warned_of(churn_api, changes, warned):
    answer = churn_api.post("/predict?explain=paths&explain=features", json=RECORD | changes).json()
    assert [warning["field"] for warning in answer["warnings"]] == warned
    assert answer["prediction"] in ("yes", "no")
    total = answer["expected_log_odds"] + sum(answer["feature_contributions"].values())
    assert total == pytest.approx(answer["log_odds"], abs=1e-9)


def test_a_value_never_missing_in_training_is_filled_in_and_not_read_as_zero(churn_api):
    median = sorted(row["months"] for row in churn_rows())[300]
    absent, filled, zero = churn_api.post(
        "/predict", json=[RECORD | {"months": m} for m in (None, median, 0)]
    ).json()
    assert absent["probability"] == filled["probability"] != zero["probability"]


@pytest.mark.parametrize(
    ("record", "place"),
    [
        ({}, ["body"]),
        ({"months": None, "customer": "x"}, ["body"]),
        ({"months": 1, "month": 1}, ["body", "month"]),
        ({"paperless": "maybe"}, ["body", "paperless"]),
        ({"plan": True}, ["body", "plan"]),
    ],
)
def test_what_a_request_is_refused_for(churn_api, record, place):
    response = churn_api.post("/predict", json=record)
    assert (response.status_code, [error["loc"] for error in response.json()["detail"]]) == (
        422,
        [place],
    )


def test_any_name_can_be_a_feature(make_api, tmp_path):
    names = ["id", "model", "probability", 'a,b:"c"[d]\t{e}', "年齢", "x", "X"]
    draw = random.Random(0)
    rows = [{**{name: draw.random() for name in names}, "y": i % 2} for i in range(99)]
    brief_model(write_csv(tmp_path / "t.csv", rows), out=tmp_path / "m.json")
    api = make_api(tmp_path / "m.json")
    answer = api.post("/predict?explain=features", json=rows[0]).json()
    assert (set(answer["feature_contributions"]), "id" in answer) == (set(names), False)
    assert api.post("/predict", json={" x": 1}).status_code == 422  # neither x nor X exactly


def test_passengers_with_no_missing_age_fill_it_in(kaggle_rows, tmp_path):
    path = write_csv(tmp_path / "t.csv", [row for row in kaggle_rows if row["Age"]])
    answer = brief_model(path, None).predict(kaggle_rows[5])
    assert answer["warnings"] == [
        {"field": "age", "message": "not given; used 28, the median in training"}
    ]
