"""The page while its model is replaced, and with a table whose names are HTML."""

import json
import shutil
import subprocess

import httpx
import pytest
from playwright.sync_api import expect

import lifebelt
from tests.samples import churn_rows, write_csv
from tests.servers import eventually, running
from tests.service.page.tables import COUNTRIES, import_census
from tests.service.page.visits import (
    bars,
    described,
    expect_answer,
    field,
    first_example,
    settled,
    vary,
    visiting,
)

COLUMN, CATEGORY = "<img src=x onerror=alert(1)> $x$", "</script><b id='bold'>it's 高</b>"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A server, and a function that replaces its model."""
    path = import_census(tmp_path_factory.mktemp("served") / "model.json")
    with running(path, LIFEBELT_RELOAD="any") as server:

        def replace(new):
            shutil.copy(new, path.with_suffix(".new")).replace(path)
            wanted = lifebelt.load(new).id
            eventually(lambda: httpx.get(f"{server.url}/health").json()["model"] == wanted)

        yield server, replace


def test_a_new_model_is_announced_and_the_values_that_fit_are_kept(browser, served, tmp_path):
    server, replace = served
    replace(import_census(tmp_path / "old.json"))
    with visiting(browser, f"{server.url}/") as page:
        field(page, "gain").fill("3100")
        field(page, "country").select_option(COUNTRIES[-1])
        settled(page)

        replace(import_census(tmp_path / "new.json", COUNTRIES[:30], extra="weeks"))
        field(page, "age").fill("61")
        notice = page.locator("#notice")
        expect(notice).to_contain_text(f"The model was replaced by {described(server)['id']}")
        expect(notice).to_contain_text("do not fit this model: hours and country")
        expect(notice).to_contain_text("unless they contradict the rest: weeks")
        expect(field(page, "age")).to_be_focused()
        record = {**first_example(server), "age": 61, "gain": 3100}
        expect_answer(page, server, record)

        # The same features: this model refuses nothing, and only its answer gives it away.
        field(page, "country").select_option(COUNTRIES[1])
        settled(page)
        replace(import_census(tmp_path / "last.json", COUNTRIES[:30], "weeks", positive="wealthy"))
        field(page, "weeks").fill("2")
        expect(notice).to_contain_text("Your values were kept")
        expect_answer(page, server, {**record, "country": COUNTRIES[1], "weeks": 2})
        labels = [example["label"] for example in described(server)["examples"]]
        assert "Typical for wealthy" in labels
        expect(page.locator("#example option:enabled")).to_have_text(labels)
        page.get_by_role("button", name="Dismiss").click()
        expect(notice).to_be_hidden()


def test_html_in_a_table_stays_text(browser, served, tmp_path):
    server, replace = served
    rows = [
        {
            COLUMN: CATEGORY if row["plan"] == "basic" else "x",
            "months": row["months"],
            "<i>y</i>": f"<u>{row['churned']}",
        }
        for row in churn_rows(300)
    ]
    table, report = write_csv(tmp_path / "t.csv", rows), tmp_path / "r.html"
    lifebelt.train(table, target="<i>y</i>", out=tmp_path / "model.json", report=report)
    replace(tmp_path / "model.json")

    with visiting(browser, f"{server.url}/", refusals=()) as page:
        field(page, COLUMN).select_option(CATEGORY)
        field(page, "months").fill("3")
        page.reload()
        answer = expect_answer(page, server, {COLUMN: CATEGORY, "months": 3})
        conditions = [condition["text"] for condition in answer["paths"][0]["conditions"]]
        expect(page.locator("#path li")).to_have_text(conditions)
        vary(page, COLUMN)
        assert set(bars(page)) == {f"{CATEGORY} (now)", "x"}
        expect(page.locator("main img, main b, main i, main u")).to_have_count(0)
        command = page.locator("#curl").inner_text()
        copied = subprocess.check_output(command, shell=True, stderr=subprocess.DEVNULL)
        assert json.loads(copied)["probability"] == answer["probability"]

    with visiting(browser, report.as_uri(), refusals=()) as page:
        expect(page.locator("table", has_text=CATEGORY).last).to_be_visible()
        expect(page.locator("svg", has_text=COLUMN).last).to_be_visible()
        expect(page.locator("img, script, #bold, i, u")).to_have_count(0)
        expect(page.locator("figure:has(svg):not(:has(figcaption))")).to_have_count(0)
