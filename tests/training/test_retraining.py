"""`like`, and a log's settings: a model is trained again as it was before."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import lifebelt
from lifebelt import LifebeltClassifier, LifebeltError
from lifebelt.model.compatibility import breaking_changes
from lifebelt.training.options import TrainingOptions
from tests import commands, internals
from tests.samples import FEW_TREES, fraud_frame, sealed, with_warnings

pytestmark = pytest.mark.filterwarnings("ignore::lifebelt.LifebeltWarning")

FORMATS = Path(__file__).parent.parent / "model/formats"
COSTS = {"cost": "amount", "false_alarm_cost": 5.0}
ONCE = {"drop": "refunded", "types": {"shop": "category"}, "increasing": "distance", "seed": 3}


def payments(seed=0):
    frame = fraud_frame(3000, seed)
    frame = frame[(frame.fraud == 1) | (frame.index % 10 == 0)].reset_index(drop=True)
    rows = frame.index
    return frame.assign(id=[f"P{n}" for n in rows], shop=rows % 7, refunded=frame.fraud)


def options_of(model):
    return json.loads(model._data)["options"]


@pytest.fixture(scope="module", autouse=True)
def one_fold():
    with internals.one_fold():
        yield


@pytest.fixture(scope="module")
def old(one_fold):
    return lifebelt.train(payments(), target="fraud", parameters=FEW_TREES, **ONCE, **COSTS)


@pytest.fixture
def folder(old, tmp_path):
    old.save(tmp_path / "old.json")
    payments().to_csv(tmp_path / "data.csv", index=False)
    return tmp_path


def retrained(folder, *flags):
    commands.run("train", "data.csv", "--like", "old.json", *flags, cwd=folder).check()
    return lifebelt.load(folder / "model.json")


def test_the_same_rows_give_the_same_model_at_every_door(old, folder):
    frame = payments()
    assert lifebelt.train(frame, like=old).id == old.id
    assert lifebelt.train(frame, like=folder / "old.json").id == old.id
    assert retrained(folder).id == old.id
    fitted = LifebeltClassifier(like=old).fit(frame.drop(columns="fraud"), frame.fraud)
    assert fitted.model_.id == old.id


def test_the_file_keeps_every_option_but_those_of_one_run(old):
    of_one_run = {"labels", "reasons", "since", "until", "scheduler", "inherited"}
    assert options_of(old).keys() == TrainingOptions.model_fields.keys() - of_one_run


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--threshold 0.3", {"threshold": 0.3, "cost": None, "false_alarm_cost": None}),
        ("--flag-rate 0.1", {"flag_rate": 0.1, "cost": None}),
        ("--beta 1.5", {"beta": 1.5, "cost": None}),
        ("--false-alarm-cost 9", {"cost": "amount", "false_alarm_cost": 9}),
        ("--seed 0 --no-tune", {"seed": 0, **COSTS}),
        ("--decreasing distance", {"increasing": [], "decreasing": ["distance"]}),
        ("--drop distance", {"increasing": [], "drop": ["distance", "id", "refunded"]}),
        ("--type refunded=boolean", {"drop": ["id"]}),
        ("--cost= --increasing=", {"cost": None, "increasing": [], "seed": 3}),
    ],
)
def test_a_flag_overrules_one_option(folder, flags, expected):
    options = options_of(retrained(folder, *flags.split()))
    assert {name: options[name] for name in expected} == expected
    assert options["types"]["shop"] == "category"


def test_a_flag_rate_is_kept_as_a_rate_until_a_keyword_overrules_it(old):
    by_rate = lifebelt.train(payments(), like=old, flag_rate=0.2)
    again = lifebelt.train(payments(1), like=by_rate)
    assert options_of(again)["flag_rate"] == 0.2
    assert again.describe()["threshold"] != by_rate.describe()["threshold"]
    fixed = lifebelt.train(payments(), like=by_rate, threshold=0.5, seed=0).describe()
    assert (fixed["threshold"], fixed["provenance"]["seed"]) == (0.5, 0)


def test_a_dropped_column_may_be_absent_and_stays_out_when_it_returns(old):
    second = lifebelt.train(payments(1).drop(columns="refunded"), like=old)
    assert "refunded" in lifebelt.train(payments(2), like=second).describe()["ignored"]


@pytest.mark.parametrize("words", [(False, True), ("no", "yes")])
def test_outcomes_in_other_words_give_the_same_model(old, folder, words):
    frame = payments().assign(fraud=lambda rows: rows.fraud.map(dict(enumerate(words))))
    frame.to_csv(folder / "data.csv", index=False)
    assert lifebelt.train(frame, like=old).id == retrained(folder).id == old.id


def test_outcomes_that_are_no_synonyms_are_not_guessed(old):
    frame = payments().assign(fraud=lambda rows: rows.fraud.map({0: "kept", 1: "lost"}))
    with pytest.raises(LifebeltError, match="earlier model predicts '1', but 'fraud' holds"):
        lifebelt.train(frame, like=old)


@pytest.mark.parametrize("drop", [[], ["amount"]])
def test_a_decimal_comma_outlasts_a_log_of_plain_numbers(old, folder, make_api, drop):
    payments().to_csv(folder / "data.csv", index=False, sep=";", decimal=",")
    first = lifebelt.train(folder / "data.csv", like=old, drop=drop, out=folder / "first.json")
    frame = payments(1)
    with make_api(folder / "first.json", prediction_log=folder / "log") as api:
        api.post("/predict?explain=none", json=frame.to_dict("records")).raise_for_status()
    for data, labels in ((folder / "log", frame[["id", "fraud"]]), (frame, None)):
        new = lifebelt.train(data, like=first, labels=labels)
        assert breaking_changes(first._predictor, new._predictor) == []
        assert new.predict({"amount": "7,25"}) == new.predict({"amount": 7.25})


def test_an_absent_weight_stops_until_it_is_unset(old):
    weighted = lifebelt.train(payments().assign(stands_for=2), like=old, weight="stands_for")
    with pytest.raises(LifebeltError, match=r"earlier model's weight.*weight=''"):
        lifebelt.train(payments(), like=weighted)
    assert lifebelt.train(payments(), like=weighted, weight="").describe()["weight"] is None


def test_a_file_without_options_gives_what_it_shows_and_names_the_rest(old):
    with internals.large_from(10_000):  # so that every row is measured
        sampled = lifebelt.train(payments(), like=old, true_rate=0.02, flag_rate=0.1)
    document = {**json.loads(sampled._data), "format": 3}
    del document["options"]
    earlier = lifebelt.Model(json.dumps(sealed(document)).encode())
    with internals.few_trees():
        model, said = with_warnings(lifebelt.train, payments(), like=earlier)
    then, now = options_of(sampled), options_of(model)
    assert all(now[name] == then[name] for name in ("drop", "types", "increasing", "seed"))
    assert now["true_rate"] == pytest.approx(0.02)
    assert now["threshold"] == document["threshold"]
    assert any("trained with parameters=" in each and "flag_rate=" in each for each in said)


@pytest.mark.parametrize("name", ["1-table", "2-table", "3-table"])
def test_a_stored_file_of_each_format_can_be_followed(name, churn_csv):
    earlier = lifebelt.load(FORMATS / f"{name}.json").describe()
    with internals.few_trees():
        model = lifebelt.train(churn_csv, like=FORMATS / f"{name}.json", time="").describe()
    assert model["target"] == "churned" and {*earlier["ignored"]} <= {*model["ignored"]}


def test_an_import_without_labels_asks_for_the_target():
    with pytest.raises(LifebeltError, match="target is needed"):
        lifebelt.train(payments(), like=FORMATS / "3-imported.json")


def test_a_log_is_trained_as_its_latest_model_was(old, folder, make_api):
    frame, log = payments(1), folder / "log"
    latest = lifebelt.train(payments(), like=old, drop="channel", false_alarm_cost=7)
    records = frame.drop(columns="fraud").to_dict("records")
    for model, rows in zip((old, latest), np.array_split(records, 2), strict=True):
        model.save(folder / "served.json")
        with make_api(folder / "served.json", prediction_log=log) as api:
            api.post("/predict?explain=none", json=list(rows)).raise_for_status()
    first, last = sorted(log.glob("*.jsonl"))
    (log / "0.jsonl.gz").write_bytes(gzip.compress(last.read_bytes()))  # names tell nothing
    last.unlink()
    frame[["id", "fraud"]].to_csv(folder / "outcomes.csv", index=False)

    def train(data, *flags):
        result = commands.run("train", data, "--labels", "outcomes.csv", *flags, cwd=folder)
        return result.check().stderr, options_of(lifebelt.load(folder / "model.json"))

    said, options = train(log)
    assert f"settings of model {latest.id}, the latest" in said
    assert options == options_of(latest)
    assert train(first)[1] == options_of(old)
    _, options = train(log, "--like", "old.json")
    assert options["false_alarm_cost"] == 5 and "channel" in options["drop"]

    for settings in log.glob("*.json"):  # as an earlier release left its log
        settings.unlink()
    with internals.few_trees():
        assert "does not keep the settings" in train(log, "--target", "fraud")[0]
