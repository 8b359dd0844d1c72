"""The form, and the answer that follows it."""

import json
import math
import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.servers import eventually
from tests.service.page.tables import MEASURES, STRONGEST
from tests.service.page.visits import (
    WOMAN,
    also_in_firefox,
    ask,
    assert_shows,
    bars,
    described,
    expect_answer,
    field,
    first_example,
    settled,
    visiting,
)


@also_in_firefox
def test_the_page_opens_scored_and_follows_the_form(browser, server):
    with visiting(browser, f"{server.url}/") as page:
        expect_answer(page, server, WOMAN)
        expect(page.locator("#waterfall .bar")).to_have_count(7)
        field(page, "Age").fill("60")
        field(page, "Class").select_option(label="First")
        record = {**WOMAN, "age": 60, "pclass": 1}
        answer = expect_answer(page, server, record)

        page.get_by_label("Tree", exact=True).press("ArrowRight")
        path = answer["paths"][1]
        expect(page.locator("#path li")).to_have_count(len(path["conditions"]))
        expect(page.locator("#path")).not_to_contain_text("pclass")
        expect(page.locator("#path strong")).to_have_text(f"{path['contribution']:+.3f}")
        page.locator("#running").click()
        expect(page.locator("#path p")).to_contain_text(re.compile(r"Tree [4-6]\d adds"))

        command = page.locator("#curl").inner_text()
        copied = subprocess.check_output(command, shell=True, stderr=subprocess.DEVNULL)
        assert json.loads(copied)["probability"] == answer["probability"]


def test_a_newcomer_gets_labels_reasons_and_changes(browser, server):
    man = {"sex": "male", "age": 30, "pclass": 2, "embarked": "S"}
    link = "sex=male&age=30&fare=&pclass=2&family=&title=&embarked=S"
    answer = ask(server, man, "explain=reasons&explain=changes&explain=features")
    with visiting(browser, f"{server.url}/#{link}") as page:
        expect_answer(page, server, man)
        expect(page.locator("#purpose")).to_be_visible()
        expect(page.locator("#reasons li")).to_have_text([r["text"] for r in answer["reasons"]])
        changes = page.locator("#changes li").all_inner_texts()
        assert sorted(changes) == sorted(change["text"] for change in answer["changes"])

        pushes = bars(page, "#waterfall")
        assert pushes["Title: Mr (inferred)"] == f"{answer['feature_contributions']['title']:+.2f}"
        labels = {"Class: Second", "Port: Southampton", "Relatives aboard: 0 (filled in)"}
        assert labels <= set(pushes)
        expect(page.locator("#threshold-note")).to_contain_text(re.compile("40%.*1.5 times"))
        for start in ("base_log_odds", "expected_log_odds"):
            rate = 1 / (1 + math.exp(-answer[start]))
            expect(page.locator("#start-note")).to_contain_text(f"starts at {rate:.1%}")


@also_in_firefox
def test_errors_and_warnings_stand_beside_their_fields(browser, server):
    with visiting(browser, f"{server.url}/", width=360) as page:
        field(page, "Age").fill("-5")
        expect(field(page, "Age")).to_have_accessible_description(re.compile("from 0 to 120"))
        expect(page.locator("#probability")).not_to_contain_text("%")
        field(page, "Age").fill("22")
        field(page, "Fare").fill("")
        expect(field(page, "Fare")).to_have_accessible_description(re.compile("median in class 3"))
        expect(field(page, "Age")).to_have_accessible_description("")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_changing_sex_lets_the_title_follow(browser, server):
    with visiting(browser, f"{server.url}/") as page:
        field(page, "Sex").select_option("male")
        expect_answer(page, server, {**WOMAN, "sex": "male", "title": None})
        field(page, "Title").select_option("Mrs")
        expect(field(page, "Title")).to_have_accessible_description(re.compile("contradicts"))


