"""Windows, periods, outcomes that are joined by time, and training on a log."""

import gzip
import json
import warnings
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from lifebelt import LifebeltError, LifebeltWarning
from tests.commands import run
from tests.samples import brief_model, churn_rows
from tests.servers import running

pytestmark = pytest.mark.usefixtures("few_resamples")

NEW = pd.DataFrame(churn_rows(1200, seed=1))
RECORDS = NEW.drop(columns="churned")
OUTCOMES = NEW[["customer", "churned"]]
# Four weeks of 300 rows, from a Monday.
TIMES = pd.Series(pd.date_range("2024-01-01", "2024-01-29", 1201, tz="UTC")[:-1])
DATED = NEW.assign(seen=TIMES)


def log_lines(model, records, times, /, **changes):
    """As a service would log them."""
    answers = model.predict_frame(records)
    plain = json.loads(records.to_json(orient="records", double_precision=15))
    threshold = model.describe()["threshold"]
    lines = (
        {"time": time.isoformat(), "request_id": "r", "model": model.id, "id": None}
        | {"record": record, "probability": answer.probability, "threshold": threshold}
        | {"prediction": answer.prediction, "what_if": False, **changes}
        for time, record, answer in zip(times, plain, answers.itertuples(), strict=True)
    )
    return [json.dumps(line) + "\n" for line in lines]


def write_log(folder, *parts):
    for number, lines in enumerate(parts):
        (folder / f"{number}.jsonl").write_text("".join(lines), "utf-8")
    return folder


