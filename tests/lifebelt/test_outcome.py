"""`predict_frame` gives the prediction in the target's own type."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier

import lifebelt
from tests.samples import PASSENGERS, brief_model

pytestmark = pytest.mark.filterwarnings("ignore::lifebelt.LifebeltWarning")

X = pd.DataFrame({"x": np.tile([1.5, 2.5, 11.5, 12.5], 30)})
TARGETS = [
    (0, 1), (2, 1), (-1, 1), (False, True), (0.0, 1.0), (0.5, 1.5), ("no", "yes"), ("0", "1"),
    ("False", "True"), ("0.0", "1.0"), (" <=50K", " >50K"), ("none", 7),
]  # fmt: skip


def labelled(pair):
    """The outcome follows from `x`, so that every prediction is right."""
    return X.assign(y=[pair[high] for high in (X["x"] > 5).tolist()])


def fit(labels):
    return LGBMClassifier(n_estimators=5, verbosity=-1, n_jobs=1).fit(X, labels)


def assert_right(model, frame):
    scored = model.predict_frame(frame)
    assert scored.columns[-1] == "outcome"
    assert (scored.outcome == frame.y).sum() == len(frame)
    assert (scored.outcome == frame.y.astype("category")).sum() == len(frame)
    assert isinstance(scored.outcome.tolist()[0], bool) == (frame.y.dtype == bool)


@pytest.mark.parametrize("pair", [*TARGETS[2:4], *TARGETS[5:8], *TARGETS[-2:]], ids=str)
def test_it_equals_the_target_after_saving_and_is_null_for_a_bad_row(pair, tmp_path):
    frame = labelled(pair)
    brief_model(frame, target="y", out=tmp_path / "m.json")
    model = lifebelt.load(tmp_path / "m.json")
    assert_right(model, frame)
    scored = model.predict_frame(pd.DataFrame({"x": ["bad", 12]}, index=[7, 7]))
    assert scored.outcome.isna().tolist() == [True, False]
    assert scored.outcome.iloc[1] == pair[1]


@pytest.mark.parametrize("pair", [(0, 1), (False, True), (0.5, 1.0), ("no", "yes")], ids=str)
def test_a_text_files_target_has_the_type_that_pandas_reads(pair, tmp_path):
    labelled(pair).to_csv(path := tmp_path / "t.csv", index=False)
    frame = pd.read_csv(path)
    booster = fit(frame.y == pair[1]).booster_
    assert_right(lifebelt.from_lightgbm(booster, path, target="y"), frame)


@pytest.mark.parametrize("pair", TARGETS[:5] + TARGETS[6:-1], ids=str)
def test_an_imported_model_takes_it_from_the_estimator_or_the_sample(pair):
    frame = labelled(pair)
    fitted = fit(frame.y)
    assert_right(lifebelt.from_lightgbm(fitted, X), frame)
    assert_right(lifebelt.from_lightgbm(fitted.booster_, frame, target="y"), frame)


@pytest.mark.slow
def test_the_passengers_outcome_is_survived_as_the_table_has_it(model):
    frame = pd.read_csv(PASSENGERS)
    scored = model.predict_frame(frame)
    assert scored.outcome.tolist() == (scored.prediction == "survived").astype(int).tolist()
    worded = frame.assign(Survived=frame.Survived.map({0: "no", 1: "yes"}))
    outcomes = lifebelt.train(worded).predict_frame(worded).outcome
    assert outcomes.tolist() == scored.outcome.map({0: "no", 1: "yes"}).tolist()


@pytest.mark.parametrize("name", ["1-passengers", "1-table", "2-imported", "2-table"])
def test_an_older_file_infers_it_from_the_outcomes_names(name):
    model = lifebelt.load(Path(__file__).parents[1] / "model" / "formats" / f"{name}.json")
    scored = model.predict_frame(pd.DataFrame([e["record"] for e in model.describe()["examples"]]))
    texts = scored.prediction.replace({"survived": "1", "died": "0"})
    read = pd.read_csv(io.StringIO("\n".join(texts)), header=None)[0]
    assert scored.outcome.tolist() == read.tolist()


def test_a_frame_that_has_the_name_can_still_be_joined():
    frame = labelled((0, 1)).rename(columns={"y": "outcome"})
    joined = frame.join(lifebelt.from_lightgbm(fit(frame["outcome"]), X).predict_frame(frame))
    assert joined["lifebelt_outcome"].tolist() == frame["outcome"].tolist()
