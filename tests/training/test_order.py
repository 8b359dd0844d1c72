"""Ordered categories."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lifebelt
from lifebelt import LifebeltError
from lifebelt.model.compatibility import breaking_changes
from lifebelt.model.reporter import Reporter
from lifebelt.tables.options import ReadingOptions
from lifebelt.tables.reading import DataSource
from lifebelt.training.loading import load_training
from lifebelt.training.options import TrainingOptions
from tests.commands import run
from tests.internals import few_trees, one_fold

GRADES = ["prime", "good", "fair", "weak", "poor", "bad"]  # not in the alphabet's order
ORDER = {"grade": GRADES}


def loans(rows=600, seed=0):
    random = np.random.default_rng(seed)
    grade, debt = random.integers(6, size=rows), random.normal(size=rows).round(2)
    risk = np.array([-2, -0.5, -1.5, 1, 0, 2])[grade] + debt  # two steps go the wrong way
    defaulted = (random.logistic(size=rows) < risk).astype(int)
    return pd.DataFrame({"grade": np.take(GRADES, grade), "debt": debt, "y": defaulted})


def train(data, **options):
    with few_trees(30), one_fold():
        return lifebelt.train(data, **{"target": "y", **options})


def order_of(model):
    grade = model.describe()["features"][0]
    return grade["categories"] if grade.get("ordered") else None


def order_read(data, **options):
    source, options = DataSource(data, ReadingOptions()), TrainingOptions(target="y", **options)
    grade = load_training(source, options, Reporter()).data.schema.inputs()[1]
    return list(grade.categories) if grade.ordered else None


def steps(model):
    records = loans(1000, seed=1)
    return np.diff(
        [model.predict_frame(records.assign(grade=g)).probability for g in GRADES], axis=0
    )


@pytest.fixture(scope="module")
def model():
    return train(loans(), order=ORDER, increasing="grade")


def test_no_step_of_a_constrained_grade_goes_the_wrong_way(model):
    assert steps(model).min() >= 0 < steps(model).sum(axis=0).min()
    assert steps(train(loans(), order=ORDER)).min() < 0
    assert steps(train(loans(), order={"grade": GRADES[::-1]}, decreasing="grade")).min() >= 0


def test_answers_keep_the_words(model):
    answer = model.predict({"grade": "BAD", "debt": -0.6}, explain=["reasons", "paths", "changes"])
    assert answer["reasons"][0]["value"] == "bad"
    conditions = [each for path in answer["paths"] for each in path["conditions"]]
    listed = [each["values"] for each in conditions if each["feature"] == "grade"]
    assert listed and all(values == GRADES[-len(values) :] for values in listed)
    outcomes = {g: model.predict({"grade": g, "debt": -0.6})["prediction"] for g in GRADES}
    nearest = [grade for grade in GRADES if outcomes[grade] != answer["prediction"]][-1]
    assert answer["changes"][0]["to"] == nearest
    drift = model.drift(loans(seed=2).assign(grade="poor"))
    assert drift["drifted"] == ["grade"] and "poor" in str(drift["features"])


def test_a_value_outside_the_order_stops_training_and_is_refused_in_a_record(model):
    frame = loans()
    frame.loc[7, "grade"] = "junk"
    with pytest.raises(LifebeltError, match="row 7, column 'grade': 'junk' is not in the order"):
        order_read(frame, order=ORDER)
    assert order_read(frame, order=ORDER, missing="junk") == GRADES
    assert order_read(frame.replace("junk", "N/A"), order=ORDER) == GRADES
    with pytest.raises(LifebeltError, match="must be one of prime, good"):
        model.predict({"grade": "junk", "debt": 0})


def test_a_categorical_brings_its_order(tmp_path):
    frame = loans().astype({"grade": pd.CategoricalDtype(GRADES, ordered=True)})
    enum = pl.DataFrame(loans()).cast({"grade": pl.Enum(GRADES)})
    frame.to_parquet(tmp_path / "one.parquet", row_group_size=50)
    frame.to_parquet(tmp_path / "parts", partition_cols=["y"])
    enum.write_parquet(tmp_path / "polars.parquet", row_group_size=50)
    for data in (frame, pa.table(frame), enum, *tmp_path.iterdir()):
        assert order_read(data) == GRADES, data
    assert order_read(frame, order={"grade": GRADES[::-1]}) == GRADES[::-1]
    assert order_read(frame, order={"grade": []}) is None
    bands = frame.assign(grade=pd.cut(frame.grade.cat.codes * 4, [-1, 5, 10, 20]))
    assert order_read(bands) == ["(-1, 5]", "(5, 10]", "(10, 20]"]


def test_an_order_that_a_file_has_lost_is_not_guessed(tmp_path):
    frame = loans().astype({"grade": pd.CategoricalDtype(GRADES, ordered=True)})
    frame.to_parquet(tmp_path / "plain.parquet", use_dictionary=False)
    (tmp_path / "parts").mkdir()
    frame.to_parquet(tmp_path / "parts/1.parquet")
    other = frame.assign(grade=frame.grade.cat.reorder_categories(GRADES[::-1]))
    other.to_parquet(tmp_path / "parts/2.parquet")
    assert [order_read(each) for each in tmp_path.iterdir()] == [None, None]


def test_like_keeps_the_order_unless_it_is_overruled(model):
    assert train(loans(), like=model).id == model.id
    assert order_of(train(loans(), like=model, order={"grade": [*GRADES, "x"]}))[-1] == "x"
    assert order_of(train(loans(), like=model, order="", increasing="")) is None
    assert train(loans(), like=model, drop="grade").describe()["ignored"] == ["grade"]


def test_a_server_does_not_switch_to_an_order_that_refuses_more(model):
    plain, wider = train(loans()), train(loans(), order={"grade": [*GRADES, "x"]})
    assert not breaking_changes(model._predictor, wider._predictor)
    for old in (plain, wider):
        assert "order of grade" in breaking_changes(old._predictor, model._predictor)[0]


def test_the_flag_takes_quotes_and_equals_signs(tmp_path):
    names = dict(zip(GRADES, ["<=1", "1,5", "2", "3", "4", "None"], strict=True))
    loans().replace(names).to_csv(tmp_path / "loans.csv", index=False)
    flags = ["--target", "y", "--order", 'grade=<=1, "1,5",2,3,4,None', "--increasing", "grade"]
    with few_trees(5), one_fold():
        assert "ordered" in run("train", "loans.csv", *flags, cwd=tmp_path).check().stdout
    assert order_of(lifebelt.load(tmp_path / "model.json")) == list(names.values())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": {"grade": "A,B"}}, "takes a list"),
        ({"order": {"grade": set(GRADES)}}, "takes a list"),
        ({"order": {"grade": ["a", "b", "a"]}}, "none blank or repeated"),
        ({"order": GRADES}, "a dict of lists"),
        ({"order": {"grad": GRADES}}, "Did you mean 'grade'"),
        ({"order": ORDER, "drop": "grade"}, "is left out"),
        ({"order": ORDER, "types": {"grade": "text"}}, "a category, not a text"),
        ({"increasing": "grade"}, "or a category with order="),
    ],
)
def test_a_wrong_order_is_refused(options, message):
    with pytest.raises(LifebeltError, match=message):
        train(loans(), **options)


def test_a_yes_no_feature_can_be_constrained_against_its_data():
    rows = loans()
    rows = rows.assign(owes=rows.pop("debt") > 0)
    for direction, sign in (("increasing", 1), ("decreasing", -1)):
        model = train(rows, like=train(rows, **{direction: "owes"}))
        no, yes = (model.predict_frame(rows.assign(owes=x)).probability for x in (False, True))
        assert (sign * (yes - no)).min() >= 0 and (yes > no).any() == (sign == 1)
