"""Drift, late outcomes, and one model against another."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lifebelt
from lifebelt import LifebeltError, LifebeltWarning
from tests.commands import run
from tests.samples import brief_model, churn_rows, train_briefly

pytestmark = pytest.mark.usefixtures("few_resamples")

TRAINING = pd.DataFrame(churn_rows())
NEW = pd.DataFrame(churn_rows(5000, seed=1))
FAULTS = {
    "months": (NEW.assign(months=NEW["months"] / 12), "'months' is up to"),
    "plan": (NEW.assign(plan="plus"), "'plan' is plus in 100% of rows"),
    "paperless": (NEW.assign(paperless=None), "'paperless' is missing in 100% of rows, against 0%"),
    "region": (NEW.assign(region=NEW["region"].replace("EU", "Europe")), "is unseen in training"),
}


@pytest.fixture(scope="module")
def model(churn):
    return churn


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_found_and_ranked_first_in_a_table_and_live(name, model, make_api, churn_path):
    frame, sentence = FAULTS[name]
    drift = model.drift(frame[:500])
    assert drift["drifted"] == [name] == list(drift["features"])[:1]
    assert sentence in drift["features"][name]["text"]
    api = make_api(churn_path)
    api.post(
        "/predict?explain=none", content=frame[:499].to_json(orient="records", double_precision=15)
    )
    api.post("/predict", content=frame.iloc[499].to_json())
    api.post("/predict?what_if=true", content=NEW[:300].to_json(orient="records"))
    assert api.get("/drift").json()["features"] == drift["features"]
    assert (
        f'lifebelt_drift_psi{{feature="{name}"}} {drift["features"][name]["psi"]}'
        in api.get("/metrics").text
    )


def test_psi_agrees_with_a_plain_calculation(model):
    def psi(then, now):
        shares = pd.concat(
            [each.value_counts(normalize=True, dropna=False) for each in (then, now)], axis=1
        )
        expected, actual = shares.fillna(0).clip(lower=0.0001).to_numpy().T
        return ((actual - expected) * np.log(actual / expected)).sum()

    now = NEW.assign(calls=NEW["calls"] // 2, months=NEW["months"] + 9)
    features = model.drift(now)["features"]
    assert features["plan"]["psi"] == pytest.approx(psi(TRAINING["plan"], now["plan"]))
    for name in ("months", "monthly spend (€)"):
        tenths = TRAINING[name].quantile(np.arange(1, 10) / 10, interpolation="lower")
        bins = [pd.cut(each[name], [-np.inf, *tenths, np.inf]) for each in (TRAINING, now)]
        assert features[name]["psi"] == pytest.approx(psi(*bins))
    assert features["calls"]["missing_rate"] == now["calls"].isna().mean()
    assert features["calls"]["training_missing_rate"] == TRAINING["calls"].isna().mean()


@pytest.mark.quality
def test_chance_later_dates_and_a_few_rows_are_no_drift(model):
    draw = np.random.default_rng(0)
    samples = (NEW.sample(draw.integers(200, 600), random_state=draw) for _ in range(100))
    assert sum(bool(model.drift(sample)["drifted"]) for sample in samples) <= 5
    assert model.drift(NEW.assign(joined="2031-05-05"))["drifted"] == []
    few = model.drift(FAULTS["plan"][0][:30])
    assert (few["drifted"], "too few" in few["summary"]) == ([], True)


def test_the_window_forgets_old_records(make_api, churn_path):
    api = make_api(churn_path)
    assert api.get("/drift").json()["rows"] == 0
    for frame in (FAULTS["plan"][0][:3000], NEW[:2600], NEW[2600:]):
        api.post("/predict?explain=none", content=frame.to_json(orient="records"))
    drift = api.get("/drift").json()
    assert (drift["rows"], drift["features"]["plan"]["psi"] < 0.02) == (5000, True)


@pytest.mark.slow
def test_the_command_exits_3_and_draws_text_as_text(churn_path, tmp_path):
    FAULTS["plan"][0].to_csv(tmp_path / "t.csv", index=False)
    command = ("drift", "t.csv", "--model", churn_path, "--report", "d.html")
    strict = run(*command, "--strict", "--json", cwd=tmp_path)
    assert (strict.returncode, json.loads(strict.stdout)["drifted"]) == (3, ["plan"])
    assert "&#39;plan&#39; is plus" in (tmp_path / "d.html").read_text("utf-8")


def test_a_format_1_model_says_to_train_again(make_api):
    path = Path(__file__).parent.parent / "model/formats/1-table.json"
    with pytest.raises(LifebeltError, match="train it again"):
        lifebelt.load(path).drift(NEW)
    api = make_api(path)
    assert (api.get("/drift").status_code, api.get("/metrics").status_code) == (409, 200)


def test_a_partial_overlap_is_reported_and_a_disjoint_table_is_not(model):
    with pytest.warns(LifebeltWarning, match="trained on about 30%|filled in") as caught:
        result = model.evaluate(pd.concat([TRAINING[:150], NEW[:350]]))
    assert result["training_overlap"] == pytest.approx(0.3) and "30%" in str(caught[-1].message)
    assert model.evaluate(TRAINING[1:])["training_overlap"] == 1
    assert model.evaluate(NEW[:500])["training_overlap"] == 0


@pytest.mark.quality
@pytest.mark.parametrize("values", [2, 6, 12, 25, 1000])
def test_rows_that_repeat_by_chance_are_no_overlap(values):
    draw = np.random.default_rng(values)
    frame = pd.DataFrame(draw.integers(values, size=(16_000, 3)) / 2).assign(
        y=draw.integers(2, size=16_000)
    )
    model, _ = train_briefly(frame[:8000])
    assert not model.evaluate(frame[8000:])["training_overlap"]
    estimate = model.evaluate(frame[6800:10_800])["training_overlap"]
    assert estimate == (pytest.approx(0.3, abs=0.07) if values >= 25 else None)


@pytest.mark.quality
def test_a_verdict_needs_rows_that_the_winner_has_not_seen(model):
    retrained = lifebelt.train(pd.concat([TRAINING, NEW[:2000]]), target="churned")
    assert (
        "trained on some of these rows" in retrained.evaluate(NEW[:2000], against=model)["verdict"]
    )
    fair = retrained.evaluate(NEW[2000:], against=model)
    assert fair["verdict"].startswith(f"Model {retrained.id} (this one) is better")
    assert fair["against"] | {"status": "ok", "problems": []} == model.evaluate(NEW[2000:])
    assert fair["differences"]["auc"]["value"] == fair["auc"] - fair["against"]["auc"]
    ours, theirs = (each.predict_frame(NEW[2000:])["prediction"] for each in (retrained, model))
    assert fair["decisions_changed"] == (ours != theirs).mean()
    assert model.evaluate(NEW[:99], against=model)["verdict"].startswith("Cannot tell")
    with pytest.raises(LifebeltError, match="same positive outcome"):
        model.evaluate(NEW, against=brief_model(TRAINING[:60], target="churned", positive="no"))


def test_late_outcomes_are_joined_by_id_and_the_rest_is_counted(model):
    records = pd.concat([NEW[:5], NEW[:100]]).drop(columns="churned")
    outcomes = pd.concat([NEW[:120][::-1], NEW[:3]]).query("index != 50")[["customer", "churned"]]
    result = model.evaluate(records, labels=outcomes)
    assert result.pop("labels") == {
        "matched": 99,
        "records_unmatched": 1,
        "records_repeated": 5,
        "labels_unmatched": 20,
        "labels_repeated": 3,
    }
    assert result == model.evaluate(NEW[:100].drop(index=50))
    with pytest.raises(LifebeltError, match="has another outcome"):
        model.evaluate(records, labels=pd.concat([outcomes, outcomes.assign(churned="yes")]))


def test_a_rescaled_flag_has_drifted():
    flagged = TRAINING.assign(paperless=(TRAINING["paperless"] == "yes").astype(int))
    model = brief_model(flagged[["paperless", "months", "churned"]], target="churned")
    drift = model.drift(flagged.assign(paperless=flagged["paperless"] * 100))
    assert drift["drifted"] == ["paperless"]
    assert "far outside training's range" in drift["features"]["paperless"]["text"]


@pytest.mark.parametrize(
    ("record_ids", "label_ids"),
    [
        ({"customer": range(400)}, {"customer": [f"{i:06}" for i in range(400)]}),
        ({"customer": [f"{i}.0" for i in range(400)]}, {"id": range(400)}),
        ({"customer": ["C1", "C2"] * 200, "id": range(400)}, {"id": range(400)}),
        ({"customer": ["C1", "C2"] * 200, "id": range(400)},) * 2,
        ({"customer": [f"{i // 2:0{3 + i % 2}}" for i in range(400)]},) * 2,
    ],
)
def test_late_outcomes_find_their_records_however_the_ids_are_held(model, record_ids, label_ids):
    records = NEW[:400].drop(columns="churned").assign(**record_ids)
    labels = NEW[:400][["churned"]].assign(**label_ids)[::-1]
    assert (
        model.evaluate(records, labels=labels)["log_loss"] == model.evaluate(NEW[:400])["log_loss"]
    )


def test_a_join_that_misses_most_of_both_sides_is_warned_of(model):
    with pytest.warns(LifebeltWarning, match="Only 100 of the 400 records"):
        model.evaluate(NEW[:400].drop(columns="churned"), labels=NEW[300:700])
