"""What the three reports say. The evaluation's segments are in test_segments.py."""

import html
import re
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn.metrics import brier_score_loss, log_loss

import lifebelt
from lifebelt.cli import terminal
from lifebelt.model.line_breaks import wrap
from lifebelt.model.wording import probability_in_words, told_apart
from lifebelt.training.report import plots
from tests.commands import run
from tests.internals import few_trees
from tests.samples import brief_model

pytestmark = pytest.mark.usefixtures("few_resamples")

MONTHLY = {"time": "at", "every": "month"}


def loans(rows, seed):
    random = np.random.default_rng(seed)
    debt, age = random.normal(size=(2, rows))
    log_odds = 1.5 * debt + 2 * (debt * age > 0) - 2
    bad = (random.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(int)
    amount = random.choice([10, 90, 990], rows)
    return pd.DataFrame({"debt": debt, "age": age, "amount": amount, "bad": bad})


def by_month(rows):
    """The last 300 rows are the last month's."""
    return rows.assign(at=np.where(rows.index < len(rows) - 300, "2025-01-15", "2025-02-15"))


@pytest.fixture
def read(tmp_path):
    """Runs a job, and gives its result and its report's text."""

    def run(job, *data, **options):
        result = job(*data, **options, report=tmp_path / "report.html")
        body = (tmp_path / "report.html").read_text("utf-8").partition("</h1>")[2]
        body = body.replace("<wbr>", "")
        return result, " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())

    return run


@pytest.fixture(scope="module")
def lender():
    with few_trees(100):
        return lifebelt.train(loans(2000, 0), target="bad")


@pytest.mark.slow
def test_the_passengers_card_has_one_count_of_trees_and_no_warning(read):
    model, text = read(lifebelt.train)
    trees = model.describe()["trees"]
    assert text.startswith("No problem found in training")
    assert f"has {trees} trees. On held-out rows, the loss was least at {trees}." in text
    assert "The model has more" not in text


@pytest.mark.slow
def test_the_card_adds_up_a_mixtures_trees_and_says_why_the_model_has_more(read):
    model, text = read(lifebelt.train, loans(300, 1), target="bad")
    *parts, total = map(int, re.findall(r"\d+", re.search(r"was least at [\d +=]+", text)[0]))
    trees = model.describe()["trees"]
    assert len(parts) > 1
    assert sum(parts) == total < trees
    assert [int(count) for count in re.findall(r"recipe: least at (\d+)", text)] == parts
    assert f"The model has {trees} trees, from {len(parts)} recipes" in text
    assert "has more because it was then fitted on all the rows" in text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "verdict", "reason"),
    [
        (lambda rows: rows.assign(bad=rows.index % 2), "Do not use", "better than chance"),
        (lambda rows: rows.assign(fee=rows.bad), "Check these", "'fee' alone gives the target"),
        (lambda rows: rows.assign(bad=rows.index < 8), "Too few rows", "is in 8 of them"),
    ],
)
def test_the_card_opens_with_what_is_wrong(read, change, verdict, reason):
    with few_trees(30):
        _, text = read(lifebelt.train, change(loans(400, 0)), target="bad")
    assert text.startswith(verdict)
    assert reason in text.partition("of records are flagged")[0]


@pytest.mark.slow
def test_the_card_of_a_model_with_costs_gives_thresholds_by_amount_and_no_beta(read):
    options = {"cost": "amount", "false_alarm_cost": 10, "true_rate": 0.05}
    with few_trees(30):
        _, text = read(lifebelt.train, loans(400, 0), target="bad", **options)
    assert "Cost of a miss Threshold 10 0.5 90 0.1 990 0.01" in text
    assert not re.search("beta|--flag-rate", text, re.IGNORECASE)
    assert "The rows are weighted" in text


@pytest.mark.slow
def test_log_loss_and_brier_come_with_the_score_to_beat(read, lender):
    rows = loans(400, 1)
    _, text = read(lender.evaluate, rows)
    guesses = np.full(len(rows), rows.bad.mean())
    expected = [f"{measure(rows.bad, guesses):.3f}" for measure in (log_loss, brier_score_loss)]
    assert re.findall(r"the observed rate scores ([\d.]+)", text) == expected