def said(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = call()
    return result, " ".join(str(each.message) for each in caught)


@pytest.mark.parametrize(("every", "code"), [("day", "D"), ("week", "W-SUN"), ("month", "M")])
def test_each_period_has_the_drift_of_its_own_rows(churn, every, code):
    # Local times, so that some rows are in another day, week or month than in UTC.
    times = pd.Series(pd.date_range("2024-01-28", "2024-02-06", 1200, tz="Asia/Tokyo"))
    frame = NEW.assign(seen=times).sample(frac=1, random_state=0)
    result = churn.drift(frame, time="seen", every=every)
    groups = frame.groupby(frame["seen"].dt.tz_convert(None).dt.to_period(code))
    for period, (key, rows) in zip(result.pop("periods"), groups, strict=True):
        assert period == {"start": str(key.start_time.date()), **churn.drift(rows)}
    assert result == churn.drift(frame)


@pytest.mark.slow
def test_each_period_has_the_evaluation_of_its_own_rows(churn):
    other = brief_model(NEW[["months", "churned"]][:100], target="churned")
    options = {"against": other, "by": "plan", "weight": "w", "group": "customer"}
    frame = DATED.assign(w=1 + NEW.index % 3)[200:600]
    frame.loc[210:220, "churned"] = None
    first, second = churn.evaluate(frame, time="seen", every="week", **options)["periods"]
    assert first == {"start": "2024-01-01", **churn.evaluate(frame[:100], **options)}
    window = {"time": "seen", "since": date(2024, 1, 8), "until": "2024-01-15"}
    assert second == {"start": "2024-01-08", **churn.evaluate(frame, **window, **options)}
    assert second["rows"] == 300


def test_a_window_includes_its_start_and_not_its_end(churn):
    def rows(frame=DATED, **window):
        return churn.drift(frame, time="seen", **window)["rows"]

    assert rows(since="2024-01-22") == rows(until="2024-01-08T09:00+09:00") == 300
    recent = NEW[:48].assign(
        seen=[datetime.now(UTC) - timedelta(hours=hours + 0.5) for hours in range(48)]
    )
    assert rows(recent, since="1d", until="3h") == 21
    assert rows(recent, since=timedelta(hours=12)) == 12


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%y %H:%M", "%d %b %Y", "%Y%m%d"])
def test_dates_are_read_in_any_form_even_if_only_a_late_row_settles_it(churn, form, tmp_path):
    frame = DATED.loc[[*[40] * 4500, *[1199] * 100]]
    frame.assign(seen=frame["seen"].dt.strftime(form)).to_csv(tmp_path / "t.csv", index=False)
    periods = churn.drift(tmp_path / "t.csv", time="seen", every="day")["periods"]
    assert {p["start"]: p["rows"] for p in periods} == {"2024-01-01": 4500, "2024-01-28": 100}


def test_the_models_own_time_column_is_the_default():
    frame = DATED[["months", "seen", "churned"]]
    model = brief_model(frame, target="churned", time="seen", until="2024-01-15")
    assert model.describe()["provenance"]["rows"] == 600
    assert [each["rows"] for each in model.drift(frame, every="week")["periods"]] == [300] * 4


@pytest.mark.slow
def test_rows_without_a_time_and_tiny_periods_are_reported(churn, tmp_path):
    frame = NEW[:9].assign(seen=[None, "soon", "9999-12-31", *["2024-01-01"] * 6], churned="no")
    for job in (churn.drift, churn.evaluate):
        options = {"time": "seen", "every": "month", "report": tmp_path / "r.html"}
        result, words = said(lambda: job(frame, **options))  # noqa: B023
        assert [each["rows"] for each in result["periods"]] == [6, 1]
        assert "2 rows have no date in 'seen'" in words


@pytest.mark.parametrize("command", ["drift", "evaluate"])
@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--since yesterday", 2, "--since must be an ISO date"),
        ("--until 99999999999d", 2, "--until must be"),
        ("--since 1d --until 2d", 2, "--since must be before"),
        ("--every year", 2, "day, week or month"),
        ("--every day", 1, "Name its column of dates with --time"),
        ("--every day --time months", 1, "has no date in 'months'"),
        ("--time sen", 1, "Did you mean 'seen'"),
        ("--time seen --since 2031-01-01", 1, "no row since 2031-01-01"),
        ("--time seen --every day", 2, "more than 1,000 periods"),
        ("--time unclear --every day", 1, "day first or month first"),
    ],
)
def test_a_wrong_use_of_time_is_named(command, flags, status, words, churn_path, tmp_path):
    frame = NEW.assign(seen=pd.date_range("2020-01-01", periods=1200), unclear="01/02/2024")
    frame.to_csv(tmp_path / "t.csv", index=False)
    result = run(command, tmp_path / "t.csv", "--model", churn_path, *flags.split())
    assert (result.returncode, words in result.stderr) == (status, True)


@pytest.mark.parametrize(("faulty", "status"), [((600, 900), 3), ((0, 600), 0), ((900, 950), 0)])
def test_strict_judges_the_last_period_with_enough_rows(
    faulty, status, churn, churn_path, tmp_path
):
    records = RECORDS[:950].copy()
    records.loc[faulty[0] : faulty[1] - 1, "plan"] = "plus"
    log = write_log(tmp_path, log_lines(churn, records, TIMES[:950]))
    result = run("drift", log, "--model", churn_path, "--every", "week", "--strict")
    assert result.returncode == status
    assert "with enough rows is the week of 2024-01-15" in result.stdout


def test_files_outside_the_window_are_not_parsed_and_no_record_inside_is_lost(churn, tmp_path):
    lines = log_lines(churn, RECORDS, TIMES)
    # Only the middle of the first part is in the window, and the second has a misleading name.
    write_log(tmp_path, lines[:10] + lines[300:400] + lines[10:20], [*lines[20:300], "broken\n"])
    (tmp_path / "20190101T000000.000000Z-00000000.jsonl.gz").write_bytes(
        gzip.compress("".join(lines[400:]).encode())
    )
    assert churn.drift(tmp_path, since="2024-01-08") == churn.drift(RECORDS[300:])
    with pytest.raises(LifebeltError, match="line 281 is not a line"):
        churn.drift(tmp_path, until="2024-01-08")
    with pytest.raises(LifebeltError, match=r"no record .* since 2025-01-01"):
        churn.drift(tmp_path, since="2025-01-01")


