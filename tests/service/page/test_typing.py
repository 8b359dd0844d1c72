"""What is typed means what it means in the API, and the page says how it was read."""

import re

import pytest
from playwright.sync_api import expect

from tests.service.page.tables import MEASURES
from tests.service.page.visits import (
    WOMAN,
    also_in_firefox,
    ask,
    bars,
    expect_answer,
    field,
    first_example,
    readouts,
    settled,
    vary,
    visiting,
)

EXPLANATIONS = ("features", "paths", "reasons", "changes", "values")


def test_a_point_groups_thousands_where_it_did_in_training(browser, euros):
    example = first_example(euros)
    assert example["weight"] == 1.125
    with visiting(browser, f"{euros.url}/", refusals=()) as page:
        expect_answer(page, euros, example)
        expect(field(page, "weight")).to_have_value("1,125")
        for typed, number, written in (("2.500", 2500, "2.500,00"), ("2,5", 2.5, "2,50")):
            field(page, "amount").fill(typed)
            answer = expect_answer(page, euros, {**example, "amount": number})
            assert answer["prediction"] == str(int(number > 2000))
            assert {f"amount: {written}", "weight: 1,125"} <= set(bars(page, "#waterfall"))


def test_every_amount_that_is_shown_can_be_typed_back(browser, euros):
    """A point only ever groups thousands: in paths, reasons, changes, notes and the what-if."""
    example = first_example(euros)
    with visiting(browser, f"{euros.url}/", refusals=()) as page:
        field(page, "amount").fill("")
        answer = expect_answer(page, euros, {**example, "amount": None})
        note = page.locator("#fields .warning").first.inner_text()
        median = re.fullmatch(r"not given; used (\d\.\d{3},\d+), the median in training", note)[1]
        assert f"amount: {median} (filled in)" in bars(page, "#waterfall")
        expect(page.locator("#reasons")).to_contain_text(f"amount is {median} (filled in)")
        expect(page.locator("#changes")).to_contain_text(f"rather than {median},")

        vary(page, "amount")
        ends = {word for text in readouts(page) for word in text.partition(":")[0].split()}
        path = next(
            each
            for each in answer["paths"]
            if any(c["feature"] == "amount" and c["above"] for c in each["conditions"])
        )
        page.locator("#tree").fill(str(path["tree"]))
        text = page.locator("#path li", has_text="amount").inner_text()
        [condition] = [each for each in path["conditions"] if each["feature"] == "amount"]
        limit = re.search(r"[\d.,]+", text)[0]
        assert limit in ends
        read = ask(euros, {**example, "amount": limit}, "explain=values")["values"]["amount"]
        assert read == pytest.approx(condition["above"], rel=1e-7)


def test_a_keypad_with_only_a_comma_can_give_a_fare(browser, server):
    with visiting(browser, f"{server.url}/", width=390) as page:
        expect(field(page, "Fare")).to_have_attribute("inputmode", "decimal")
        for typed, fare in (("7,25", 7.25), ("71,2833", 71.2833), ("0,125", 0.125)):
            field(page, "Fare").fill(typed)
            expect_answer(page, server, {**WOMAN, "fare": fare})
            assert f"Fare: {fare}" in bars(page, "#waterfall")
        field(page, "Fare").fill("7,925")
        expect(field(page, "Fare")).to_have_accessible_description(re.compile("for thousands"))


def test_a_keypad_is_offered_only_if_it_has_the_features_mark(browser, server, euros):
    for served, label, locale, mode in (
        (server, "Fare", "de-DE", "text"),
        (euros, "amount", "de-DE", "decimal"),
        (euros, "amount", "en-US", "text"),
    ):
        with visiting(browser, f"{served.url}/", width=390, locale=locale) as page:
            expect(field(page, label)).to_have_attribute("inputmode", mode)


