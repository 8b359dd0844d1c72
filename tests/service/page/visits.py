"""Visiting the page, and holding what it shows against the API's own answers."""

import re
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect

also_in_firefox = pytest.mark.parametrize(
    "browser", ["chromium", pytest.param("firefox", marks=pytest.mark.quality)], indirect=True
)

WOMAN = {
    "sex": "female",
    "age": 22,
    "fare": 7.75,
    "pclass": 3,
    "family": 0,
    "title": "Miss",
    "embarked": "Q",
}


@contextmanager
def visiting(browser, url, refusals=(422,), width=1280, clock=False, locale="en-US"):
    """Fails on a console error, a dialog, or a request outside `url`'s folder.

    Chromium itself logs each failed request, so `refusals` lists the statuses to allow. The
    what-if meets a 422 whenever a value contradicts another field.
    """
    faults, folder = [], url.partition("#")[0].rpartition("/")[0]

    def check(request):
        is_local = request.url.startswith((folder, "data:", "blob:"))
        counts_as_traffic = "/predict" in request.url and "what_if=true" not in request.url
        if not is_local or (counts_as_traffic and "/docs" not in url):
            faults.append(request.url)

    with browser.new_context(viewport={"width": width, "height": 900}, locale=locale) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("dialog", lambda dialog: faults.append(dialog.type))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", check)
        if clock:
            page.clock.install()
        page.goto(url)
        yield page
    allowed = [f"status of {status}" for status in refusals]
    assert [fault for fault in faults if not any(each in str(fault) for each in allowed)] == []


def ask(server, records, query="explain=none", key=None):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    url = f"{server.url}/predict?{query}"
    response = httpx.post(url, json=records, headers=headers)
    return response.raise_for_status().json()


def described(server):
    return httpx.get(f"{server.url}/model").json()


def first_example(server):
    return described(server)["examples"][0]["record"]


def assert_shows(text, probability):
    """The percentage that ends `text` is `probability`, to the digits that it has."""
    number, decimals = re.search(r"(\d+\.(\d+))%$", text).groups()
    assert float(number) == pytest.approx(100 * probability, abs=0.5001 / 10 ** len(decimals))


def settled(page):
    expect(page.locator("#workspace")).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0)


def expect_answer(page, server, record, key=None):
    answer = ask(server, record, "explain=paths", key)
    settled(page)
    assert_shows(page.locator("#probability").inner_text(), answer["probability"])
    assert page.locator("#decision strong").inner_text() == answer["prediction"]
    return answer


def field(page, label):
    return page.locator("#fields").get_by_label(label, exact=True)


def give_key(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def vary(page, label):
    settled(page)
    page.get_by_label("What if we change").select_option(label=label)
    settled(page)


def bars(page, chart="#what-if-bars"):
    """Each row's figure, by its label, from the top."""
    labels = page.locator(f"{chart} .label").all_inner_texts()
    return dict(zip(labels, page.locator(f"{chart} .figure").all_inner_texts(), strict=True))


def readouts(page):
    """What the keyboard reads from each step of the curve."""
    curve = page.locator("#what-if-curve")
    curve.press("Home")
    # In one call, since a real key press for each of many steps is slow.
    return curve.evaluate("""(curve) => Array.from({ length: +curve.ariaValueMax + 1 }, () => {
        const text = document.getElementById("readout").innerText;
        curve.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
        return text;
    })""")


def ticks(page, kind="tick"):
    return page.locator(f"#what-if-curve .{kind}").all_text_contents()