@pytest.mark.slow
def test_a_bad_last_period_is_not_hidden_by_good_ones(read, lender):
    rows = by_month(loans(6000, 1))
    assert read(lender.evaluate, rows, **MONTHLY)[1].startswith("No problem found")
    rows.loc[5700:, "bad"] = rows.bad[:300].to_numpy()
    assert read(lender.evaluate, rows)[1].startswith("No problem found")
    assert read(lender.evaluate, rows, **MONTHLY)[1].startswith(
        "The model needs attention In the month of 2025-02-01: It ranks"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("moved", "verdict", "reason"),
    [
        (slice(0), "No action needed now", "no feature has drifted"),
        (slice(-300, None), "The data has changed", "'debt' is over"),
        (slice(-300), "No action needed now", "There is drift in other periods"),
    ],
)
def test_drift_opens_with_a_verdict_on_the_last_period(read, lender, moved, verdict, reason):
    rows = by_month(loans(3000, 1))
    rows.loc[rows.index[moved], "debt"] += 1.5
    _, text = read(lender.drift, rows, **MONTHLY)
    assert text.startswith(verdict)
    assert reason in text.partition("0 is no change, and lower is better")[0]


@pytest.mark.slow
def test_drift_says_when_rows_are_too_few_or_were_refused(read, lender):
    rows = loans(150, 1).astype({"debt": object})
    rows.loc[:99, "debt"] = "much"
    _, text = read(lender.drift, rows)
    assert text.startswith("The data has changed since training The model would refuse 100 rows")
    assert read(lender.drift, rows[100:])[1].startswith("Too few rows to judge")
    assert "100 rows would be refused" in text


@pytest.mark.slow
def test_a_rare_rate_is_not_both_zero_and_too_high(read, lender):
    rows = loans(400, 1)
    rows["w"] = np.where(rows.bad == 1, 1, 2000)
    result, text = read(lender.evaluate, rows, weight="w")
    shown = re.search(r"and ([\d.]+)% was observed", text)[1]
    assert float(shown) == pytest.approx(100 * result["observed_rate"], rel=0.3)


@example(999_900, 100)
@example(96, 4)
@given(st.integers(0, 10**6 - 2000), st.integers(1, 2000))
def test_the_lower_of_two_shares_reads_as_the_lower(millionths, gap):
    low, high = told_apart(millionths / 1e6, (millionths + gap) / 1e6)
    assert float(low[:-1]) < float(high[:-1])


