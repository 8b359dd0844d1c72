"""A record survives a reload, a visit to the docs, and being shared in part."""

import re

import pytest
from playwright.sync_api import expect

from tests.service.page.visits import (
    WOMAN,
    also_in_firefox,
    expect_answer,
    field,
    first_example,
    settled,
    visiting,
)


def test_the_docs_lead_back_to_the_record(browser, server):
    with visiting(browser, f"{server.url}/") as page:
        field(page, "Age").fill("61")
        for _ in ("after an edit", "and after opening a link"):
            settled(page)
            page.get_by_role("link", name="API docs").click()
            page.locator("#operations-Predictions-predict .opblock-summary-control").click()
            page.get_by_role("link", name="Back to the page").click()
            expect_answer(page, server, {**WOMAN, "age": 61})


@pytest.mark.parametrize("link", ["sex=male&age=30", "title=Master&age=4", "title=Mr"])
def test_part_of_a_record_is_completed_with_values_that_fit_it(browser, server, link):
    given = dict(pair.split("=") for pair in link.split("&"))
    with visiting(browser, f"{server.url}/#{link}") as page:
        settled(page)
        record = dict(pair.split("=") for pair in page.url.partition("#")[2].split("&"))
        assert record.items() >= {**given, "sex": "male"}.items()
        expect_answer(page, server, record)
        expect(page.locator("#notice")).to_contain_text("Taken from an example")


def test_a_link_that_contradicts_itself_is_not_mended(browser, server):
    with visiting(browser, f"{server.url}/#sex=male&title=Mrs") as page:
        expect(field(page, "Title")).to_have_accessible_description(re.compile("contradicts"))
        expect(field(page, "Sex")).to_have_value("male")


def test_a_link_with_one_plan_does_not_get_a_second(browser, payments):
    example = first_example(payments)
    [usual, other] = sorted(["plan_basic", "plan_pro"], key=example.get, reverse=True)
    with visiting(browser, f"{payments.url}/#{other}=1") as page:
        expect_answer(page, payments, {**example, usual: 0, other: 1})
        expect(field(page, usual)).to_have_value("0")


@also_in_firefox
def test_a_typo_is_still_there_to_correct_after_a_reload(browser, payments):
    typos = {"amount ($)": "twelve", "billed": "2023-13"}
    with visiting(browser, f"{payments.url}/") as page:
        for label, typo in typos.items():
            field(page, label).fill(typo)
        page.reload()
        for label, typo in typos.items():
            expect(field(page, label)).to_have_value(typo)
            expect(field(page, label)).to_have_accessible_description(re.compile(typo))
        expect(page.locator("#notice")).to_be_hidden()
