"""Whatever value a keyword of a public call gets, the call works or raises `LifebeltError`."""

import inspect
import subprocess
import sys
import warnings
from contextlib import chdir, suppress
from fractions import Fraction
from itertools import product
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost

import lifebelt
from lifebelt import Client, LifebeltClassifier, LifebeltError, Model
from lifebelt.training.options import TrainingOptions
from tests.samples import brief_model

ODD_VALUES = [
    None, True, 0, 3, -1, 2.5, 10**400, float("nan"), float("inf"), 1j, Fraction(1, 2), pd.NA,
    "", "x", "a\0b", "\ud800", "x" * 5000, b"x", Path("a\0b"), object(), len, int,
    [], [3], [None], [["x"]], [np.ones(2)], ("x", "y"), {"x"}, {"x": 3}, {3: ["x"]},
    {"x": np.ones(2)}, {"x": {(1, 2): 3}}, {"x": pd.DataFrame({"a": [1]})},
    np.array(1), np.ones(2), np.ones((2, 2, 2)), pd.Series([1, 2]), pd.DataFrame(),
]  # fmt: skip
FRAME = pd.DataFrame({"x": np.arange(40.0) % 13, "y": np.arange(40) % 2})
SCORED = FRAME.assign(p=FRAME.x / 13)


class FitBegan(Exception):
    """Ends a training whose arguments were accepted, to save time."""


@pytest.fixture(scope="module")
def small():
    return brief_model(FRAME)


@pytest.fixture(scope="module")
def calls(small, make_api, tmp_path_factory):
    """Each public call, with arguments that work."""
    small.save(path := tmp_path_factory.mktemp("small") / "model.json")
    settings = {"objective": "binary", "verbosity": -1, "num_threads": 1, "min_data_in_leaf": 2}
    booster = lightgbm.train(settings, lightgbm.Dataset(FRAME[["x"]], FRAME["y"]), 2)
    rows = xgboost.DMatrix(FRAME[["x"]], FRAME["y"])
    trees = xgboost.train({"objective": "binary:logistic", "nthread": 1}, rows, 2)
    client = Client()
    client._http = make_api(path)
    record = {"records": {"x": 1}, "explain": "changes"}
    return {
        "train": (lifebelt.train, {"data": FRAME, "target": "y"}),
        "from_lightgbm": (lifebelt.from_lightgbm, {"model": booster, "data": FRAME[["x"]]}),
        "from_xgboost": (lifebelt.from_xgboost, {"model": trees, "data": FRAME[["x"]]}),
        "evaluate": (lifebelt.evaluate, {"data": SCORED, "probability": "p", "target": "y"}),
        "drift": (
            lifebelt.drift,
            {"data": SCORED, "reference": pd.concat([SCORED] * 3), "probability": "p"},
        ),
        "load": (lifebelt.load, {"path": path}),
        "Model.save": (small.save, {"path": "saved.json"}),
        "Model.predict": (small.predict, record),
        "Model.predict_frame": (small.predict_frame, {"frame": FRAME[:2], "explain": "changes"}),
        "Model.evaluate": (small.evaluate, {"data": FRAME}),
        "Model.drift": (small.drift, {"data": FRAME}),
        "Model.importance": (small.importance, {}),
        "Model.effect": (small.effect, {"feature": "x"}),
        "Client": (Client, {}),
        "Client.predict": (client.predict, record),
    }


def public_calls():
    named = {name: getattr(lifebelt, name) for name in lifebelt.__all__}
    yield from (name for name, each in named.items() if inspect.isfunction(each))
    yield "Client"
    for owner in (Model, Client):
        for name, method in inspect.getmembers(owner, inspect.isfunction):
            if not name.startswith("_") and len(inspect.signature(method).parameters) > 1:
                yield f"{owner.__name__}.{name}"


@pytest.mark.slow
@pytest.mark.parametrize("name", list(public_calls()))
def test_no_value_of_any_keyword_gives_a_raw_error(name, calls, tmp_path, monkeypatch):
    def begin_fit(*_, **__):
        raise FitBegan

    monkeypatch.setattr("lifebelt.training.fitting.choosing.fit_trees", begin_fit)
    monkeypatch.setattr("lifebelt.training.measuring.metrics.RESAMPLES", 5)
    monkeypatch.setattr("lifebelt.transport._transport", lambda _: object())  # slow to make
    call, working = calls[name]
    raw = []
    with chdir(tmp_path), warnings.catch_warnings(action="ignore"):
        with suppress(FitBegan):
            call(**working)
        for keyword in inspect.signature(call).parameters:
            for value in ODD_VALUES:
                try:
                    with suppress(LifebeltError, FitBegan):
                        call(**{**working, keyword: value})
                except Exception as error:
                    raw.append(f"{keyword}={value!r:.30}: {error!r:.100}")
    assert not raw, "\n".join(raw)