def test_a_threshold_near_one_does_not_read_as_one():
    assert [probability_in_words(p) for p in (0.4, 0.161234, 0.9996, 1)] == [
        "0.4",
        "0.161",
        "0.9996",
        "1",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("option", [{"flag_rate": 0.1}, {"threshold": 0.7}, {"beta": 3}])
def test_the_card_marks_the_threshold_that_the_model_uses(read, option):
    with few_trees(30):
        model, text = read(lifebelt.train, loans(400, 0), target="bad", **option)
    described = model.describe()
    threshold, counts = f"{described['threshold']:.3g}", described["metrics"]["confusion"]
    assert f"this model {threshold} {counts['fp']} {counts['fn']} " in text
    assert f"this model, at a threshold of {threshold}" in text
    assert ("which overrules beta" in text) == ("beta" not in option)
    assert not ("baseline wins" in text and "do not show either model to be the better" in text)


@pytest.mark.slow
def test_reports_write_yes_and_no_as_the_table_does_and_take_labels_in_silence(read):
    rows = loans(400, 0).drop(columns="amount")
    rows["owner"] = np.where(rows.age > 0.3, "yes", "no")
    rows["school"] = np.resize(["<9years", "9-11years", "12years", "16years", ">16years"], 400)
    reasons = pd.DataFrame({"feature": rows.columns.drop("bad"), "code": "07", "text": "Too risky"})
    with few_trees(30):
        model, card = read(lifebelt.train, rows, target="bad", reasons=reasons)
    assert "owner boolean no, yes Filled in with no" in card
    assert "07 Too risky debt, age, owner, school" in card
    assert "'school'" not in card
    result, drift = read(model.drift, rows.assign(owner="yes"))
    assert result["features"]["owner"]["text"].startswith("'owner' is yes in 100%")
    assert not re.search(r"\b(true|false)\b(?! (alarm|positive))", card + drift)


@example("sales_region_of_the_branch", 14)
@given(st.text("ab_ Z.", max_size=40), st.integers(1, 20))
def test_wrapping_keeps_every_letter_within_the_width(text, width):
    lines = wrap(text, width)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert max(map(len, lines)) <= width


def test_a_narrow_terminal_breaks_a_name_between_its_words(capsys, monkeypatch):
    monkeypatch.setattr(terminal, "_PIPE_WIDTH", 40)
    terminal.print_table(["Name", "Rows"], [["defaulted_within_twelve_monthsOfTheLoan", "1,000"]])
    assert capsys.readouterr().out.split()[3:] == [
        "defaulted_within_twelve_monthsOf",
        "1,000",
        "TheLoan",
    ]
    row = ["2025-09-01 (worse)", "-0.079", "1,000"]
    terminal.print_table(["Start", "The other's AUC", "Mean probability"], [row])
    assert set(capsys.readouterr().out.split()) >= {"probability", *" ".join(row).split()}


@pytest.mark.slow
def test_drift_tells_of_a_move_that_only_all_periods_show(read, lender):
    rows = by_month(loans(1900, 1))
    rows.loc[:1599, "at"] = [f"2025-01-{10 + row % 20}" for row in range(1600)]  # too few to judge
    rows.loc[:1599, "age"] += 0.3
    _, text = read(lender.drift, rows, time="at", every="day")
    assert "In all periods together, 'age' is over" in text


@pytest.mark.slow
@pytest.mark.parametrize(("days", "label"), [(1, "day of 2025-02-10"), (5, "and later")])
def test_drift_draws_the_rows_that_its_verdict_is_about(read, lender, days, label):
    rows = loans(1800, 1)
    late = [f"2025-02-{10 + row % days}" for row in range(300)]
    rows["at"] = ["2025-01-15"] * 1500 + late
    rows.loc[1500:, "debt"] += 1.5
    rows.loc[1500:, "age"] += 0.3 * (days == 1)
    with patch.object(plots, "beside_training", wraps=plots.beside_training) as draw:
        _, text = read(lender.drift, rows, time="at", every="day")
    verdict = text.partition("These rows are compared")[0]
    edge, said = re.search(r"'debt' is over (\S+) in (\d+)% of rows", verdict).groups()
    names, _, later = draw.call_args_list[0].args
    [(drawn_label, shares)] = later.items()
    first = next(at for at, name in enumerate(names) if name.startswith(f"over {edge}"))
    assert 100 * shares[first:].sum() == pytest.approx(int(said), abs=1)
    assert drawn_label.endswith(label)
    assert re.search(r"debt [\d.]+ 0% 0% drifted", text.partition("Every feature, in the")[2])
    assert ("'age' is over" in verdict) == (days == 1)  # it has only shifted


@pytest.mark.slow
def test_drift_draws_a_period_that_is_over(read, lender):
    rows = by_month(loans(900, 1))
    rows.loc[:599, "debt"] += 1.5
    _, text = read(lender.drift, rows, **MONTHLY)
    assert re.search(r"Month of 2025-01-01: PSI [\d.]+, drifted. 'debt' is over", text)


@pytest.mark.slow
def test_every_feature_that_the_verdict_names_has_a_chart(tmp_path):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(600, 15))).add_prefix("x")
    model = brief_model(rows.assign(y=rows.x0 > 0))
    model.drift(rows + np.array([2] * 13 + [0.35] * 2), report=tmp_path / "drift.html")
    page = (tmp_path / "drift.html").read_text("utf-8")
    named = set(re.findall(r"\bx\d+", page.partition("</section>")[0]))
    assert {"x13", "x14"} <= named <= set(re.findall(r"<h3>(\w+)", page))


@pytest.mark.slow
def test_a_comparison_names_the_files_and_their_thresholds_and_marks_what_is_worse(tmp_path):
    brief_model(loans(600, 0), "bad", threshold=0.3).save(tmp_path / "old.json")
    brief_model(loans(600, 0).drop(columns="debt"), "bad").save(tmp_path / "new.json")
    rows = by_month(loans(1500, 1))
    rows["side"] = np.where((rows.index >= 1200) & (rows.index % 2 == 0), "b", "a")
    rows.loc[rows.side == "b", "bad"] = 1
    rows.to_csv(tmp_path / "rows.csv", index=False)
    command = "evaluate rows.csv --model old.json --against new.json --by side"
    text = run(*command.split(), "--time", "at", "--every", "month", cwd=tmp_path).stdout
    assert "Their thresholds differ: 0.3 for old.json, and 0.4 for new.json." in text
    assert re.search(r"Model \w+ \(old.json\) is better than model \w+ \(new.json\)", text)
    assert set(re.findall(r"(\S+) \(worse\)", text)) == {"b", "2025-02-01"}
    assert "differ:" not in run(*command.split(), "--threshold", "0.5", cwd=tmp_path).stdout


@pytest.mark.slow
@pytest.mark.parametrize(("odd", "is_warned"), [(0, False), (1, False), (30, True)])
def test_only_more_unusual_rows_than_clean_data_has_get_a_warning(read, lender, odd, is_warned):
    rows = loans(400, 1)
    rows.loc[: odd - 1, "amount"] = 99_000
    _, text = read(lender.evaluate, rows)
    assert ("Warnings" in text) == is_warned
    assert ("in 30 of 400 rows. Check its unit" in text) == is_warned