@pytest.mark.slow
def test_a_record_from_after_the_outcome_does_not_leak_it(churn, tmp_path):
    after = RECORDS.assign(months=np.where(NEW["churned"] == "yes", 1, 70))
    later = TIMES + pd.Timedelta(days=60)
    log = write_log(tmp_path, log_lines(churn, after, later), log_lines(churn, RECORDS, TIMES))
    outcomes = OUTCOMES.assign(known="15 Feb 2024")
    honest = roc_auc_score(NEW["churned"] == "yes", churn.predict_frame(RECORDS)["probability"])
    with pytest.raises(LifebeltError, match=r"has another record.*label_time="):
        churn.evaluate(log, labels=outcomes)
    result = churn.evaluate(log, labels=outcomes, label_time="known")
    assert result["auc"] == pytest.approx(honest) == result["served"]["auc"]
    with pytest.raises(LifebeltError, match="every outcome needs a date"):
        churn.evaluate(log, labels=outcomes.assign(known=None), label_time="known")


def test_a_log_may_hold_retries_and_lack_a_field(churn, tmp_path):
    lines = log_lines(churn, RECORDS.assign(months=None), TIMES)
    lines = [line.replace('"months": null, ', "") for line in lines]
    with pytest.warns(LifebeltWarning) as said:
        result = churn.evaluate(write_log(tmp_path, lines, lines), labels=OUTCOMES)
    assert "No row gives these features: months." in [str(e.message) for e in said]
    assert (result["rows"], result["auc"]) == (len(lines), pytest.approx(result["served"]["auc"]))


def test_outcomes_join_by_time_as_pandas_does_whatever_the_window(churn):
    draw = np.random.default_rng(0)

    def events(frame):
        days = pd.to_timedelta(draw.integers(90, size=len(frame)), "D")
        customers = draw.integers(150, size=len(frame))
        frame = frame.assign(customer=customers, at=pd.Timestamp("2024-01-01") + days)
        return frame.drop_duplicates(["customer", "at"])

    records, outcomes = events(RECORDS), events(OUTCOMES[:600])
    truth = pd.merge_asof(
        outcomes.sort_values("at"),
        records.assign(seen=records["at"]).sort_values("at"),
        on="at",
        by="customer",
        allow_exact_matches=False,
    ).query("'2024-02-01' <= seen < '2024-03-01'")
    window = {"time": "at", "since": "2024-02-01", "until": "2024-03-01"}
    result = churn.evaluate(records, labels=outcomes, label_time="at", **window)
    assert result["rows"] == result["labels"]["matched"] == len(truth)
    assert result["log_loss"] == pytest.approx(churn.evaluate(truth)["log_loss"])
    with pytest.raises(LifebeltError, match=r"another outcome.*label_time="):
        churn.evaluate(records, labels=outcomes)


def test_what_was_served_is_reported_beside_the_model_that_is_asked(churn, tmp_path):
    old = brief_model(NEW[["months", "churned"]][:200], target="churned", positive="no")
    log = write_log(tmp_path, log_lines(old, RECORDS, TIMES))
    result, words = said(lambda: churn.evaluate(log, labels=OUTCOMES))
    answers, served = old.predict_frame(RECORDS), result["served"]
    assert served["log_loss"] == pytest.approx(
        log_loss(NEW["churned"] == "no", answers["probability"])
    )
    assert served["accuracy"] == (answers["prediction"] == NEW["churned"]).mean()
    assert served["models"] == [old.id] and f"served by model {old.id}, but" in words


