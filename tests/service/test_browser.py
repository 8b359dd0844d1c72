"""The page, the docs and the report, in real Chromium."""

import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.samples import churn_rows, write_csv
from tests.servers import eventually, lifebelt, needs, nginx, running

WOMAN = {
    "sex": "female",
    "age": 22,
    "fare": 7.75,
    "pclass": 3,
    "family": 0,
    "title": "Miss",
    "embarked": "Q",
}
COLUMN, CATEGORY = "<img src=x onerror=alert(1)> $x$", "</script><b id='bold'>it's 高</b>"


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = needs(
        next(filter(None, map(shutil.which, names)), None), "Chromium on PATH, or in $CHROMIUM"
    )
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def visiting(browser, url, refusals=(), width=1280):
    """Fails on a console error, a dialog, or a request outside `url`'s folder."""
    faults, folder = [], url.rpartition("/")[0]
    with browser.new_context(viewport={"width": width, "height": 900}) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda m: m.type == "error" and faults.append(m.text))
        page.on(
            "request",
            lambda r: r.url.startswith((folder, "data:", "blob:")) or faults.append(r.url),
        )
        page.goto(url)
        yield page
    # Chromium itself logs each 4xx answer.
    assert [
        f for f in faults if not any(f"status of {status}" in str(f) for status in refusals)
    ] == []


def expect_answer(page, server, record):
    answer = httpx.post(f"{server.url}/predict?explain=paths", json=record).json()
    expect(page.locator("#probability")).to_have_text(f"{answer['probability']:.1%}")
    expect(page.locator("#decision strong")).to_have_text(answer["prediction"])
    return answer


def field(page, name):
    return page.locator("#fields").get_by_label(name, exact=True)


def try_it_out(page):
    operation = page.locator("#operations-Predictions-predict")
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()
    expect(operation.locator(".live-responses-table .response .response-col_status")).to_have_text(
        "200"
    )
    expect(operation.locator(".live-responses-table")).to_contain_text("tree_contributions")


def test_the_page_opens_scored_and_follows_the_form(browser, server):
    with visiting(browser, f"{server.url}/") as page:
        expect_answer(page, server, WOMAN)
        expect(page.locator("#waterfall rect")).to_have_count(7)
        expect(page.locator("#what-if polyline")).to_be_visible()
        field(page, "age").fill("60")
        field(page, "pclass").select_option("1")
        answer = expect_answer(page, server, {**WOMAN, "age": 60, "pclass": 1})

        page.get_by_label("Tree", exact=True).press("ArrowRight")
        expect(page.locator("#path li")).to_have_text(
            [c["text"] for c in answer["paths"][1]["conditions"]]
        )
        expect(page.locator("#path strong")).to_have_text(
            f"{answer['paths'][1]['contribution']:+.3f}"
        )
        page.locator("#running").click()
        expect(page.locator("#path p")).to_contain_text(re.compile(r"Tree [4-6]\d adds"))

        copied = subprocess.check_output(
            page.locator("#curl").inner_text(), shell=True, stderr=subprocess.DEVNULL
        )
        assert json.loads(copied)["probability"] == answer["probability"]


def test_errors_and_warnings_stand_beside_their_fields(browser, server):
    with visiting(browser, f"{server.url}/", refusals=[422], width=360) as page:
        field(page, "age").fill("-5")
        expect(field(page, "age")).to_have_accessible_description(re.compile("from 0 to 120"))
        expect(page.locator("#probability")).not_to_contain_text("%")
        field(page, "age").fill("22")
        field(page, "fare").fill("")
        expect(field(page, "fare")).to_have_accessible_description(re.compile("median in class 3"))
        expect(field(page, "age")).to_have_accessible_description("")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_changing_sex_lets_the_title_follow(browser, server):
    with visiting(browser, f"{server.url}/", refusals=[422]) as page:
        page.get_by_label("What if we change").select_option("sex")
        expect(page.locator("#what-if rect")).to_have_count(2)
        field(page, "sex").select_option("male")
        expect_answer(page, server, {**WOMAN, "sex": "male", "title": None})
        field(page, "title").select_option("Mrs")
        expect(field(page, "title")).to_have_accessible_description(re.compile("contradicts"))


