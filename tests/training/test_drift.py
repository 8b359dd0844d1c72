"""Drift finds real faults and names them, and stays quiet when nothing is wrong."""

import json
from itertools import chain

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_score, recall_score, roc_auc_score

import lifebelt
from tests.commands import run
from tests.samples import model_document, sealed, train_briefly

COUNTRIES = {"US": 0.9, "Mexico": 0.02, "Canada": 0.02, "India": 0.02, "Peru": 0.02, "Chad": 0.02}


def people(count, seed):
    random = np.random.default_rng(seed)
    age = random.normal(40, 13, count).clip(17).round()
    frame = pd.DataFrame(
        {
            "age": age,
            "married": age + random.normal(0, 12, count) > 38,
            "gain": (random.random(count) < 0.08) * random.lognormal(8, 1, count).round(),
            "country": random.choice(list(COUNTRIES), count, p=list(COUNTRIES.values())),
            "town": [f"town {each}" for each in random.zipf(1.3, count)],
            "doctor": [f"dr {each}" for each in random.integers(150, size=count)],
        }
    )
    log_odds = (age - 40) / 10 + 2 * (frame.gain > 2000) - 1
    return frame.assign(y=(random.random(count) < 1 / (1 + np.exp(-log_odds))).astype(int))


def reported(result):
    return {*result["drifted"], *result["shifted"], *chain(*result["drifted_pairs"])}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("drift") / "model.json"
    train_briefly(people(4000, 0), out=path, flag_rate=0.3)
    return path


@pytest.fixture(scope="module")
def people_model(path):
    return lifebelt.load(path)


@pytest.mark.quality
def test_clean_samples_seldom_report_anything():
    alarms = 0
    for seed in range(8):
        model, _ = train_briefly(people(1500, 100 + seed), types={"town": "category"})
        sizes = [150, 1000, 4000] * 5
        alarms += sum(
            bool(reported(model.drift(people(n, [seed, k])))) for k, n in enumerate(sizes)
        )
    assert alarms <= 0.05 * 120


@pytest.mark.quality
def test_a_huge_sample_does_not_make_a_tiny_move_count(people_model):
    rows = people(100_000, 1)
    assert not reported(people_model.drift(rows.assign(age=rows.age + 0.4 * (rows.index % 2))))


def test_each_kind_of_move_gets_its_own_list(people_model):
    rows = people(2000, 2)
    shifted = people_model.drift(rows.assign(age=rows.age + 3))
    assert (shifted["drifted"], shifted["shifted"], shifted["drifted_pairs"]) == ([], ["age"], [])
    assert people_model.drift(rows.assign(gain=rows.gain / 100))["drifted"] == ["gain"]
    assert people_model.drift(rows.assign(town=rows.town + "!"))["drifted"] == ["town"]
    joined = people_model.drift(rows.assign(married=np.roll(rows.married, 1)))
    assert (joined["drifted"], joined["drifted_pairs"]) == ([], [["age", "married"]])


def test_strict_fails_on_a_wrong_join_and_not_on_a_shift(path, tmp_path):
    rows = people(2000, 2)
    for change, status in (({"married": np.roll(rows.married, 1)}, 3), ({"age": rows.age + 3}, 0)):
        rows.assign(**change).to_csv(tmp_path / "now.csv", index=False)
        assert run("drift", tmp_path / "now.csv", "--model", path, "--strict").returncode == status


def test_the_values_that_moved_are_named_in_a_file_and_by_the_service(path, people_model, make_api):
    rows = people(1000, 3).drop(columns="y")
    rows.loc[:199, "country"] = ["Mexico"] * 120 + ["Fiji"] * 50 + ["Togo"] * 30
    result = people_model.drift(rows)
    text = result["features"]["country"]["text"]
    assert "Mexico in 1" in text and "Canada" not in text
    assert "The commonest unseen values are 'Fiji', 'Togo'." in text

    api, records = make_api(path), json.loads(rows.to_json(orient="records"))
    for body in (*records[115:125], records[:115] + records[125:]):
        api.post("/predict?explain=none&threshold=0", json=body)
    served = api.get("/drift").json()
    assert served["features"]["country"]["text"] == text
    assert served["estimated"] == pytest.approx(result["estimated"])
    assert served["flag_rate"] == result["flag_rate"]
    scraped = api.get("/metrics").text
    assert 'lifebelt_drifted{feature="country"} 1.0' in scraped
    assert 'lifebelt_drifted{feature="age"} 0.0' in scraped


def test_estimates_count_each_probability_as_a_fractional_label(people_model):
    rows = people(2000, 4)
    result, scored = people_model.drift(rows), people_model.predict_frame(rows)
    p, flagged = np.tile(scored.probability, 2), np.tile(scored.prediction == "1", 2)
    labels = np.repeat([1, 0], len(rows))
    weights = {"sample_weight": np.where(labels, p, 1 - p)}
    assert result["flag_rate"] == flagged.mean()
    assert result["estimated"] == pytest.approx(
        {
            "auc": roc_auc_score(labels, p, **weights),
            "precision": precision_score(labels, flagged, **weights),
            "recall": recall_score(labels, flagged, **weights),
        },
        abs=2e-3,
    )


def test_a_format_2_file_does_not_take_new_rare_values_for_drift(path, tmp_path):
    """Format 2 pooled categories by rank into bins of 5%, and expected no unseen value."""
    document, towns = model_document(path), people(4000, 0).town.value_counts()
    bin_of = (towns.cumsum().shift(fill_value=0) // 200).rank(method="dense").astype(int) - 1
    [feature] = [each for each in document["schema"]["features"] if each["name"] == "town"]
    document["distributions"]["features"]["town"] = {
        "bins": bin_of[feature["categories"]].tolist(),
        "counts": [*towns.groupby(bin_of).sum().tolist(), 0, 0],
    }
    del document["distributions"]["pairs"]
    (tmp_path / "old.json").write_text(json.dumps(sealed({**document, "format": 2})))
    old, rows = lifebelt.load(tmp_path / "old.json"), people(5000, 5)
    result = old.drift(rows)
    assert not reported(result) and "train it again" in result["notes"][-1]
    assert old.drift(rows.assign(town=rows.town + "!"))["drifted"] == ["town"]
