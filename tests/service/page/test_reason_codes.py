"""The page lists an answer's reason codes."""

import pytest
from playwright.sync_api import expect

from tests.model.test_reason_codes import LINES, TREES, loans
from tests.samples import brief_model
from tests.servers import running
from tests.service.page.visits import ask, described, visiting

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::lifebelt.LifebeltWarning")]


def test_codes_are_shown_as_text_and_only_by_a_model_that_has_them(browser, server, tmp_path):
    marked = LINES.assign(text="<b>" + LINES.text)
    brief_model(loans(), parameters=TREES, reasons=marked, out=tmp_path / "model.json")
    with running(tmp_path / "model.json") as lender, visiting(browser, f"{lender.url}/") as page:
        answers = ask(
            lender, [e["record"] for e in described(lender)["examples"]], "explain=reasons"
        )
        place = max(range(len(answers)), key=lambda at: answers[at]["probability"])
        phrases = ["{code}: {text}".format(**each) for each in answers[place]["reason_codes"]]
        page.select_option("#example", index=place + 1)
        assert len(phrases) == 4
        expect(page.locator("#reason-codes li")).to_contain_text(phrases)
    with visiting(browser, f"{server.url}/") as page:
        expect(page.locator("#reasons")).to_be_visible()
        expect(page.locator("#coded")).to_be_hidden()
