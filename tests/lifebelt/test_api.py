"""The public Python API, against a real server and the commands."""

import csv
import inspect
import json
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest

import lifebelt
from lifebelt import Client, LifebeltError, LifebeltWarning
from lifebelt.training.options import TrainingOptions
from tests.commands import run
from tests.samples import MAN, PASSENGERS, churn_rows

EXPLAIN = ["trees", "features", "paths", "reasons", "changes", "values"]


@pytest.fixture(scope="module")
def frame():
    return pd.read_csv(PASSENGERS).set_index("PassengerId")


def test_train_has_a_documented_keyword_for_each_option():
    keywords = inspect.signature(lifebelt.train).parameters
    defaults = {name: each.default for name, each in keywords.items()}
    own = ("data", "like", "decimal", "dates", "encoding", "out", "report")
    assert keywords.keys() == {*own, *vars(TrainingOptions())} - {"inherited"}
    assert set(defaults.values()) == {None}  # so that any value overrules an earlier model's
    assert all(f"{name}: " in lifebelt.train.__doc__ for name in keywords.keys() - {"data"})


@pytest.mark.slow
def test_training_gives_the_commands_file_and_prints_nothing(model_path, frame, tmp_path, capfd):
    limit, filters = csv.field_size_limit(), list(warnings.filters)
    for data in (None, frame, PASSENGERS):
        lifebelt.train(data).save(tmp_path / "model.json")
        assert (tmp_path / "model.json").read_bytes() == model_path.read_bytes()
    assert capfd.readouterr() == ("", "")
    assert (csv.field_size_limit(), warnings.filters) == (limit, filters)


@pytest.mark.slow
def test_a_frame_trains_the_model_that_its_file_does(churn, tmp_path):
    out, report = tmp_path / "m.json", tmp_path / "r.html"
    model = lifebelt.train(pd.DataFrame(churn_rows()), target="churned", out=out, report=report)
    assert model.id == churn.id == lifebelt.load(out).id
    assert model.id in report.read_text("utf-8")


def test_predict_and_describe_give_what_the_client_gets(model, server, frame):
    with Client(server.url) as client:
        for records in (MAN, [], [MAN, {**MAN, "id": np.int64(7)}], frame[:20], frame.iloc[5]):
            for options in ({}, {"explain": EXPLAIN, "threshold": 0.9}, {"explain": []}):
                assert model.predict(records, **options) == client.predict(records, **options)
        described = client.model()
    del described["limits"]
    assert model.describe() == described


@pytest.mark.slow
def test_predict_frame_adds_the_commands_columns(model, model_path, frame, tmp_path):
    rows = frame[:40].copy()
    rows.loc[3, "Age"] = -5
    rows.to_csv(tmp_path / "in.csv", index=False)
    flags = [f"--explain={kind}" for kind in EXPLAIN]
    run("predict", "in.csv", "--model", model_path, "--out=o.csv", *flags, cwd=tmp_path)
    written = pd.read_csv(tmp_path / "o.csv", engine="pyarrow").set_index(rows.index)
    scored = model.predict_frame(rows, explain=EXPLAIN)
    pd.testing.assert_frame_equal(
        scored.drop(columns=["error", "outcome"]),
        written.drop(columns=[*rows, "error"]),
        check_exact=True,
    )
    assert scored["error"].dropna().to_dict() == {
        3: "row 3, column 'Age': must be from 0 to 120; got -5"
    }


@pytest.mark.parametrize("rows", [[], [{**MAN, "age": "x"}]], ids=["none", "only bad"])
def test_the_columns_and_their_types_do_not_depend_on_the_rows(model, rows):
    scored = model.predict_frame(pd.DataFrame(rows, columns=list(MAN)), explain=EXPLAIN)
    usual = model.predict_frame(pd.DataFrame([MAN]), explain=EXPLAIN)
    pd.testing.assert_series_equal(scored.dtypes, usual.dtypes)


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype(object),
        lambda frame: frame.astype({"Sex": "category", "Pclass": "category", "SibSp": "uint8"}),
        lambda frame: frame.astype({"Age": pd.SparseDtype(float)}),
        lambda frame: frame.astype(str),
    ],
)
def test_a_columns_dtype_makes_no_difference(model, frame, change):
    pd.testing.assert_frame_equal(model.predict_frame(change(frame)), model.predict_frame(frame))


def test_evaluate_gives_what_the_command_prints(model, model_path, frame):
    printed = run("evaluate", PASSENGERS, "--model", model_path, "--json").stdout
    with pytest.warns(LifebeltWarning) as caught:
        assert model.evaluate(frame) == json.loads(printed)
    assert "own training file" in str(caught[-1].message)
    assert caught[-1].filename == __file__


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.predict([MAN, {**MAN, "age": -5}]), "Record 1, field 'age': must be from"),
        (lambda m: m.predict([1]), "A record maps"),
        (lambda m: m.predict(MAN, explain="all"), "explain must be one of"),
        (lambda m: m.predict(MAN, threshold=2), "threshold must be a number from 0 to 1; got 2"),
        (lambda m: m.predict_frame([MAN]), "must be a pandas DataFrame"),
        (lambda m: m.predict_frame(pd.DataFrame([[1, 2]], columns=["a", "a"])), "2 columns 'a'"),
        (lambda _: lifebelt.train(beta=0), "beta must be from"),
        (lambda _: lifebelt.train(drop=["x"]), "drop is for your own table; add target="),
        (lambda _: lifebelt.train(PASSENGERS, target="Sex", positive="x"), "positive='x' is not"),
        (lambda _: lifebelt.load("nowhere.json"), "no model file"),
    ],
)
def test_a_mistake_is_named_as_python_spells_it(model, call, message):
    with pytest.raises(LifebeltError, match=message) as caught:
        call(model)
    assert "--" not in str(caught.value)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.slow
def test_threads_share_a_model_and_a_pickle_is_the_same_model(model, frame):
    copy = pickle.loads(pickle.dumps(model))
    parts = [frame[start : start + 30] for start in range(0, 240, 30)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda part: copy.predict(part, explain=EXPLAIN), parts))
    assert together == [model.predict(part, explain=EXPLAIN) for part in parts]


def test_the_version():
    assert run("--version").stdout.startswith(f"lifebelt {version('lifebelt')} (compiled core, ")
