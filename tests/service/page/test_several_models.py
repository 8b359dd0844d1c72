"""A folder of models: from the list to a model's page, and back."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from tests.servers import running
from tests.service.page.visits import WOMAN, also_in_firefox, field, give_key, settled, visiting

KEY = "s3cret"


@pytest.fixture(scope="module")
def folder(model_path, churn_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    shutil.copy(model_path, folder / "voyage.json")
    shutil.copy(churn_path, folder / f"{'churn_' * 9}eu.json")
    return folder


@pytest.fixture(scope="module")
def keyed(folder):
    with running(folder, LIFEBELT_API_KEY=KEY) as server:
        yield server


@also_in_firefox
def test_each_page_names_its_model_and_leads_back(browser, folder, model, churn):
    with running(folder) as server, visiting(browser, f"{server.url}/", width=390) as page:
        for name, each in (("voyage", model), (f"{'churn_' * 9}eu", churn)):
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
            expect(page.get_by_role("listitem").filter(has_text=name)).to_contain_text(each.id)
            page.get_by_role("link", name=name).click()
            settled(page)
            expect(page).to_have_title(f"{name} · Lifebelt")
            expect(page.locator("header")).to_contain_text(f"{name} · model {each.id}")
            expect(page.locator("#curl")).to_contain_text(f"{server.url}/models/{name}/predict")
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
            page.get_by_role("link", name="All models").click()
            expect(page).to_have_url(f"{server.url}/")


@also_in_firefox
def test_the_key_is_asked_for_once_in_a_tab(browser, keyed):
    with visiting(browser, f"{keyed.url}/", refusals=[401]) as page:
        for wrong in ("guess", "高"):
            give_key(page, wrong)
            expect(page.locator("#trouble")).to_have_text("That key was refused.")
            assert "voyage" not in page.content()
        give_key(page, KEY)
        expect(page.locator("#trouble")).to_be_empty()
        page.get_by_role("link", name="voyage").click()
        field(page, "Age").fill("61")

        page.get_by_role("link", name="API docs").click()
        expect(page).to_have_title("voyage API")
        expect(page.locator(".info .title")).to_contain_text("Lifebelt: voyage")
        expect(page.locator(".info")).to_contain_text("This model's is 1.5")
        page.get_by_role("link", name="Back to the page").click()
        expect(field(page, "Age")).to_have_value("61")
        page.get_by_role("link", name="All models").click()
        expect(page.get_by_role("link", name="voyage")).to_be_visible()

        other_tab = page.context.new_page()
        other_tab.goto(page.url)
        expect(other_tab.get_by_label("API key")).to_be_visible()


def test_the_lists_docs_predict_by_name_and_can_forget_the_key(browser, keyed):
    with visiting(browser, f"{keyed.url}/docs", refusals=[401]) as page:
        page.get_by_role("link", name="Choose a model").wait_for()
        page.get_by_role("link", name="Back").click()
        give_key(page, KEY)
        page.get_by_role("link", name="voyage").wait_for()
        page.get_by_role("link", name="API docs").click()
        page.locator(".btn.authorize.locked").wait_for()
        paths = page.locator("[data-path]").evaluate_all("all => all.map(e => e.dataset.path)")
        for path in ("/predict", "/model", "/drift"):
            assert path not in paths and f"/models/{{name}}{path}" in paths

        operation = page.locator("#operations-Predictions-predict")
        operation.locator(".opblock-summary-control").click()
        operation.get_by_role("button", name="Try it out").click()
        operation.get_by_placeholder("name").fill("voyage")
        operation.locator("textarea").fill(json.dumps(WOMAN))
        operation.get_by_role("button", name="Execute").click()
        expect(operation.locator(".live-responses-table")).to_contain_text("survived")

        page.locator(".btn.authorize").click()
        page.locator(".modal-ux").get_by_text("Logout").click()
        page.goto(f"{keyed.url}/")
        expect(page.get_by_label("API key")).to_be_visible()


def test_a_model_that_is_not_served_has_a_page_that_leads_to_the_list(browser, keyed):
    with visiting(browser, f"{keyed.url}/", refusals=[404]) as page:
        for rest in ("", "/", "/docs"):
            assert page.goto(f"{keyed.url}/models/<b>gone{rest}").status == 404
            expect(page.locator("h2")).to_have_text("No model has the name '<b>gone'")
            expect(page.locator("header")).to_have_css("display", "flex")
            assert "voyage" not in page.content()
            page.get_by_role("link", name="All models").click()
            expect(page).to_have_url(f"{keyed.url}/")
