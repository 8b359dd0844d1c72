import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers import needs, running
from tests.service.page.tables import import_census, train_wide


# Not for the whole session: Playwright's event loop would be in the way of other tests' loops.
@pytest.fixture(scope="package")
def browser():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = needs(
        next(filter(None, map(shutil.which, names)), None), "Chromium on PATH, or in $CHROMIUM"
    )
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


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
