"""A text, a column of months, a one-hot set, and a threshold for each record."""

import re
from itertools import pairwise

from playwright.sync_api import expect

import lifebelt
from tests.samples import churn_rows, write_csv
from tests.servers import running
from tests.service.page.visits import (
    also_in_firefox,
    ask,
    assert_shows,
    bars,
    described,
    expect_answer,
    field,
    first_example,
    readouts,
    vary,
    visiting,
)


@also_in_firefox
def test_a_text_is_scored_quoted_briefly_and_kept_in_the_link(browser, payments):
    text = "URGENT wire & <b>\n#today 100% " + "please " * 50 + "now"
    record = {**first_example(payments), "note": text}
    with visiting(browser, f"{payments.url}/", refusals=(), width=390) as page:
        field(page, "note").fill(text)
        page.reload()
        expect_answer(page, payments, record)
        expect(field(page, "note")).to_have_value(text)
        [quote] = [label for label in bars(page, "#waterfall") if label.startswith("note")]
        assert quote == "note: “URGENT wire & <b> #today 100% please please please please pl…”"
        expect(page.locator("#flips")).to_contain_text("No change to note is tried")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

        field(page, "note").fill("")
        expect_answer(page, payments, {**record, "note": None})
        assert "note (not given)" in bars(page, "#waterfall")


def test_months_are_tried_as_months(browser, payments):
    record = first_example(payments)
    with visiting(browser, f"{payments.url}/", refusals=()) as page:
        vary(page, "billed")
        days = [f"{2023 + month // 12}-{month % 12 + 1:02}-01" for month in range(18)]
        answers = ask(payments, [{**record, "billed": day} for day in days])
        for text, day, answer in zip(readouts(page), days, answers, strict=True):
            assert text.startswith(f"At {day}: ")
            assert_shows(text, answer["probability"])


def test_one_column_of_a_one_hot_set_is_varied_with_a_caution(browser, payments):
    with visiting(browser, f"{payments.url}/", refusals=()) as page:
        vary(page, "plan_pro")
        assert {label.removesuffix(" (now)") for label in bars(page)} == {"0", "1"}
        expect(page.locator("#what-if-note")).to_contain_text("one of plan_basic and plan_pro")


def test_the_threshold_follows_the_amount(browser, payments):
    with visiting(browser, f"{payments.url}/", refusals=()) as page:
        expect(field(page, "amount ($)")).to_have_value(re.compile(r"^[\d,]+\.\d\d$"))
        rule = "the threshold is $2,500.00 / ($2,500.00 + amount)"
        expect(page.locator("#threshold-note")).to_contain_text(rule)
        for amount, threshold in (("2,500", "50%"), ("17,500", "12.5%")):
            field(page, "amount ($)").fill(amount)
            expect(page.locator("#decision")).to_contain_text(f"of {threshold} for this amount")

        vary(page, "amount")
        points = page.locator("#what-if-curve polyline.guide").get_attribute("points").split()
        depths = [float(point.partition(",")[2]) for point in points]
        assert len(depths) > 10
        assert all(left < right for left, right in pairwise(depths))


def test_why_says_what_the_amount_did_to_the_threshold(browser, payments):
    model, record = described(payments), first_example(payments)
    median = f"the median amount, ${model['cost']['median']:,.2f}"[:-1]
    usual = {"note": "the usual rent", "rate": 5, "billed": "2023-01-01"}
    decided = set()
    with visiting(browser, f"{payments.url}/", refusals=()) as page:
        for changed in ({"amount": 30}, {"amount": 19_000}, {**usual, "amount": 900_000}):
            for name, value in changed.items():
                page.locator("#fields").get_by_label(name).fill(str(value))
            answer = expect_answer(page, payments, record | changed)
            fixed = ask(payments, record | changed, f"threshold={model['threshold']}")
            why = page.locator("#reasons").inner_text()
            is_decided = answer["prediction"] != fixed["prediction"]
            assert why.startswith("This amount decided the prediction.") == is_decided
            assert f"{'raises' if changed['amount'] == 30 else 'lowers'} the threshold to" in why
            assert median in why and "average record" not in why
            decided.add(is_decided)
        field(page, "amount ($)").fill("")
        expect(page.locator("#reasons")).to_contain_text(f"is that of {median}")
    assert decided == {True, False}


def test_an_example_of_a_text_is_several_of_its_words(browser, payments):
    with visiting(browser, f"{payments.url}/", refusals=()) as page:
        page.select_option("#example", label="Typical for 1")
        words = field(page, "note").input_value().split(", ")
        assert len(words) > 1 and set(words) <= {"urgent", "wire", "today", "please"}


def test_an_amount_that_is_no_feature_has_a_field(browser, tmp_path):
    rows = [{**row, "value": f"€{10 * at}"} for at, row in enumerate(churn_rows(200), 1)]
    options = {"drop": ["value"], "cost": "value", "false_alarm_cost": 100}
    table, path = write_csv(tmp_path / "t.csv", rows), tmp_path / "model.json"
    lifebelt.train(table, target="churned", out=path, **options)
    with running(path) as server, visiting(browser, f"{server.url}/", refusals=()) as page:
        field(page, "value (€)").fill("€900")
        expect_answer(page, server, {**first_example(server), "value": 900})
        expect(page.locator("#decision")).to_contain_text("of 10% for this value")
        expect(page.locator("#flips")).to_contain_text("No change to value is tried")
