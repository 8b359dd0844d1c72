"""Scores that anything wrote, and a reference table, are judged as a model and its file are."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, precision_score, roc_auc_score

import lifebelt
from lifebelt import LifebeltError, LifebeltWarning
from tests.commands import run
from tests.monitoring.test_gate import checks_of, payments, text_of
from tests.samples import brief_model

pytestmark = pytest.mark.usefixtures("few_resamples")

SCORES = {"probability": "score", "target": "y"}
MONTHLY = {"time": "at", "every": "month"}


def table(rows, seed):
    frame = payments(rows, seed, months=[1, 2])
    random = np.random.default_rng(seed + 100)
    return frame.assign(
        id=[f"p{seed}-{row}" for row in frame.index],
        twin=frame.risk + random.normal(0, 0.3, rows),
        opened=pd.to_datetime(frame["at"]) - pd.to_timedelta(random.integers(90, size=rows), "D"),
        w=random.integers(1, 4, rows),
    )


@pytest.fixture(scope="module")
def model():
    trees = {"num_iterations": 30, "learning_rate": 0.2, "num_leaves": 4}
    return brief_model(table(1500, 0), "y", trees, weight="w", time="at", threshold=0.3)


def scored(model, rows, seed):
    frame = table(rows, seed)
    return frame.assign(score=model.predict_frame(frame).probability)


@pytest.fixture(scope="module")
def then(model):
    return scored(model, 1500, 0)


@pytest.fixture(scope="module")
def now(model):
    return scored(model, 800, 1)


def flat(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, each in items for at, leaf in flat(each, f"{path}/{key}").items()}


def assert_same(ours, theirs, *but):
    ours, theirs = (
        {path: leaf for path, leaf in flat(each).items() if not {*path.split("/")} & {*but}}
        for each in (ours, theirs)
    )
    assert ours == pytest.approx(theirs)


@pytest.mark.filterwarnings("ignore::lifebelt.LifebeltWarning")
@pytest.mark.parametrize("late", [None, "all", "positives"])
def test_a_models_own_scores_get_its_evaluation(model, now, late):
    options = {"by": ["abroad", "amount"], "favourable": 0, "weight": "w", **MONTHLY}
    if late:
        outcomes = now[["id", "y"]]
        options["labels"] = outcomes if late == "all" else outcomes[outcomes.y == 1]
        options["negative_after"] = "10d" if late == "positives" else None
        now = now.drop(columns="y")
    ours = lifebelt.evaluate(now, **SCORES, threshold=0.3, **options)
    assert_same(ours, model.evaluate(now, **options), "model", "training_overlap")
    assert ours["periods"] and ours["segments"]["abroad"][0]["favourable_rate"]


@pytest.mark.filterwarnings("ignore::lifebelt.LifebeltWarning")
def test_a_models_training_table_gives_its_drift(model, then):
    rows = table(1200, 2).drop(columns="y")
    rows = rows.assign(amount=rows.amount * 100, twin=rows.twin.to_numpy()[::-1])
    rows.loc[::3, "shop"] = "new"
    rows["opened"] -= pd.Timedelta(days=60)
    rows["score"] = model.predict_frame(rows).probability
    options = {"probability": "score", "threshold": 0.3, "weight": "w"}
    ours, theirs = (
        lifebelt.drift(rows, reference=then, **options, **MONTHLY),
        model.drift(rows, **MONTHLY),
    )
    # A model keeps its held-out scores, and the table has those of its final trees.
    assert_same(ours, theirs, "notes", "probability", "training_flag_rate")
    assert {*ours["drifted"]} == {"amount", "shop", "opened"}
    assert ours["drifted_pairs"] == [["risk", "twin"]]
    mean = np.average(then.score, weights=then.w)
    assert ours["probability"]["training_mean"] == pytest.approx(mean)


def test_rounded_scores_agree_with_scikit_learn_on_and_off_the_threshold(now):
    rows = now.assign(score=now.score.round(1))
    rows = rows.assign(score=rows.score.mask((rows.score == 0) & (rows.y == 1), 1e-20 * rows.w))
    assert lifebelt.evaluate(rows, **SCORES)["threshold"] == 0.5
    for threshold in (0.1, 0.3):
        result = lifebelt.evaluate(rows, **SCORES, threshold=threshold)
        assert result["precision"] == pytest.approx(
            precision_score(rows.y, rows.score >= threshold)
        )
    assert result["auc"] == pytest.approx(roc_auc_score(rows.y, rows.score))
    assert result["log_loss"] == pytest.approx(log_loss(rows.y, rows.score.clip(1e-15, 1 - 1e-15)))
    assert {gain["threshold"] for gain in result["gains"]} <= {*rows.score}


def test_a_model_can_be_compared_with_the_scores(model, now):
    noise = now.assign(score=now.score.to_numpy()[::-1])
    result = lifebelt.evaluate(noise, **SCORES, against=model)
    assert (result["winner"], result["against"]["model"]) == ("against", model.id)


@pytest.mark.parametrize("bad", ["37.5", "-0.2", "12%", "inf", "high"])
def test_a_bad_score_is_refused_with_its_line(now, tmp_path, bad):
    rows = now.astype({"score": object})
    rows.to_csv(good := tmp_path / "good.csv", index=False)
    rows.loc[5, "score"] = bad
    rows.to_csv(wrong := tmp_path / "bad.csv", index=False)
    for command in (
        ["evaluate", wrong, "--target", "y"],
        ["drift", wrong, "--reference", good],
        ["drift", good, "--reference", wrong],
    ):
        result = run(*command, "--probability", "score")
        assert result.returncode == 1
        assert "bad.csv, line 7, column 'score'" in result.stderr and bad in result.stderr
        assert bad in ("inf", "high") or "Divide percentages by 100" in result.stderr


def test_many_blank_scores_close_the_gate(then, now):
    rows = now.assign(score=now.score.mask(now.index < 40))
    with pytest.warns(LifebeltWarning, match="40 rows have no score"):
        results = [
            lifebelt.evaluate(rows, **SCORES),
            lifebelt.drift(rows, reference=then, probability="score"),
        ]
    for result in results:
        assert (result["rows"], *checks_of(result)) == (760, "attention", ["refused"])
        assert "40 rows (5.0%) have no score" in text_of(result)
    with pytest.raises(LifebeltError, match="no row has a score"):
        lifebelt.evaluate(rows[:40], **SCORES)
    with pytest.warns(LifebeltWarning, match="Left out 40 rows"):
        assert lifebelt.drift(now, reference=rows, probability="score")["status"] == "ok"


def test_a_guessed_positive_outcome_must_fit_the_scores(now):
    rows = now.assign(y=now.y.map({1: "left", 0: "stayed"}))
    auc = lifebelt.evaluate(rows, **SCORES)["auc"]
    rows["score"] = 1 - rows.score
    with pytest.raises(LifebeltError, match=r"is lower for 'left'.*positive="):
        lifebelt.evaluate(rows, **SCORES)
    assert lifebelt.evaluate(rows, **SCORES, positive="stayed")["auc"] == pytest.approx(auc)


def test_rows_of_one_outcome_cannot_judge(now):
    quiet = now[now.y == 0]
    for rows, positive in ((quiet, None), (quiet.assign(y="stayed"), "left")):
        result = lifebelt.evaluate(rows, **SCORES, positive=positive)
        assert (result["observed_rate"], *checks_of(result)) == (0, "unknown", ["rows"])


def test_ids_and_the_target_are_left_out_but_a_lost_feature_stops(then, now):
    then, now = then.drop(columns="score"), now.drop(columns=["y", "id"])
    result = lifebelt.drift(now, reference=then)
    assert result["status"] == "ok" and not {"id", "y"} & result["features"].keys()
    assert result["probability"] is result["flag_rate"] is result["estimated"]["auc"] is None
    for lost, drop in (("risk", []), ("risk", ["y"]), ("abroad", ["y"])):
        with pytest.raises(LifebeltError, match=f"lacks these columns of the reference: {lost}"):
            lifebelt.drift(now.drop(columns=lost), reference=then, drop=drop)
    with pytest.raises(LifebeltError, match="lacks these columns of the reference: abroad"):
        lifebelt.drift(now.rename(columns={"abroad": "abroadd"}), reference=then.drop(columns="y"))


def test_an_absent_column_that_may_be_a_feature_does_not_pass_the_gate(then, now):
    now = now.drop(columns="abroad")
    with pytest.warns(LifebeltWarning, match="If that is the target, give drop='abroad'"):
        result = lifebelt.drift(now, reference=then)
    assert checks_of(result) == ("unknown", ["columns"]) and "risk" in result["features"]
    assert lifebelt.drift(now, reference=then, drop="abroad")["status"] == "ok"


def test_scores_that_go_wrong_beside_steady_features_close_the_gate(then, now):
    def drift(scores, **options):
        rows = now.assign(score=scores)
        return lifebelt.drift(rows, reference=then, probability="score", **options)

    for broken in (0.0, 1.0, 1 - now.score, now.score / 3):
        result = drift(broken)
        assert (*checks_of(result), result["drifted"]) == ("attention", ["drift"], [])
        assert "the scores in 'score' average" in text_of(result)
    is_late = pd.to_datetime(now["at"]).dt.month == 2
    assert drift(now.score.mask(is_late, 0), **MONTHLY)["status"] == "attention"
    assert drift(now.score.where(is_late, 0), **MONTHLY)["status"] == "ok"


def test_a_reference_with_overfitted_scores_raises_no_alarm(then, now):
    memorised = then.assign(score=0.8 * then.y + 0.2 * then.score)
    result = lifebelt.drift(now, reference=memorised, probability="score")
    assert result["status"] == "ok" and result["probability"]["psi"] > 0.2


def test_a_frame_with_no_rows_is_called_that(now):
    with pytest.raises(LifebeltError, match="has no rows of data"):
        lifebelt.evaluate(now[:0], **SCORES)


def test_metrics_are_estimated_though_the_reference_has_no_scores(then, now):
    result = lifebelt.drift(now, reference=then.drop(columns="score"), probability="score")
    assert result["probability"] is None and "scores are not compared" in " ".join(result["notes"])
    outcomes, shares = np.repeat([1, 0], len(now)), np.append(now.score, 1 - now.score)
    expected = roc_auc_score(outcomes, np.tile(now.score, 2), sample_weight=shares)
    assert result["estimated"]["auc"] == pytest.approx(expected, abs=1e-3)


def test_scores_alone_can_drift(then, now):
    then, now = then[["id", "score"]], now[["id", "score"]]
    assert lifebelt.drift(now, reference=then, probability="score")["status"] == "ok"
    with pytest.raises(LifebeltError, match="these have drifted: score"):
        halved = now.assign(score=now.score / 3)
        lifebelt.drift(halved, reference=then, probability="score", strict=True)


def test_a_reference_that_could_show_nothing_is_refused(then, now):
    for reference, message in ((then[:99], "needs 100"), (then[["id"]], "no column to compare")):
        with pytest.raises(LifebeltError, match=message):
            lifebelt.drift(now, reference=reference)


@pytest.mark.slow
def test_the_commands_ignore_a_model_file_and_keep_their_gate_and_reports(then, now, tmp_path):
    (tmp_path / "model.json").write_text("another library's")
    european = {"sep": ";", "decimal": ",", "index": False}
    then.to_csv(tmp_path / "then.csv", **european)
    rows = now.assign(risk=now.risk + 2, score=now.score / 3).rename(columns={"score": "Score"})
    for command, shown in (
        ("evaluate - --probability score --target y", "too low"),
        ("drift - --reference then.csv --probability score", "The model's probability"),
        ("drift - --reference then.csv --drop score", "these have drifted: risk"),
    ):
        flags = f"{command} --time at --every month --strict --report page.html".split()
        result = run(*flags, cwd=tmp_path, stdin=rows.to_csv(**european))
        assert result.returncode == 3 and "status: attention" in result.stdout, result.stderr
        assert shown in (tmp_path / "page.html").read_text("utf-8")
    flags = ["drift", "then.csv", "--reference", "then.csv", "--strict", "--json"]
    assert json.loads(run(*flags, cwd=tmp_path).check().stdout)["status"] == "ok"


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("evaluate a.csv --probability p", "--probability needs --target"),
        ("evaluate a.csv --target y", "--target needs --probability"),
        ("evaluate a.csv --probability p --target y --model m.json", "place of --model"),
        ("drift a.csv --reference b.csv --model m.json", "place of --model"),
        ("drift a.csv --probability p", "--probability needs --reference"),
        ("drift a.csv --drop y", "--drop needs --reference"),
        ("drift a.csv --reference b.csv --threshold 0.2", "--threshold applies to scores"),
        ("drift a.csv --reference b.csv --type note=text", "--type cannot be text"),
        ("drift a.csv --reference b.csv --report b.csv", "same file as the reference"),
    ],
)
def test_an_option_that_cannot_work_is_refused_by_name(command, named, tmp_path):
    (tmp_path / "b.csv").write_text("x\n1\n")
    result = run(*command.split(), cwd=tmp_path)
    assert result.returncode == 2 and named in result.stderr
