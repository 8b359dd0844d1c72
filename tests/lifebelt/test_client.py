import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

from lifebelt import Client, ServiceError
from lifebelt.training.loading.passengers import BUNDLED
from tests.samples import MAN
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
    answers = client.predict(pd.read_csv(BUNDLED, **options))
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


def test_an_error_carries_the_services_message_and_the_callers_index(client, strict):
    with pytest.raises(ServiceError, match=r"body\.450\.age: must be from 0 to 120") as caught:
        client.predict([*[MAN] * 450, {**MAN, "age": -5}])
    assert (caught.value.status, caught.value.detail[0]["loc"]) == (422, ["body", 450, "age"])
    with Client(strict.url) as keyless, pytest.raises(ServiceError, match="API key"):
        keyless.model()


def test_a_dropped_connection_and_503_are_retried():
    statuses = [None, 503, 200]

    class Flaky(BaseHTTPRequestHandler):
        def do_GET(self):
            if status := statuses.pop(0):
                self.wfile.write(b'HTTP/1.0 %d X\r\n\r\n{"id": "m"}' % status)

    with HTTPServer(("127.0.0.1", 0), Flaky) as flaky:
        threading.Thread(target=flaky.serve_forever).start()
        try:
            with Client(f"http://127.0.0.1:{flaky.server_port}", retries=2) as client:
                assert (client.model(), statuses) == ({"id": "m"}, [])
        finally:
            flaky.shutdown()


def test_retries_end():
    with (
        Client(f"http://127.0.0.1:{free_port()}", retries=1) as client,
        pytest.raises(ServiceError) as caught,
    ):
        client.predict(MAN)
    assert caught.value.status is None