@pytest.mark.parametrize("name", list(public_calls()))
def test_nonsense_is_refused_for_every_keyword(name, calls, tmp_path):
    call, working = calls[name]
    accepted = set()
    for keyword, nonsense in product(inspect.signature(call).parameters, (object(), len)):
        with chdir(tmp_path), suppress(LifebeltError):
            call(**{**working, keyword: nonsense})
            accepted.add(keyword)
    assert not accepted


@pytest.mark.parametrize(
    ("name", "keyword", "value"),
    [
        ("train", "name", 123),
        ("train", "types", 5),
        ("train", "out", 3),
        ("train", "out", ""),
        ("train", "name", False),
        ("train", "tune", "maybe"),
        ("Model.drift", "strict", [False]),
        ("from_lightgbm", "init_score", "1"),
        ("load", "path", None),
        ("Model.save", "path", 3),
        ("Model.predict", "explain", 3),
        ("Model.predict_frame", "decimal", [","]),
        ("Model.evaluate", "against", 7),
        ("Client", "timeout", "5"),
        ("Client", "timeout", float("inf")),
        ("Client", "retries", None),
        ("Client", "api_key", b"secret"),
    ],
)
def test_the_error_names_the_keyword(calls, name, keyword, value):
    call, working = calls[name]
    with pytest.raises(LifebeltError, match=f"^{keyword} must") as caught:
        call(**{**working, keyword: value})
    assert "secret" not in str(caught.value)


def test_values_that_only_resemble_the_documented_types_still_work(small):
    loose = {"types": [("x", "number")], "drop": iter(()), "seed": np.int64(0), "tune": 0}
    model = brief_model(FRAME, positive=np.int64(1), **loose)
    assert model.id == small.id
    answer = model.predict(FRAME.iloc[0], explain=np.array(["features"]), threshold="0", vary=None)
    assert answer["threshold"] == 0 and "feature_contributions" in answer
    Client(timeout=(1, None), retries=float("inf"), api_key="").close()


@pytest.mark.parametrize(("word", "meaning"), [("false", False), ("False", False), ("true", True)])
def test_tune_as_a_word_means_what_it_says(word, meaning, monkeypatch):
    def begin_fit(data, options, *_, **__):
        raise FitBegan(options.tune)

    monkeypatch.setattr("lifebelt.training.fitting.choosing.fit_trees", begin_fit)
    with pytest.raises(FitBegan, match=str(meaning)):
        lifebelt.train(FRAME, target="y", tune=word)
    with pytest.raises(FitBegan, match=str(meaning)):
        LifebeltClassifier(tune=word).fit(FRAME[["x"]], FRAME["y"])


def test_strict_as_a_word_means_what_it_says(model_path):
    model = lifebelt.load(model_path)
    alike = pd.DataFrame({"pclass": [1] * 300, "sex": "female"})  # drifted, and lacks columns
    assert model.drift(alike, strict="false")["drifted"]
    with pytest.raises(LifebeltError, match=r"^(?!strict must)"):
        model.drift(alike, strict="true")


def test_what_if_as_a_word_means_what_it_says(model_path, make_api):
    client = Client()
    client._http = make_api(model_path)
    record = {"pclass": 1, "sex": "female"}
    counts = []
    for what_if in ("true", True, "false", False):
        client.predict(record, what_if=what_if)
        counts.append(client._http.get("/drift").json()["rows"])
    assert counts == [0, 0, 1, 2]
    with pytest.raises(LifebeltError, match="what_if: must be true or false"):
        client.predict(record, what_if="maybe")


def test_an_unknown_or_missing_argument_is_pythons_own_error():
    with pytest.raises(TypeError, match="unexpected keyword argument 'taget'"):
        lifebelt.train(FRAME, taget="y")
    with pytest.raises(TypeError, match="missing a required"):
        lifebelt.load()


def test_the_options_of_training_survive_json():
    options = TrainingOptions(
        target=3,
        drop="id",
        types={"zip": "category"},
        since="7d",
        beta=2,
        tune=True,
        parameters={"eta": "1", "extra_trees": True, "bagging_fraction": 0.5},
    )
    assert TrainingOptions.model_validate_json(options.model_dump_json()) == options
    assert TrainingOptions(labels=FRAME).model_dump_json() == TrainingOptions().model_dump_json()


@pytest.mark.slow
def test_the_client_loads_neither_pydantic_nor_numpy():
    code = "import sys, lifebelt; lifebelt.Client(); print({'pydantic', 'numpy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
