import os
import shutil
from functools import cache

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers import needs, running
from tests.service.page.tables import import_census, train_euros, train_payments, train_wide

PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}


# Not for the whole session: Playwright's event loop would be in the way of other tests' loops.
@pytest.fixture(scope="package")
def launched():
    """Gives a browser by its name, and starts it the first time."""
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:

        @cache
        def launch(name):
            found = map(shutil.which, (os.environ.get(name.upper(), ""), *PROGRAMS[name]))
            path = needs(next(filter(None, found), None), f"{name} on PATH, or in ${name.upper()}")
            # This channel drives a stock Firefox, where the default needs Playwright's own build.
            channel = "moz-firefox" if name == "firefox" else None
            return getattr(playwright, name).launch(executable_path=path, channel=channel)

        yield launch


@pytest.fixture
def browser(launched, request):
    """Chromium, unless the test is marked `also_in_firefox`."""
    return launched(getattr(request, "param", "chromium"))


@pytest.fixture(scope="package")
def census(tmp_path_factory):
    """Its limit on records is low, so that a what-if takes several requests."""
    path = import_census(tmp_path_factory.mktemp("census") / "model.json")
    with running(path, LIFEBELT_MAX_RECORDS="16") as server:
        yield server


@pytest.fixture(scope="package")
def wide(tmp_path_factory):
    with running(train_wide(tmp_path_factory.mktemp("wide") / "model.json")) as server:
        yield server


@pytest.fixture(scope="package")
def payments(tmp_path_factory):
    with running(train_payments(tmp_path_factory.mktemp("payments"))) as server:
        yield server


@pytest.fixture(scope="package")
def euros(tmp_path_factory):
    with running(train_euros(tmp_path_factory.mktemp("euros"))) as server:
        yield server
