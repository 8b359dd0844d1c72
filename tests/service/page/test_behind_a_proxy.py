"""The page and the docs behind real nginx, with a prefix and an API key, and through outages."""

import json
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.servers import Server, answers, eventually, free_port, needs, nginx, running
from tests.service.page.visits import (
    WOMAN,
    also_in_firefox,
    expect_answer,
    field,
    give_key,
    visiting,
)

PREFIX, KEY = "/ml/titanic", "s3cret"


@dataclass
class Site:
    url: str
    server: Server
    folder: Path

    @contextmanager
    def in_maintenance(self):
        flag = self.folder / "maintenance"
        flag.touch()
        try:
            yield
        finally:
            flag.unlink()


@contextmanager
def nginx_with_maintenance(folder, port):
    """While `folder` holds a file named maintenance, it answers the API's routes with its 503."""
    program = needs(shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin"), "nginx")
    url = f"127.0.0.1:{free_port()}"
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off; {" ".join(f"{kind}_temp_path temp;" for kind in kinds)}
            server {{
                listen {url};
                location {PREFIX}/ {{ proxy_pass http://127.0.0.1:{port}; }}
                location ~ ^{PREFIX}/(model|predict)$ {{
                    if (-f "{folder}/maintenance") {{ return 503; }}
                    proxy_pass http://127.0.0.1:{port};
                }}
            }}
        }}""")
    process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"])
    try:
        eventually(lambda: answers(f"http://{url}{PREFIX}/health"))
        yield f"http://{url}{PREFIX}/"
    finally:
        process.terminate()
        process.wait(60)


@pytest.fixture(scope="module")
def site(model_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nginx")
    with (
        running(model_path, "--root-path", PREFIX, LIFEBELT_API_KEY=KEY) as server,
        nginx_with_maintenance(folder, server.port) as url,
    ):
        yield Site(url, server, folder)


def expect_recovery(page, server, record, key=KEY):
    """With no edit: only time passes."""
    page.clock.fast_forward(8000)
    expect_answer(page, server, record, key)
    expect(page.locator("#trouble")).to_be_empty()
    expect(page.locator(".stale")).to_have_count(0)


@also_in_firefox
def test_the_key_is_asked_for_and_stays_out_of_the_link(browser, site):
    with visiting(browser, site.url, refusals=[401, 422]) as page:
        for wrong in ("guess", "高"):
            give_key(page, wrong)
            expect(page.locator("#trouble")).to_have_text("That key was refused.")
        give_key(page, KEY)
        field(page, "Age").fill("40")
        expect_answer(page, site.server, {**WOMAN, "age": 40}, KEY)
        assert KEY not in page.url + page.locator("#curl").inner_text()
        assert page.url.startswith(f"{site.url}#")

        page.reload()
        expect_answer(page, site.server, {**WOMAN, "age": 40}, KEY)


def test_a_hung_service_shows_as_waiting(browser, site):
    with visiting(browser, site.url, refusals=[401, 422], clock=True) as page:
        give_key(page, KEY)
        expect_answer(page, site.server, WOMAN, KEY)
        site.server.process.send_signal(signal.SIGSTOP)
        try:
            field(page, "Age").fill("70")
            expect(page.locator("#decision")).to_contain_text("Waiting")
            expect(page.locator("#probability")).not_to_contain_text("%")
            expect(page.locator("#waterfall")).to_have_css("opacity", "0.3")
            page.clock.fast_forward(15_000)
            expect(page.locator("#trouble")).to_contain_text("sent nothing for 15 seconds")
        finally:
            site.server.process.send_signal(signal.SIGCONT)
        expect_recovery(page, site.server, {**WOMAN, "age": 70})


def test_a_503_is_not_taken_for_a_wrong_key_or_left_blank(browser, site):
    with visiting(browser, site.url, refusals=[401, 422, 503], clock=True) as page:
        unavailable = re.compile(r"unavailable \(HTTP 503\)")
        expect(page.get_by_label("API key")).to_be_visible()
        with site.in_maintenance():
            give_key(page, KEY)
            expect(page.locator("#trouble")).to_contain_text(unavailable)
        expect_recovery(page, site.server, WOMAN)

        with site.in_maintenance():
            page.reload()
            expect(page.locator("#trouble")).to_contain_text(unavailable)
        expect_recovery(page, site.server, WOMAN)


def test_a_502_is_named_and_outlived(browser, model_path, tmp_path):
    with (
        running(model_path) as first,
        nginx(tmp_path, [first.port], prefix=f"{PREFIX}/") as url,
        visiting(browser, f"{url}{PREFIX}/", refusals=[422, 502], clock=True) as page,
    ):
        expect_answer(page, first, WOMAN)
        first.process.terminate()
        first.process.wait(60)
        field(page, "Age").fill("70")
        expect(page.locator("#trouble")).to_contain_text("could not reach the service (HTTP 502)")
        expect(page.locator("#probability")).not_to_contain_text("%")
        with running(model_path, port=first.port) as second:
            expect_recovery(page, second, {**WOMAN, "age": 70}, key=None)


def test_the_docs_take_up_the_models_example_after_authorize(browser, site):
    with visiting(browser, f"{site.url}docs", refusals=[401]) as page:
        operation = page.locator("#operations-Predictions-predict")
        operation.locator(".opblock-summary-control").click()
        operation.get_by_role("button", name="Try it out").click()
        body = operation.locator("textarea")
        expect(body).to_have_value("{}")

        page.locator(".btn.authorize").click()
        for wrong in ("guess", "高"):
            page.locator(".modal-ux input").fill(wrong)
            page.locator(".modal-ux .btn.authorize").click()
            expect(page.locator(".modal-ux")).to_contain_text("That key was refused.")
            expect(page.locator(".modal-ux")).not_to_contain_text("Authorized")
        page.locator(".modal-ux input").fill(KEY)
        page.locator(".modal-ux .btn.authorize").click()
        expect(page.locator(".modal-ux")).to_contain_text("Authorized")
        expect(page.locator(".modal-ux")).not_to_contain_text("refused")
        page.locator(".modal-ux .btn-done").click()
        expect(body).to_have_value(re.compile("pclass"))
        assert json.loads(body.input_value()) == WOMAN
        operation.get_by_role("button", name="Execute").click()
        expect(operation.locator(".live-responses-table")).to_contain_text("tree_contributions")

        page.get_by_role("link", name="Back to the page").click()
        expect(page).to_have_url(site.url)
        expect_answer(page, site.server, WOMAN, KEY)
