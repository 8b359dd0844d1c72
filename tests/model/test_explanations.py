import itertools
import json
import math
import re

import lightgbm
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow.parquet import ParquetFile

import lifebelt
from tests.commands import run
from tests.model.test_scorer import holds
from tests.samples import MAN, examples


def test_feature_contributions_add_up_for_every_passenger(api, kaggle_rows):
    answers = api.post("/predict?explain=features", json=kaggle_rows).json()
    assert len(answers) == 891
    for answer in answers:
        values = answer["feature_contributions"]
        assert list(values) == ["sex", "age", "fare", "pclass", "family", "title", "embarked"]
        total = answer["expected_log_odds"] + sum(values.values())
        assert total == pytest.approx(answer["log_odds"], abs=1e-9)


def expectation(node, row, known):
    """A tree's mean output given only the `known` features, weighing branches by their rows."""
    if "leaf_value" in node:
        return node["leaf_value"]
    left, right = node["left_child"], node["right_child"]
    if node["split_feature"] in known:
        goes_left = row[node["split_feature"]] <= node["threshold"]
        return expectation(left if goes_left else right, row, known)
    counts = [child.get("leaf_count", child.get("internal_count")) for child in (left, right)]
    return np.average([expectation(child, row, known) for child in (left, right)], weights=counts)


def test_feature_contributions_are_shapley_values():
    rows = np.random.default_rng(0).normal(size=(200, 3))
    data = lightgbm.Dataset(rows, rows[:, 0] * rows[:, 1] + rows[:, 2] > 0)
    settings = {"objective": "binary", "num_leaves": 6, "min_data_in_leaf": 5, "verbosity": -1}
    booster = lightgbm.train(settings, data, 4)
    trees = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    records = pd.DataFrame(rows[:10]).add_prefix("Column_")
    answers = lifebelt.from_lightgbm(booster, rows).predict(records, explain="features")

    for row, answer in zip(rows[:10], answers, strict=True):
        ours, bias = list(answer["feature_contributions"].values()), answer["expected_log_odds"]
        shapley = np.zeros(3)
        for order in itertools.permutations(range(3)):
            worth = [sum(expectation(t, row, order[:size]) for t in trees) for size in range(4)]
            shapley[list(order)] += np.diff(worth) / math.factorial(3)
        np.testing.assert_allclose(ours, shapley, atol=1e-9)
        assert bias == pytest.approx(worth[0], abs=1e-9)


@examples(60)
@given(
    sex=st.sampled_from(["male", "female"]),
    pclass=st.integers(1, 3),
    age=st.none() | st.floats(0, 120) | st.integers(0, 160).map(lambda half: half / 2),
    fare=st.none() | st.floats(0, 600) | st.sampled_from([7.9104, 26.14375, 52.2771]),
    family=st.none() | st.integers(0, 30),
    embarked=st.sampled_from(["C", "Q", "S", None]),
)
def test_a_passenger_meets_every_condition_in_words_and_figures(api, **record):
    answer = api.post("/predict?explain=paths&explain=trees", json=record).json()
    fills = {"fare": [60.2875, 14.25, 8.05][record["pclass"] - 1], "family": 0, "embarked": "S"}
    filled = fills | {name: value for name, value in record.items() if value is not None}
    [title] = [w["message"] for w in answer["warnings"] if w["field"] == "title"]
    filled["title"] = re.search(r"used (\w+)", title)[1]

    total = answer["base_log_odds"]
    for tree, path in enumerate(answer["paths"]):
        total += answer["tree_contributions"][tree]
        assert (path["tree"], path["contribution"]) == (tree, answer["tree_contributions"][tree])
        assert path["log_odds"] == pytest.approx(total, abs=1e-9)
        for condition in path["conditions"]:
            assert holds(condition, filled.get(condition["feature"]))
            if re.search("[<>]", condition["text"]):
                assert eval(condition["text"], {}, filled)
    assert path["probability"] == pytest.approx(answer["probability"], abs=1e-9)


def test_conditions_read_as_a_person_would_say_them(api, kaggle_rows):
    answers = api.post("/predict?explain=paths", json=kaggle_rows[:100]).json()
    texts = {c["text"] for a in answers for path in a["paths"] for c in path["conditions"]}
    assert {"title is Mr", "age is missing", "sex is female", "pclass is 1 or 2"} <= texts
    assert any(re.fullmatch(r"[\d.]{1,7} < age <= [\d.]{1,7}", text) for text in texts)


@pytest.mark.slow
def test_paths_over_many_categories_are_short_and_written_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr("lifebelt.tables.scoring._PATH_BYTES_AT_A_TIME", 150_000)
    random = np.random.default_rng(0)
    shops = np.concatenate([np.arange(3000), random.integers(20, size=2000)])
    frame = pd.DataFrame({"shop": pd.Categorical([f"shop {each:060}" for each in shops])})
    labels = random.logistic(size=len(shops)) < shops % 3 - 1
    settings = {"objective": "binary", "num_leaves": 4, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(frame, labels), 10)
    model = lifebelt.from_lightgbm(booster, frame)
    model.save(tmp_path / "model.json")
    rows = frame[:40].astype(str)
    rows.to_csv(tmp_path / "in.csv", index=False)
    run("predict", "in.csv", "--explain=paths", "--out=out.parquet", cwd=tmp_path).check()

    written = ParquetFile(tmp_path / "out.parquet")
    parts = [written.read_row_group(at)["paths"] for at in range(written.num_row_groups)]
    assert max(part.nbytes for part in parts) < 150_000 < sum(part.nbytes for part in parts) < 1e6
    paths = [json.loads(text) for part in parts for text in part.to_pylist()]
    assert paths == [answer["paths"] for answer in model.predict(rows, explain="paths")]


def test_a_condition_on_many_categories_gives_the_records_own(model_path, monkeypatch):
    def conditions():
        paths = lifebelt.load(model_path).predict(MAN, explain="paths")["paths"]
        return [each for path in paths for each in path["conditions"] if "values" in each]

    whole = conditions()
    monkeypatch.setattr("lifebelt.model.explanations.paths._MOST_LISTED", 1)
    own, texts = lifebelt.load(model_path).predict(MAN, explain="values")["values"], set()
    for listed, short in zip(whole, conditions(), strict=True):
        assert short["values"] == [own[short["feature"]]]
        assert short.get("among", 1) == len(listed["values"])
        texts.add(short["text"])
    assert {"title is not Master", "title is Mr, or one of 2 others"} <= texts
