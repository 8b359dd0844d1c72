"""`evaluate` by segment, and its report."""

import json
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import (
    MetricFrame,
    demographic_parity_ratio,
    false_positive_rate,
    selection_rate,
)
from sklearn.metrics import log_loss, precision_score, recall_score, roc_auc_score

import lifebelt
from tests.commands import run
from tests.samples import brief_model

pytestmark = pytest.mark.usefixtures("few_resamples")


def loans(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "debt": random.normal(size=rows),
            "plan": random.choice(["basic", "gold", "pro"], rows),
            "amount": random.lognormal(4, 1, rows).round(2),
        }
    )
    log_odds = 1.5 * frame.debt + (frame.plan == "pro") - 1.5
    return frame.assign(bad=(random.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(int))


@pytest.fixture(scope="module")
def lender():
    return lifebelt.train(loans(1000, 0), target="bad", parameters={"num_leaves": 4, "eta": 0.2})


@pytest.fixture
def rows():
    return loans(400, 1)


def segments(model, frame, column, **options):
    return model.evaluate(frame, by=column, **options)["segments"][column]


def sizes(model, frame, column):
    return {each["value"]: each["rows"] for each in segments(model, frame, column)}


@pytest.mark.slow
@pytest.mark.parametrize("weight", [None, "stands_for"])
def test_segments_equal_fairlearns(lender, rows, weight):
    rows["region"] = np.where(rows.debt + rows.index % 3 > 1, "north", "south")
    rows["stands_for"] = np.random.default_rng(0).uniform(0.5, 4, len(rows))
    found = lender.evaluate(rows, by=["region", "plan", "amount"], weight=weight)["segments"]
    probability = lender.predict_frame(rows).probability
    flagged = (probability >= lender.describe()["threshold"]).astype(int)
    of_flags = {
        "flag_rate": selection_rate,
        "precision": precision_score,
        "recall": recall_score,
        "false_positive_rate": false_positive_rate,
    }
    of_probabilities = {
        "auc": roc_auc_score,
        "log_loss": log_loss,
        "observed_rate": lambda y, _, sample_weight=None: np.average(y, weights=sample_weight),
        "mean_probability": lambda _, p, sample_weight=None: np.average(p, weights=sample_weight),
    }
    for column, ours in found.items():
        groups = pd.qcut(rows.amount, 5, labels=False) if column == "amount" else rows[column]
        for metrics, predicted in ((of_probabilities, probability), (of_flags, flagged)):
            truth = MetricFrame(
                metrics=metrics,
                y_true=rows.bad,
                y_pred=predicted,
                sensitive_features=groups,
                sample_params=weight and {key: {"sample_weight": rows[weight]} for key in metrics},
            )
            for key in metrics:
                assert [each[key] for each in ours] == pytest.approx(list(truth.by_group[key]))
        lowest = min(each["flag_rate_ratio"] for each in ours)
        assert lowest == pytest.approx(truth.ratio()["flag_rate"])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2], {"1": 200, "2": 200}),
        ([True, False, False, None], {"false": 200, "true": 100, "(missing)": 100}),
        (["Yes", "Yes", "yes", "No"], {"No": 100, "Yes": 300}),
        (["North", "North", " north", ""], {"North": 300, "(missing)": 100}),
        (["007", "070"], {"007": 200, "070": 200}),
        ([0.5, np.inf], {"0.5": 200, "inf": 200}),
        (["same"], {"same": 400}),
        ([None], {"(missing)": 400}),
        (range(400), {f"{low} to {low + 79}": 80 for low in range(0, 400, 80)}),
        ([0] * 360 + [*range(1, 41)], {"0": 360, "1 to 40": 40}),
        ([*range(40)] + [99] * 360, {"0 to 39": 40, "99": 360}),
        (
            [f"${1000 + 50 * step:,}.50" for step in range(20)],
            {f"${low:,}.50 to ${low + 150:,}.50": 80 for low in range(1000, 2000, 200)},
        ),
        (
            [f"{day}/03/2024" for day in range(10, 30)],
            {f"2024-03-{day} to 2024-03-{day + 3}": 80 for day in range(10, 30, 4)},
        ),
        (
            [*range(1, 20)] * 21 + ["oops"],
            {"1 to 4": 84, "5 to 8": 84, "9 to 12": 84, "13 to 16": 84, "17 to 19": 63, "oops": 1},
        ),
        (["a"] * 391 + [*"bbbcccddd"], {"a": 391, "(other)": 9}),
    ],
)
def test_any_column_is_split_as_people_would(lender, rows, values, expected):
    rows["extra"] = list(values) * (len(rows) // len(values))
    assert sizes(lender, rows, "extra") == expected


@pytest.mark.usefixtures("any_table")
def test_a_feature_keeps_its_new_and_missing_values_apart(lender, rows):
    rows["plan"] = ["GOLD", "gold ", "Trial", "Trial", "trial", "new", None, None] * 50
    assert sizes(lender, rows, "plan") == {"gold": 100, "Trial": 150, "new": 50, "(missing)": 100}


def test_segments_follow_the_rows_that_were_scored(lender, rows):
    rows = rows.assign(half=["first"] * 200 + ["second"] * 200).astype({"bad": float})
    rows.loc[:49, "bad"] = None
    rows.loc[50:59, ["debt", "plan", "amount"]] = None
    assert sizes(lender, rows, "half") == {"first": 140, "second": 200}


def test_the_count_of_segments_is_bounded(lender):
    rows = loans(1000, 2).assign(shop_id=np.arange(1000) % 50)
    with pytest.warns(lifebelt.LifebeltWarning, match="pooled as .other., since it holds 50"):
        found = sizes(lender, rows, "shop_id")
    assert len(found) == 21
    assert found["(other)"] == 600


def test_a_small_segment_is_marked_and_is_never_the_highest(lender, rows):
    rows["risk"] = np.where(rows.debt.rank() > 385, "extreme", np.where(rows.debt > 0, "up", "low"))
    extreme, low, up = segments(lender, rows, "risk")
    assert [each["too_small"] for each in (extreme, low, up)] == [True, False, False]
    assert extreme["flag_rate_ratio"] > up["flag_rate_ratio"] == 1


def test_a_logged_models_id_stays_text(lender, rows):
    rows["logged_model"] = ["12345678e901", "9876543210ab"] * 200
    assert sizes(lender, rows, "logged_model") == {"12345678e901": 200, "9876543210ab": 200}


def test_undefined_figures_are_null(lender, rows):
    good, bad = segments(lender, rows, "bad", threshold=0.9999)
    assert (good["recall"], good["false_positive_rate"]) == (None, 0)
    assert (bad["recall"], bad["false_positive_rate"]) == (0, None)
    assert {bad["precision"], bad["auc"], bad["flag_rate_ratio"]} == {None}


@pytest.fixture
def folder(lender, rows, tmp_path):
    lender.save(tmp_path / "model.json")
    lender.save(tmp_path / "old.json")
    rows.to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path


@pytest.mark.slow
def test_the_command_gives_what_python_does(lender, folder):
    command = ("evaluate", "rows.csv", "--by", "Plan", "--by", "amount")
    printed = json.loads(run(*command, "--json", cwd=folder).check().stdout)
    assert printed == lender.evaluate(folder / "rows.csv", by=["plan", "amount"])
    plain = run(*command, cwd=folder).check().stdout
    assert "of 'pro'. Their observed" in plain and "ratio" not in plain.lower()
    judged = run(*command, "--favourable", "1", cwd=folder).check().stdout
    assert "predicts '1' for" in judged and "is under four fifths" in judged
    assert "Did you mean 'plan'?" in run("evaluate", "rows.csv", "--by", "pln", cwd=folder).stderr


@pytest.mark.parametrize("name", ["rows.csv", "model.json", "old.json", "outcomes.csv"])
def test_the_report_never_replaces_an_input(folder, name):
    (folder / "outcomes.csv").write_text("id,bad\n")
    before = (folder / name).read_bytes()
    flags = ("--against", "old.json", "--labels", "outcomes.csv", "--report", name)
    assert "would be overwritten" in run("evaluate", "rows.csv", *flags, cwd=folder).stderr
    assert (folder / name).read_bytes() == before


def test_the_report_never_replaces_a_file_of_a_log(lender, tmp_path):
    (part := tmp_path / "monday.jsonl").write_text("{}\n")
    with pytest.raises(lifebelt.LifebeltError, match="is inside DATA"):
        lender.evaluate(tmp_path, report=part)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data


@pytest.mark.slow
def test_the_report_tells_uneven_segments_from_chance(lender, rows, tmp_path):
    rows["lot"] = rows.index % 8
    page = tmp_path / "page.html"
    found = lender.evaluate(rows, by=["lot", "debt"], favourable=1, report=page)["segments"]
    assert min(each["favourable_rate_ratio"] for each in found["lot"]) < 0.8
    text = Page(page).text
    assert "By debt, a segment gets the favourable outcome under four fifths" in text
    assert text.count("Chance could explain this gap") == 1
    assert text.count("low ratio") == sum(s["favourable_rate_ratio"] < 0.8 for s in found["debt"])


@pytest.mark.slow
def test_rates_are_not_judged_without_a_favourable_outcome(lender, rows, tmp_path):
    [first, *_] = segments(lender, rows, "debt", report=tmp_path / "page.html")
    assert not [key for key in first if "favourable" in key]
    text = Page(tmp_path / "page.html").text
    assert "not judged" in text and "fifths" not in text and "Ratio" not in text


@pytest.mark.slow
def test_the_card_gives_the_rate_of_the_favourable_outcome(tmp_path):
    brief_model(loans(1000, 0), "bad", favourable=0, report=tmp_path / "card.html")
    assert "the share that is predicted 0" in Page(tmp_path / "card.html").text


@pytest.mark.parametrize("weight", [None, "stands_for"])
@pytest.mark.parametrize("favourable", [0, 1])
def test_favourable_rates_equal_fairlearns(lender, rows, favourable, weight):
    rows["stands_for"] = np.random.default_rng(0).uniform(0.5, 4, len(rows))
    ours = segments(lender, rows, "plan", favourable=favourable, weight=weight)
    favoured = lender.predict_frame(rows).outcome.astype(int) == favourable
    given = {"y_true": rows.bad, "y_pred": favoured, "sensitive_features": rows.plan}
    weights = {"sample_weight": rows[weight]} if weight else {}
    rates = MetricFrame(metrics=selection_rate, sample_params=weights, **given).by_group
    ratios = [each["favourable_rate_ratio"] for each in ours]
    assert [each["favourable_rate"] for each in ours] == pytest.approx(list(rates))
    assert ratios == pytest.approx(list(rates / rates.max()))
    assert min(ratios) == pytest.approx(demographic_parity_ratio(**given, **weights))


def test_the_model_keeps_its_favourable_outcome_and_evaluate_may_overrule_it(lender, rows):
    model = brief_model(loans(1000, 0), "bad", favourable="no")
    for each in segments(model, rows, "plan"):
        assert each["favourable_rate"] == 1 - each["flag_rate"]
    for each in segments(model, rows, "plan", favourable=True):
        assert each["favourable_rate"] == each["flag_rate"]
    with pytest.raises(lifebelt.LifebeltError, match="outcomes, '0' or '1'; got 'approved'"):
        lender.evaluate(rows, favourable="approved")


@pytest.mark.parametrize(("approved", "words"), [(60, "0.80, meets"), (59, "0.79, is under")])
def test_exactly_four_fifths_meets_the_rule(folder, rows, approved, words):
    debts = [-3] * approved + [3] * (100 - approved) + [-3] * 75 + [3] * 25
    rows[:200].assign(debt=debts, side=["a"] * 100 + ["b"] * 100).to_csv(folder / "sides.csv")
    printed = run("evaluate", "sides.csv", "--by", "side", "--favourable", "0", cwd=folder).stdout
    assert f"The ratio, {words} four fifths" in " ".join(printed.split())


@pytest.mark.slow
def test_the_report_is_whole_and_keeps_text_as_text(lender, rows, tmp_path):
    model = brief_model(loans(1000, 0), "bad", cost="amount", false_alarm_cost=20)
    column, value = "<img src=x>", "<script>alert(1)</script>"
    rows[column] = [value, "plain"] * 200
    result = model.evaluate(rows, by=column, against=lender, report=tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    assert page.tags.count("svg") == 2
    assert not {"script", "img"} & set(page.tags)
    assert all(link.startswith(("#", "data:")) for link in page.links)
    interval = "{:.3f} to {:.3f}".format(*result["intervals"]["auc"])
    for text in (column, value, interval, result["verdict"], f"{result['cost']['total']:,.0f}"):
        assert text in page.text


@pytest.mark.sampled(6)
@pytest.mark.parametrize(
    ("change", "conclusion"),
    [
        (lambda rows: rows, "No problem found"),
        (lambda rows: loans(1000, 0), "so the figures flatter it"),
        (lambda rows: rows[rows.bad == 0], "The rarer outcome is in 0 of them"),
        (lambda rows: rows.assign(debt=-rows.debt), "do not show that it ranks"),
        (lambda rows: rows.assign(debt=rows.debt.where(rows.index % 3 == 0, 0)), "AUC fell"),
        (lambda rows: rows[(rows.bad == 1) | (rows.index % 4 == 0)], "probabilities are too low"),
    ],
)
def test_the_report_opens_with_whether_to_act(lender, tmp_path, change, conclusion):
    lender.evaluate(change(loans(1000, 3)), report=tmp_path / "page.html")
    assert conclusion in Page(tmp_path / "page.html").text
