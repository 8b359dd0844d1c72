"""A scheduled job can trust `status`: a healthy model passes, and no fault reads as ok."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from lifebelt import LifebeltError
from lifebelt.monitoring import evaluation
from lifebelt.monitoring.segment_columns import segmentations_by
from tests.commands import run
from tests.samples import brief_model

pytestmark = pytest.mark.usefixtures("few_resamples")

MONTHLY = {"time": "at", "every": "month"}
COSTS = {"cost": "amount", "false_alarm_cost": 10}


def payments(rows, seed, months=range(1, 13)):
    random = np.random.default_rng(seed)
    risk = random.normal(size=rows)
    return pd.DataFrame(
        {
            "risk": risk,
            "abroad": random.choice(["yes", "no"], rows),
            "amount": random.choice([20, 90, 400], rows),
            "y": 1 * (random.random(rows) < expit(1.5 * risk - 2)),
            "at": [f"2025-{month:02}-15" for month in random.choice(months, rows)],
            "shop": [f"s{shop}" for shop in random.integers(40, size=rows)],
        }
    )


def fit(rows=4000, **options):
    parameters = {"num_iterations": 40, "learning_rate": 0.2, "num_leaves": 4}
    return brief_model(payments(rows, 0).drop(columns=["at", "shop"]), "y", parameters, **options)


@pytest.fixture(scope="module")
def model():
    return fit()


@pytest.fixture(scope="module")
def priced():
    return fit(**COSTS)


def checks_of(result):
    return result["status"], [each["check"] for each in result["problems"]]


def text_of(result):
    return " ".join(each["text"] for each in result["problems"])


def redrawn(rows, probability, seed=0):
    return rows.assign(y=1 * (np.random.default_rng([seed, 1]).random(len(rows)) < probability))


@pytest.mark.parametrize("command", ["evaluate", "drift"])
def test_strict_exits_3_unless_ok_and_a_missing_file_exits_1(model, command, tmp_path):
    model.save(tmp_path / "m.json")
    flags = (command, tmp_path / "t.csv", "--model", tmp_path / "m.json")
    assert run(*flags, "--strict").returncode == 1
    for rows, status, code in ((500, "ok", 0), (20, "unknown", 3)):
        payments(rows, 1).to_csv(tmp_path / "t.csv", index=False)
        strict, plain = run(*flags, "--strict", "--json"), run(*flags)
        assert (strict.returncode, json.loads(strict.stdout)["status"]) == (code, status)
        assert (plain.returncode, f"(status: {status})" in plain.stdout) == (0, True)
    assert getattr(model, command)(payments(500, 1), strict=True)["problems"] == []
    with pytest.raises(LifebeltError, match="status: unknown"):
        getattr(model, command)(payments(20, 1), strict=True)


def test_money_decides_if_either_model_has_a_cost_rule(model, priced, tmp_path):
    rows = payments(2000, 1)
    is_flagged = model.predict_frame(rows)["outcome"] == 1
    lost = np.where(is_flagged, 10 * (1 - rows.y), rows.amount * rows.y).sum()
    result = model.evaluate(rows, against=priced)
    assert (result["winner"], checks_of(result)) == ("against", ("attention", ["comparison"]))
    low, high = result["intervals"]["cost"]
    assert low < result["cost"]["total"] == lost < high
    assert result["differences"]["cost"]["value"] == lost - priced.evaluate(rows)["cost"]["total"]
    reverse = priced.evaluate(rows, against=model)
    assert (reverse["winner"], reverse["status"]) == ("model", "ok")

    model.save(tmp_path / "new.json")
    priced.save(tmp_path / "old.json")
    rows.to_csv(tmp_path / "t.csv", index=False)
    models = ("--model", tmp_path / "new.json", "--against", tmp_path / "old.json")
    shown = run("evaluate", tmp_path / "t.csv", *models, "--strict")
    assert shown.returncode == 3
    assert f"{lost:,.2f} ({low:,.2f} to {high:,.2f})" in shown.stdout


def test_a_tie_passes_even_with_a_fault_that_both_share(model, tmp_path):
    rows = payments(2000, 1)
    rows = redrawn(rows, expit(1.5 * rows.risk - 1.3))
    assert checks_of(model.evaluate(rows)) == ("attention", ["rate"])
    result = model.evaluate(rows, against=model)
    assert (result["winner"], checks_of(result)) == (None, ("ok", []))
    model.save(path := tmp_path / "m.json")
    rows.to_csv(tmp_path / "t.csv", index=False)
    shown = run("evaluate", tmp_path / "t.csv", "--model", path, "--against", path, "--strict")
    assert shown.returncode == 0 and "(status: ok)" in shown.stdout
    assert "check this too. Its probabilities are too low" in shown.stdout
    assert "cost" not in result["differences"]
    assert checks_of(model.evaluate(redrawn(rows, 0.2), against=model))[1] == ["chance"]


def test_rows_that_either_model_was_trained_on_cannot_judge(model):
    seen = payments(600, 5)
    other = brief_model(seen.drop(columns=["at", "shop"]))
    for ours, theirs in ((model, other), (other, model)):
        assert checks_of(ours.evaluate(seen, against=theirs)) == ("unknown", ["overlap"])


@pytest.mark.parametrize("job", ["evaluate", "drift"])
def test_refused_rows_decide_and_are_named_by_period_column_and_value(model, job):
    rows = payments(2400, 1)
    is_late = rows["at"] >= "2025-09"
    relabelled = rows.assign(abroad=rows.abroad.mask(is_late, "overseas"))
    result = getattr(model, job)(relabelled, **MONTHLY)
    assert checks_of(result) == ("attention", ["refused"])
    assert all(w in text_of(result) for w in ("'abroad'", "'overseas'", "month of 2025-09-01"))
    refused = result["refused"]
    assert refused["columns"] == {"abroad": {"rows": is_late.sum(), "values": ["overseas"]}}
    counts = rows["at"][is_late].value_counts().sort_index().tolist()
    assert [each["rows"] for each in refused["periods"]] == counts
    assert checks_of(getattr(model, job)(relabelled)) == ("attention", ["refused"])
    stray = getattr(model, job)(rows.assign(abroad=rows.abroad.mask(rows.index == 7, "?!")))
    assert (stray["status"], stray["refused"]["rows"]) == ("ok", 1)


@pytest.mark.sampled(2)
@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("job", ["evaluate", "drift"])
def test_more_bad_rows_never_turn_a_verdict_to_ok(model, job, seed):
    def bad(rows, month):
        rows = payments(rows, [seed, month], [month])
        if job == "drift":
            return rows.assign(risk=rows.risk + 0.6)
        return redrawn(rows, expit(1.5 * rows.risk - 0.8), seed)

    before = pd.concat([payments(3000, [seed, 1], range(1, 4)), bad(600, 4)])
    more = pd.concat([bad(100, month) for month in range(5, 9)])
    for count in (0, 34, 100, 200, 400):
        rows = pd.concat([before, more[:count]], ignore_index=True)
        result = getattr(model, job)(rows, **MONTHLY)
        assert result["status"] == "attention"
        assert "the month of 2025-04-01" in text_of(result)


@pytest.mark.parametrize("periods", [{}, MONTHLY])
@pytest.mark.parametrize("job", ["evaluate", "drift"])
def test_too_few_bad_rows_to_judge_never_become_ok_with_more(model, job, periods):
    rows = payments(300, 1, [1, 2])
    if job == "drift":
        rows = rows.assign(risk=rows.risk + 1)
    else:
        rows = redrawn(rows, expit(1.5 * rows.risk))
    counts = (10, 30, 50, 70, 100, 300)
    found = [getattr(model, job)(rows[:count], **periods)["status"] for count in counts]
    assert (found[0], found[-1]) == ("unknown", "attention") and "ok" not in found


def test_only_enough_good_rows_clear_an_alarm_of_drift(model):
    bad = payments(500, 1, [1]).assign(risk=lambda rows: rows.risk + 1)
    for count, status in ((60, "attention"), (600, "ok")):
        rows = pd.concat([bad, payments(count, 2, [2, 3])], ignore_index=True)
        assert model.drift(rows, **MONTHLY)["status"] == status


def test_drift_in_periods_too_short_to_judge_alone_is_found(model):
    bad = payments(500, 1, range(2, 13)).assign(risk=lambda rows: rows.risk + 1)
    rows = pd.concat([payments(3000, 2, [1]), bad], ignore_index=True)
    assert checks_of(model.drift(rows, **MONTHLY)) == ("attention", ["drift"])


def test_a_worse_segment_is_named_though_the_table_pools_it(model):
    rows = payments(4000, 1)
    rows.loc[:59, "shop"] = "small"
    assert model.evaluate(rows, by="shop")["status"] == "ok"
    rows.loc[:59, "y"] = rows.index[:60] % 2
    result = model.evaluate(rows, by="shop")
    assert "small" not in [each["value"] for each in result["segments"]["shop"]]
    assert checks_of(result) == ("attention", ["segment"])
    assert text_of(result).startswith("Where 'shop' is 'small' (60 rows)")


def test_matched_records_alone_cannot_pass_when_many_have_no_outcome(model):
    rows = payments(1500, 1).rename_axis("id").reset_index()
    records, outcomes = rows.drop(columns="y"), rows[["id", "y"]]
    assert model.evaluate(records, labels=outcomes[:1450])["status"] == "ok"
    assert checks_of(model.evaluate(records, labels=outcomes[:1000])) == ("unknown", ["outcomes"])
    periods = model.evaluate(records, labels=outcomes[:1000], **MONTHLY)["periods"]
    assert {each["status"] for each in periods} == {"unknown"}
    blank = rows.assign(y=rows.y.mask(rows.index >= 1000))
    assert checks_of(model.evaluate(blank)) == ("unknown", ["outcomes"])


@pytest.mark.parametrize("days", [range(1, 29, 3), [15]])
def test_a_superseded_record_lacks_no_outcome_but_a_skipped_month_does(model, days):
    months = [payments(150, month, [month]).rename_axis("id") for month in range(1, 7)]
    rows = pd.concat(months).reset_index()
    month = rows["at"].str[:8]
    records = pd.concat([rows.assign(at=month + f"{day:02}") for day in days]).drop(columns="y")
    outcomes = rows[["id", "y"]].assign(known=month + "28T12:00")
    join = {"label_time": "known", "time": "at", "since": "2025-02-01", "until": "2025-06-01"}
    result = model.evaluate(records, labels=outcomes[outcomes.id > 0], **join)
    assert (result["status"], result["rows"]) == ("ok", 4 * 149)
    assert result["labels"]["records_unmatched"] in (4, 5)

    is_skipped = (rows.id < 75) & (month == "2025-03-")
    result = model.evaluate(records, labels=outcomes[~is_skipped], **join)
    assert checks_of(result) == ("unknown", ["outcomes"])
    assert result["labels"]["records_unmatched"] == 75


@pytest.mark.quality
def test_the_gate_passes_a_healthy_model(model, monkeypatch):
    """With segments and periods, whose tests only add to the false alarms of those without."""

    def of_the_whole(by, table, rows, *others):
        return segmentations_by(by if len(rows) == 2000 else (), table, rows, *others)

    # These are slow, and the overall status does not depend on them.
    monkeypatch.setattr(evaluation, "measure_segmentations", lambda *_: {})
    monkeypatch.setattr(evaluation, "segmentations_by", of_the_whole)
    tables = (payments(2000, seed, range(1, 5)) for seed in range(1, 101))
    found = [model.evaluate(rows, by=["shop", "risk"], **MONTHLY)["status"] for rows in tables]
    assert found.count("ok") >= 95


@pytest.mark.quality
def test_the_gate_fails_a_model_at_half_the_true_rate(model):
    """Without segments and periods, whose tests could only find more."""
    found = []
    for seed in range(1, 101):
        rows = payments(2000, seed, range(1, 5))
        rows = redrawn(rows, 2 * model.predict_frame(rows)["probability"], seed)
        found.append(model.evaluate(rows)["status"])
    assert found.count("attention") >= 95
