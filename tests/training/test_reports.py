"""What the three reports say. The evaluation's segments are in test_segments.py."""

import html
import re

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
from tests.internals import few_trees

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