@pytest.mark.slow
def test_a_canary_is_judged_by_its_own_answers(churn, tmp_path):
    canary = brief_model(NEW[["months", "churned"]][:200], target="churned")
    shares = {churn: slice(900), canary: slice(900, None)}
    write_log(tmp_path, *(log_lines(m, RECORDS[rows], TIMES[rows]) for m, rows in shares.items()))
    result = churn.evaluate(tmp_path, labels=OUTCOMES, by="logged_model")
    found = {each["value"]: each["auc"] for each in result["segments"]["logged_model"]}
    assert found == pytest.approx(
        {
            m.id: roc_auc_score(NEW.churned[rows] == "yes", m.predict_frame(NEW[rows]).probability)
            for m, rows in shares.items()
        }
    )


@pytest.mark.slow
def test_a_log_of_several_models_says_so_and_names_a_renamed_field(churn, tmp_path):
    old = log_lines(churn, RECORDS.loc[[*range(600)] * 7], TIMES[[*range(600)] * 7], model="old")
    renamed = [line.replace('"months"', '"month"') for line in old]
    log = write_log(tmp_path, renamed, log_lines(churn, RECORDS[600:], TIMES[600:]))
    _, warned = said(lambda: churn.evaluate(log, labels=OUTCOMES))
    for words in (" ".join(churn.drift(log)["notes"]), warned):
        assert "the records of 2 models" in words
        assert "model old gives months, which may have been renamed" in words
        assert "give month instead" in words
    assert "2 models" not in " ".join(churn.drift(log, since="2024-01-15")["notes"])


@pytest.mark.slow
def test_training_on_a_log_uses_only_its_real_records_fields(churn, tmp_path):
    # Ids such as these would be a number, were they not the ids.
    new = NEW[:300].assign(customer=np.random.default_rng(0).permutation(900)[:300] / 4)
    records = new.drop(columns="churned")
    what_ifs = log_lines(churn, new.assign(months=1), TIMES[300:600], what_if=True)
    expected = brief_model(new.drop(columns="customer"), target="churned").predict_frame(NEW)

    write_log(tmp_path, log_lines(churn, records, TIMES[:300]), what_ifs)
    joined = brief_model(tmp_path, target="churned", labels=new[["churned", "customer"]])
    assert joined.describe()["identifier"] == "customer"
    write_log(tmp_path, log_lines(churn, new.rename(columns={"customer": "id"}), TIMES[:300]))
    (tmp_path / "1.jsonl").write_text("".join(what_ifs).replace('"customer"', '"id"'), "utf-8")
    for model in (joined, brief_model(tmp_path, target="churned")):
        pd.testing.assert_frame_equal(model.predict_frame(NEW), expected)


def test_a_file_scored_through_a_service_can_be_joined_to_its_outcomes(churn, churn_path, tmp_path):
    RECORDS[:200].assign(id=range(200)).to_csv(tmp_path / "t.csv", index=False)
    with running(churn_path, LIFEBELT_PREDICTION_LOG=str(tmp_path / "log")) as server:
        run("predict", tmp_path / "t.csv", "--url", server.url).check()
    expected = churn.evaluate(NEW[:200])["log_loss"]
    for outcomes in (OUTCOMES, NEW[["churned"]].assign(id=NEW.index)):
        result = churn.evaluate(tmp_path / "log", labels=outcomes)
        assert result["log_loss"] == pytest.approx(expected) == result["served"]["log_loss"]


def test_outcomes_join_on_an_id_that_the_model_has_as_a_feature():
    model = brief_model(NEW, "churned", types={"customer": "category"})
    joined, _ = said(lambda: model.evaluate(RECORDS, labels=OUTCOMES[::-1]))
    whole, _ = said(lambda: model.evaluate(NEW))
    assert joined["labels"]["matched"] == len(NEW)
    assert joined["log_loss"] == pytest.approx(whole["log_loss"])
    with pytest.raises(LifebeltError, match="has no column of ids"):
        model.evaluate(RECORDS, labels=NEW[["plan", "churned"]])