def test_a_late_answer_does_not_overwrite_a_newer_one(browser, server):
    with visiting(browser, f"{server.url}/") as page:
        settled(page)
        held = []
        page.route("**/predict?explain=features*", lambda route: held.append(route), times=1)
        field(page, "Age").fill("1")
        eventually(lambda: page.wait_for_timeout(10) or held)
        field(page, "Age").fill("70")
        settled(page)
        held[0].continue_()
        page.wait_for_timeout(300)
        expect_answer(page, server, {**WOMAN, "age": 70})


@also_in_firefox
def test_the_link_holds_the_record(browser, server):
    record = {**WOMAN, "age": 61.5, "fare": None, "embarked": "C"}
    with visiting(browser, f"{server.url}/") as page:
        field(page, "Age").fill("61.5")
        field(page, "Fare").fill("")
        field(page, "Port").select_option(label="Cherbourg")
        link = page.url
        page.reload()
        expect_answer(page, server, record)
        expect(page.locator("#notice")).to_be_hidden()
    assert link.startswith(f"{server.url}/#")

    with visiting(browser, link) as page:
        expect_answer(page, server, record)
        expect(field(page, "Fare")).to_have_value("")
        # A link that is pasted into an open tab loads nothing, and may not fit.
        page.goto(link.replace("61.5", "3").replace("embarked=C", "embarked=Dover"))
        expect(page.locator("#notice")).to_contain_text("do not fit this model: embarked")
        expect_answer(page, server, {**record, "age": 3, "embarked": "Q"})


def test_an_edit_resets_the_menu_of_examples(browser, server):
    example = described(server)["examples"][2]
    with visiting(browser, f"{server.url}/") as page:
        menu = page.get_by_label("Start from an example")
        menu.select_option(label=example["label"])
        expect(menu).to_have_value(example["label"])
        field(page, "Age").fill("50")
        expect(menu).to_have_value("(your own record)")
        menu.select_option(label=example["label"])
        expect(field(page, "Age")).to_have_value("30")
        expect_answer(page, server, example["record"])


@also_in_firefox
@pytest.mark.parametrize("width", [1280, 360])
def test_thirty_columns_can_all_be_read(browser, wide, width):
    answer = ask(wide, first_example(wide), "explain=features")
    pushes = answer["feature_contributions"]
    strongest_first = sorted(pushes, key=lambda name: -abs(pushes[name]))
    assert (len(pushes), strongest_first[0]) == (30, STRONGEST)
    with visiting(browser, f"{wide.url}/", width=width) as page:
        settled(page)
        expect(page.get_by_label("What if we change")).to_have_value(STRONGEST)
        expect(page.locator("#varied option")).to_have_text(strongest_first)
        assert "21 others" in bars(page, "#waterfall")

        page.get_by_role("button", name="Show all 30 features").press("Enter")
        _, *rows, (_, probability) = bars(page, "#waterfall").items()
        assert [label.partition(":")[0] for label, _ in rows] == strongest_first
        assert_shows(probability, answer["probability"])
        is_cut = "labels => labels.some((label) => label.scrollWidth > label.clientWidth)"
        assert not page.locator("#waterfall .label, #fields label").evaluate_all(is_cut)
        assert page.evaluate("document.documentElement.scrollWidth") <= width

        for far_down in (field(page, "joined"), page.locator("#curl")):
            far_down.focus()
            expect(far_down).to_be_in_viewport()
            expect(page.locator("#probability")).to_be_in_viewport(ratio=1)


def test_examples_are_written_without_float_noise(browser, wide):
    example = described(wide)["examples"][0]["record"]
    noisy = [name for name in MEASURES if len(str(example[name])) > 15]
    assert noisy
    with visiting(browser, f"{wide.url}/") as page:
        for name in noisy:
            expect(field(page, name)).to_have_value(f"{example[name]:.6g}")
        expect(field(page, "year")).to_have_value(re.compile(r"^20\d\d(\.5)?$"))


def test_the_form_asks_for_the_records_own_time(browser, wide):
    with visiting(browser, f"{wide.url}/") as page:
        field(page, "seen").fill("2023-02-01")
        expect_answer(page, wide, {**first_example(wide), "seen": "2023-02-01"})
        expect(page.locator("#curl")).to_contain_text('"seen":"2023-02-01"')
