"""A folder of models: from the list to a model's page, and back."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.servers import running
from tests.service.page.visits import also_in_firefox, field, give_key, settled, visiting

KEY = "s3cret"


@pytest.fixture(scope="module")
def folder(model_path, churn_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    shutil.copy(model_path, folder / "voyage.json")
    shutil.copy(churn_path, folder / f"{'churn_' * 9}eu.json")
    return folder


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


def test_the_list_and_each_page_ask_for_the_key(browser, folder):
    with (
        running(folder, LIFEBELT_API_KEY=KEY) as server,
        visiting(browser, f"{server.url}/", refusals=[401]) as page,
    ):
        for wrong in ("guess", "高"):
            give_key(page, wrong)
            expect(page.locator("#trouble")).to_contain_text("key")
            assert "voyage" not in page.content()
        give_key(page, KEY)
        expect(page.locator("#trouble")).to_be_empty()
        page.get_by_role("link", name="voyage").click()
        expect(page.locator("header")).to_contain_text("voyage")
        give_key(page, KEY)
        field(page, "Age").fill("61")

        page.get_by_role("link", name="API docs").click()
        page.locator(".btn.authorize").wait_for()
        page.get_by_role("link", name="Back to the page").click()
        give_key(page, KEY)
        expect(field(page, "Age")).to_have_value("61")