@also_in_firefox
def test_an_amount_keeps_its_dot_and_is_written_as_in_training(browser, payments):
    with visiting(browser, f"{payments.url}/", refusals=()) as page:
        for name, label, plain, typed, form in (
            ("amount", "amount ($)", "12500.5", "$12,500.50", r"\$[\d,]+\.\d\d+"),
            ("rate", "rate (%)", "14.65", "14.65%", r"\d+\.\d\d+%"),
        ):
            vary(page, name)
            dots = []
            for text in (plain, typed):
                field(page, label).fill(text)
                settled(page)
                dots.append(page.locator("#what-if-curve .point").get_attribute("cx"))
                assert f"{name}: {typed}" in bars(page, "#waterfall")
            assert dots[0] == dots[1]
            assert all(re.match(rf"\w+ {form} [a-z ]+ {form}: ", each) for each in readouts(page))


@also_in_firefox
def test_an_impossible_date_is_an_error_at_its_field(browser, wide):
    with visiting(browser, f"{wide.url}/") as page:
        for name in ("joined", "seen"):
            for typed, rule in (("2021-02-31", "be a date"), ("31 February", "have its year")):
                field(page, name).fill(typed)
                error = re.compile(f"must {rule}.*{typed}")
                expect(field(page, name)).to_have_accessible_description(error)
                expect(page.locator("#probability")).not_to_contain_text("%")
            field(page, name).fill("28 Feb 2021")
        days = {"joined": "2021-02-28", "seen": "2021-02-28"}
        expect_answer(page, wide, first_example(wide) | days)
        vary(page, "joined")
        expect(page.locator("#readout")).to_contain_text("At 2021-02-28")


def test_a_word_for_missing_gets_a_note(browser, server):
    with visiting(browser, f"{server.url}/") as page:
        for typed in ("?", "n/a"):
            field(page, "Age").fill(typed)
            expect_answer(page, server, {**WOMAN, "age": None})
            note = f"“{typed}” is read as not given"
            expect(field(page, "Age")).to_have_accessible_description(note)
            assert "Age (not given)" in bars(page, "#waterfall")


def test_an_error_beside_the_answer_leads_to_its_field(browser, wide):
    first, last = MEASURES[0], MEASURES[-1]
    with visiting(browser, f"{wide.url}/#{first}=x&{last}=y", width=390) as page:
        decision = page.locator("#decision")
        expect(decision).to_have_text(f"No answer until you correct {first} and {last}.")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        expect(field(page, last)).not_to_be_in_viewport()
        decision.get_by_role("button", name=last).click()
        expect(field(page, last)).to_be_focused()
        expect(page.get_by_text("got 'y'")).to_be_in_viewport(ratio=1)


def test_a_probability_is_told_from_a_threshold_that_it_almost_meets(browser, server):
    """The real answer, with each pair in turn as its probability and its threshold."""
    pairs = {
        (0.398, 0.4): ("39.8%", "below the threshold of 40%"),
        (0.39998, 0.4): ("39.998%", "below the threshold of 40%"),
        (0.4, 0.4): ("40.0%", "at or above the threshold of 40%"),
        (0.33331, 1 / 3): ("33.331%", "below the threshold of 33.333%"),
        (0.00124, 0.00123): ("0.124%", "at or above the threshold of 0.123%"),
        (0.99951, 0.9996): ("99.951%", "below the threshold of 99.96%"),
        (2e-7, 5e-7): ("0.000020%", "below the threshold of 0.00005%"),
    }
    answer = ask(server, WOMAN, "&".join(f"explain={each}" for each in EXPLANATIONS))
    with visiting(browser, f"{server.url}/") as page:
        page.route("**/predict?explain=features*", lambda route: route.fulfill(json=answer))
        for age, (pair, (figure, words)) in enumerate(pairs.items(), 30):
            answer["probability"], answer["threshold"] = pair
            field(page, "Age").fill(str(age))
            expect(page.locator("#probability")).to_have_text(figure)
            expect(page.locator("#decision")).to_contain_text(f": {words}.")