def test_a_late_answer_does_not_overwrite_a_newer_one(browser, server):
    with visiting(browser, f"{server.url}/") as page:
        expect_answer(page, server, WOMAN)
        held = []
        page.route("**/predict?explain=features*", lambda route: held.append(route), times=1)
        field(page, "age").fill("1")
        eventually(lambda: page.wait_for_timeout(10) or held)
        field(page, "age").fill("70")
        expect_answer(page, server, {**WOMAN, "age": 70})
        held[0].continue_()
        page.wait_for_timeout(500)
        assert page.locator("#probability").inner_text() == (
            f"{expect_answer(page, server, {**WOMAN, 'age': 70})['probability']:.1%}"
        )


def test_the_docs_can_be_tried_out(browser, server):
    with visiting(browser, f"{server.url}/docs") as page:
        try_it_out(page)


def test_page_and_docs_work_behind_a_prefix_with_a_key(browser, server, model_path, tmp_path):
    with (
        running(model_path, "--root-path", "/ml/titanic", LIFEBELT_API_KEY="s3cret") as keyed,
        nginx(tmp_path, [keyed.port], prefix="/ml/titanic/") as url,
    ):
        with visiting(browser, f"{url}/ml/titanic/", refusals=[401]) as page:
            page.get_by_label("API key").fill("s3cret")
            page.keyboard.press("Enter")
            expect_answer(page, server, WOMAN)
            expect(page.locator("#curl")).not_to_contain_text("s3cret")
        with visiting(browser, f"{url}/ml/titanic/docs") as page:
            page.locator(".btn.authorize").click()
            page.locator(".modal-ux input").fill("s3cret")
            with page.expect_response("**/openapi.json"):
                page.locator(".modal-ux .btn.authorize").click()
            page.locator(".modal-ux .btn-done").click()
            try_it_out(page)


def test_html_in_a_table_stays_text_and_the_page_follows_a_new_model(browser, model_path, tmp_path):
    rows = [
        {
            COLUMN: CATEGORY if row["plan"] == "basic" else "x",
            "months": row["months"],
            "<i>y</i>": f"<u>{row['churned']}",
        }
        for row in churn_rows()
    ]
    table, served = (
        write_csv(tmp_path / "t.csv", rows),
        shutil.copy(model_path, tmp_path / "model.json"),
    )
    with running(served) as server, visiting(browser, f"{server.url}/", refusals=[422]) as page:
        old = expect_answer(page, server, WOMAN)["model"]
        trained = lifebelt(
            "train", table, "--target", "<i>y</i>", "--report", "r.html", cwd=tmp_path
        )
        assert trained.returncode == 0, trained.stderr
        eventually(lambda: httpx.get(f"{server.url}/health").json()["model"] != old)
        field(page, "age").fill("30")

        field(page, COLUMN).select_option(CATEGORY)
        field(page, "months").fill("3")
        answer = expect_answer(page, server, {COLUMN: CATEGORY, "months": 3})
        expect(page.locator("#path li")).to_have_text(
            [c["text"] for c in answer["paths"][0]["conditions"]]
        )
        page.get_by_label("What if we change").select_option(COLUMN)
        expect(page.locator("#what-if rect")).to_have_count(2)
        expect(page.locator("main img, main b, main i, main u")).to_have_count(0)
        copied = subprocess.check_output(
            page.locator("#curl").inner_text(), shell=True, stderr=subprocess.DEVNULL
        )
        assert json.loads(copied)["probability"] == answer["probability"]

    with visiting(browser, (tmp_path / "r.html").as_uri()) as page:
        expect(page.locator("table").last).to_contain_text(CATEGORY)
        expect(page.locator("svg").last).to_contain_text(COLUMN)
        expect(page.locator("img, script, #bold, i, u")).to_have_count(0)
        expect(page.locator("figure:has(svg):has(figcaption)")).to_have_count(5)
