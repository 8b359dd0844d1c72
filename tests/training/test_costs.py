"""With a cost column, each record is decided by its own threshold."""

import json

import numpy as np
import pandas as pd
import pytest

import lifebelt
from lifebelt import LifebeltError
from tests.commands import run
from tests.samples import brief_model, fraud_frame, train_briefly

RECORDS = [{"amount": amount, "distance": 60, "channel": "web"} for amount in (0, 10, 990, -5)]
THRESHOLDS = [1, 0.5, 0.01, 1]


@pytest.fixture(scope="module")
def frame():
    return fraud_frame(4000)


@pytest.fixture(scope="module")
def path(frame, tmp_path_factory):
    path = tmp_path_factory.mktemp("costs") / "model.json"
    parameters = {"num_iterations": 40, "learning_rate": 0.1, "num_leaves": 4}
    brief_model(frame, "fraud", parameters, cost="amount", false_alarm_cost=10, out=path)
    return path


def test_every_door_shows_the_records_own_threshold(path, make_api, tmp_path):
    model = lifebelt.load(path)
    answers = model.predict(RECORDS, explain="none")
    assert [each["threshold"] for each in answers] == THRESHOLDS
    assert [each["prediction"] for each in answers] == ["0", "0", "1", "0"]
    assert model.describe()["beta"] == 1
    assert model.predict_frame(pd.DataFrame(RECORDS)).threshold.tolist() == THRESHOLDS
    pd.DataFrame(RECORDS).to_csv(tmp_path / "in.csv", index=False)
    run("predict", tmp_path / "in.csv", "--model", path, "--out", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").threshold.tolist() == THRESHOLDS

    with make_api(path, prediction_log=tmp_path / "log") as api:
        assert [api.post("/predict?explain=none", json=each).json() for each in RECORDS] == answers
        amounts = {"name": "amount", "datatype": "FP64", "shape": [4], "data": [0, 10, 990, -5]}
        outputs = api.post("/v2/models/fraud/infer", json={"inputs": [amounts]}).json()["outputs"]
        assert {each["name"]: each["data"] for each in outputs}["threshold"] == THRESHOLDS
    [log] = (tmp_path / "log").glob("*.jsonl")
    assert [
        json.loads(line)["threshold"] for line in log.read_text().splitlines()
    ] == THRESHOLDS * 2


def test_an_explicit_threshold_wins(path):
    answers = lifebelt.load(path).predict(RECORDS, threshold=0.001)
    assert {(each["threshold"], each["prediction"]) for each in answers} == {(0.001, "1")}


@pytest.mark.quality
def test_it_loses_less_than_the_best_single_threshold(frame):
    model = lifebelt.train(frame, target="fraud", cost="amount", false_alarm_cost=10)
    later = fraud_frame(20_000, seed=1)

    def lost(rows, flagged):
        return np.where(flagged, 10 * (1 - rows.fraud), rows.amount * rows.fraud).sum()

    trained, scored = model.predict_frame(frame), model.predict_frame(later)
    best = min(np.geomspace(0.001, 1, 60), key=lambda t: lost(frame, trained.probability >= t))
    cost = model.evaluate(later)["cost"]
    assert cost["total"] == pytest.approx(lost(later, scored.prediction == "1"))
    assert cost["flagging_none"] == pytest.approx(lost(later, False))
    assert cost["total"] < lost(later, scored.probability >= best)


def test_every_change_flips_the_decision_and_no_nearer_amount_does(path, frame):
    model = lifebelt.load(path)
    records = frame.drop(columns="fraud")[:25].to_dict("records")
    amounts_changed = 0
    for record, answer in zip(records, model.predict(records, explain="changes"), strict=True):
        for change in answer["changes"]:
            changed = model.predict(record | {change["feature"]: change["to"]})
            assert changed["prediction"] != answer["prediction"]
            if change["feature"] == "amount":
                amounts_changed += 1
                # Rounding to one digit moves a number by less than half.
                nearer = change["to"] * (0.49 if change["to"] > record["amount"] else 2.01)
                if (
                    min(record["amount"], change["to"])
                    < nearer
                    < max(record["amount"], change["to"])
                ):
                    same = model.predict(record | {"amount": nearer})
                    assert same["prediction"] == answer["prediction"]
    assert amounts_changed >= 20


def test_the_amount_need_not_be_a_feature_and_a_missing_one_is_the_median(frame):
    dollars = frame.assign(amount=frame.amount.map("${:,.2f}".format))
    model, _ = train_briefly(dollars, "fraud", cost="amount", false_alarm_cost=10, drop="amount")
    assert [each["name"] for each in model.describe()["features"]] == ["distance", "channel"]
    assert model.predict({"distance": 1, "amount": "$1,990"})["threshold"] == 0.005
    answer = model.predict({"distance": 1, "channel": "web"})
    assert answer["threshold"] == pytest.approx(10 / (10 + frame.amount.median()))
    assert [each["field"] for each in answer["warnings"]] == ["amount"]
    with pytest.raises(LifebeltError, match="needs a column of numbers"):
        train_briefly(frame, "fraud", cost="channel", false_alarm_cost=10)
