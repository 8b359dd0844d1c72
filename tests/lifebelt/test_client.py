import os
import threading
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from lifebelt import Client, ServiceError
from lifebelt.service.settings import Settings
from tests.samples import MAN, PASSENGERS
from tests.servers import free_port, running


@pytest.fixture(scope="module")
def strict(model_path):
    limits = {"LIFEBELT_MAX_RECORDS": "200", "LIFEBELT_MAX_BODY_BYTES": "30000"}
    with running(model_path, LIFEBELT_API_KEY="k", **limits) as server:
        yield server


@pytest.fixture
def client(strict):
    with Client(strict.url, api_key="k") as connected:
        yield connected


@pytest.mark.parametrize("options", [{}, {"dtype_backend": "numpy_nullable"}])
def test_a_dataframe_is_split_to_fit_and_nan_is_null(client, strict, api, kaggle_rows, options):
    answers = client.predict(pd.read_csv(PASSENGERS, **options))
    expected = api.post("/predict", json=kaggle_rows).json()
    assert answers == [{**answer, "id": int(answer["id"])} for answer in expected]
    assert "status=413" not in strict.log()


def test_a_record_a_row_and_a_list(client, api):
    expected = api.post("/predict?explain=features&threshold=0", json=MAN).json()
    options = {"explain": ["features"], "threshold": 0}
    assert (
        client.predict({**MAN, "age": np.float32(22), "pclass": np.int64(3)}, **options) == expected
    )
    assert client.predict(pd.Series(MAN), **options) == expected
    assert client.predict([MAN] * 450, **options) == [expected] * 450
    assert client.predict([]) == []


@pytest.mark.parametrize("duration", [timedelta(hours=26), pd.Timedelta(hours=26)])
def test_a_decimal_is_sent_as_a_number_and_a_duration_as_text(client, duration):
    answer = client.predict({**MAN, "fare": Decimal("1.234"), "id": duration})
    assert answer == client.predict({**MAN, "fare": 1.234, "id": "1 days 02:00:00"})
    long_id = 12345678901234567
    assert client.predict({**MAN, "id": Decimal(long_id)})["id"] == long_id


def test_an_error_carries_the_services_message_and_the_callers_index(client, strict):
    with pytest.raises(ServiceError, match=r"body\.450\.age: must be from 0 to 120") as caught:
        client.predict([*[MAN] * 450, {**MAN, "age": -5}])
    assert (caught.value.status, caught.value.detail[0]["loc"]) == (422, ["body", 450, "age"])
    with Client(strict.url) as keyless, pytest.raises(ServiceError, match="API key"):
        keyless.model()


@contextmanager
def scripted(*replies):
    """A server that sends each reply in turn, or for None hangs up. Yields its URL and requests."""
    waiting, requests = list(replies), []

    class Scripted(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.path, self.headers["authorization"]))
            if reply := waiting.pop(0):
                self.wfile.write(f'HTTP/1.0 {reply}\r\n\r\n{{"id": "m"}}'.encode())

    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(
        "lifebelt.transport.time", SimpleNamespace(sleep=asked.append, time=lambda: 0)
    )
    return asked


@pytest.fixture
def no_proxies(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


def test_what_may_pass_is_retried_as_late_as_the_service_asks(waits):
    replies = (
        None,
        "200 OK\r\nContent-Length: 99",  # the body breaks off
        "504 X\r\nRetry-After: soon",
        "429 X\r\nRetry-After: 3",
        "503 X\r\nRetry-After: Thu, 01 Jan 1970 00:00:07 GMT",
        "503 X\r\nRetry-After: 86400",
        "503 X\r\nRetry-After: 1",
        "502 X",
    )
    with scripted(*replies, "200 OK") as (url, _), Client(url) as client:
        assert client.model() == {"id": "m"}
    assert waits == [0.1, 0.2, 0.4, 3, 7, 30, 6.4, 12.8]


def test_the_default_patience_outlasts_a_restart(waits):
    with Client(f"http://127.0.0.1:{free_port()}") as client, pytest.raises(ServiceError):
        client.model()
    assert sum(waits) > 2 * Settings().shutdown_timeout


def test_a_redirect_is_named_and_not_followed():
    with scripted("308 X\r\nLocation: /ml/model") as (url, requests), Client(url) as client:
        with pytest.raises(ServiceError, match=f"308: redirected to {url}/ml/model"):
            client.model()
        assert len(requests) == 1


@pytest.mark.usefixtures("no_proxies")
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_never_goes_through_a_proxy(monkeypatch, host):
    with scripted("200 OK") as (proxy, proxied), scripted("200 OK") as (url, requests):
        monkeypatch.setenv("HTTP_PROXY", proxy)
        monkeypatch.setenv("ALL_PROXY", "socks://odd")
        monkeypatch.setenv("NO_PROXY", "fe80::/10,[::1]")
        with Client(url.replace("127.0.0.1", host), api_key="k") as client:
            client.model()
    assert (proxied, requests) == ([], [("/model", "Bearer k")])


@pytest.mark.usefixtures("no_proxies")
def test_another_host_goes_through_its_own_proxy_whatever_else_is_set(monkeypatch):
    with scripted("200 OK") as (proxy, proxied):
        monkeypatch.setenv("HTTP_PROXY", proxy.removeprefix("http://"))
        monkeypatch.setenv("HTTPS_PROXY", "socks://odd")
        monkeypatch.setenv("NO_PROXY", "fe80::/10,[::1]")
        with Client("http://models.invalid/ml") as client:
            client.model()
    assert proxied == [("http://models.invalid/ml/model", None)]
    with pytest.raises(ServiceError, match="HTTPS_PROXY"):
        Client("https://models.invalid")
    monkeypatch.setenv("NO_PROXY", ".invalid")
    Client("https://models.invalid").close()


def test_a_password_in_the_url_is_sent_unless_it_would_replace_the_key():
    with scripted("200 OK") as (url, requests):
        with_password = url.replace("//", "//me:secret@")
        with Client(with_password) as client:
            client.model()
    assert requests == [("/model", "Basic bWU6c2VjcmV0")]
    with pytest.raises(ServiceError, match="would replace the API key"):
        Client(with_password, api_key="k")


@pytest.mark.parametrize(
    ("url", "said"),
    [("http://127.0.0.1/?key=secret", "no query"), ("me:secret@127.0.0.1:8000", "not a URL")],
)
def test_an_unusable_url_is_refused_without_its_secrets(url, said):
    with pytest.raises(ServiceError, match=said) as caught:
        Client(url)
    assert "secret" not in str(caught.value)


def test_retries_end():
    with (
        Client(f"http://127.0.0.1:{free_port()}", retries=1) as client,
        pytest.raises(ServiceError) as caught,
    ):
        client.predict(MAN)
    assert caught.value.status is None
