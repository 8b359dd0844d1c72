import gzip
import http.client
import json
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from lifebelt.model.explanations.shap import Shap
from tests.samples import MAN
from tests.servers import eventually, running

MIB = 2**20


def refusal(response):
    return response.status_code, response.json()["detail"][0]["type"]


def read_response(connection):
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.loads(response.read())


def start_upload(server, declared, sent):
    connection = server.connect()
    connection.sendall(
        b"POST /predict HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n" % declared + sent
    )
    return connection


@pytest.mark.parametrize(
    ("kind", "most"),
    [("none", 10_000), ("features", 1000), ("paths", 100), ("reasons", 1000), ("changes", 100)],
)
def test_the_number_of_records_is_limited(api, kind, most):
    assert len(api.post(f"/predict?explain={kind}", json=[MAN] * most).json()) == most
    response = api.post(f"/predict?explain={kind}", json=[MAN] * (most + 1))
    assert refusal(response) == (413, "too_many_records")


def test_too_many_contributions_suggests_asking_for_none(make_api, model):
    api = make_api(max_contributions=2 * model.describe()["trees"])
    assert api.post("/predict", json=[MAN] * 2).status_code == 200
    response = api.post("/predict", json=[MAN] * 3)
    assert (response.status_code, "explain=none" in response.text) == (413, True)
    assert api.post("/predict?explain=none", json=[MAN] * 3).status_code == 200


def test_records_times_features_are_limited(make_api):
    api = make_api(max_values=7 * 14)
    for query, most in (("none", 14), ("changes", 2), ("changes&vary=age&vary=sex", 7)):
        assert api.post(f"/predict?explain={query}", json=[MAN] * most).status_code == 200
        response = api.post(f"/predict?explain={query}", json=[MAN] * (most + 1))
        assert refusal(response) == (413, "too_many_values")
        assert f"at most {most} at a time" in response.text
    assert make_api(max_values=1).post("/predict?explain=changes", json=MAN).status_code == 200


def test_an_answer_that_would_not_fit_in_memory_is_refused(make_api):
    response = make_api(max_pending_bytes=100_000).post("/predict?explain=paths", json=[MAN] * 20)
    assert refusal(response) == (413, "answer_too_large")


@pytest.mark.parametrize("item", [b"[],", b"{},", b"0,", b"["])
def test_a_crowded_body_is_refused_unparsed(api, item):
    # Not even valid JSON: a parser would have said 422.
    assert refusal(api.post("/predict", content=b"[" + item * (2 * MIB))) == (
        413,
        "too_many_records",
    )


def test_brackets_and_commas_in_text_do_not_count(api):
    assert api.post("/predict", json={**MAN, "Cabin": '\\"[{,:' * 400_000}).status_code == 200


@pytest.mark.parametrize(
    ("body", "coding", "expected"),
    [
        (gzip.compress(b" " * (9 * MIB)), "gzip", (413, "too_large")),
        (gzip.compress(b"[]")[:-4], "gzip", (400, "encoding")),
        (gzip.compress(b"[]") + b"more", "gzip", (400, "encoding")),
        (gzip.compress(b"") * 1000 + gzip.compress(b"[]"), "gzip", (400, "encoding")),
        (gzip.compress(b" " * (5 * MIB)) * 2, "gzip", (413, "too_large")),
        (b"[]", "br", (415, "encoding")),
    ],
    ids=["bomb", "cut", "trailing", "endless members", "bomb in two", "unknown"],
)
def test_compressed_bodies_are_checked(api, body, coding, expected):
    assert (
        refusal(api.post("/predict", content=body, headers={"content-encoding": coding}))
        == expected
    )


@pytest.mark.parametrize("coding", ["gzip", "x-gzip"])
def test_gzip_may_have_several_members(server, coding):
    text = json.dumps([MAN] * 50).encode()
    body = b"".join(gzip.compress(text[start : start + 999]) for start in range(0, len(text), 999))
    url, headers = f"{server.url}/predict", {"content-encoding": coding}
    expected = httpx.post(url, content=text).json()
    for content in (body, (body[at : at + 7] for at in range(0, len(body), 7))):
        assert httpx.post(url, content=content, headers=headers).json() == expected


def test_a_large_body_gets_413_however_it_is_sent(server):
    url = f"{server.url}/predict"
    assert httpx.post(url, content=b"[]".ljust(8 * MIB)).json() == []
    assert refusal(httpx.post(url, content=b"[]".ljust(8 * MIB + 1))) == (413, "too_large")
    assert refusal(httpx.post(url, content=iter([b" " * MIB] * 20))) == (413, "too_large")
    with start_upload(server, 50 * MIB, b"") as connection:
        assert read_response(connection)[0] == 413
    # urllib asks for the connection to be closed, and reads only when it has sent everything.
    with pytest.raises(urllib.error.HTTPError, match="413") as caught:
        urllib.request.urlopen(url, b" " * (30 * MIB))
    caught.value.close()


def test_a_stalled_upload_gets_408(model_path):
    with (
        running(model_path, LIFEBELT_BODY_TIMEOUT="0.3") as server,
        start_upload(server, 99, b"{") as stalled,
    ):
        status, body = read_response(stalled)
        assert (status, body["detail"][0]["type"], stalled.recv(1)) == (408, "timeout", b"")


def test_uploads_share_a_bounded_room_and_give_it_back(model_path):
    with running(model_path, LIFEBELT_MAX_PENDING_BYTES=str(MIB)) as server:

        def batch():
            return httpx.post(f"{server.url}/predict?explain=none", json=[MAN] * 2000)

        with start_upload(server, 2 * MIB, b" " * (MIB - 1000)):
            eventually(lambda: batch().status_code == 503)
            assert httpx.post(f"{server.url}/predict", json=MAN).status_code == 200
        eventually(lambda: batch().status_code == 200)
        assert "Traceback" not in server.log()


@pytest.mark.slow
def test_a_slow_explanation_holds_up_nothing_and_a_full_queue_says_503(make_api, monkeypatch):
    started, release, shap = threading.Event(), threading.Event(), Shap.values

    def slow_for_batches(self, matrix):
        if len(matrix) > 1:
            started.set()
            assert release.wait(60)
        return shap(self, matrix)

    monkeypatch.setattr(Shap, "values", slow_for_batches)
    for max_batches, expected in ((2, (200, None)), (1, (503, "1"))):
        started.clear(), release.clear()
        with make_api(max_batches=max_batches) as api, ThreadPoolExecutor() as pool:
            slow = pool.submit(api.post, "/predict?explain=features", json=[MAN] * 2)
            assert started.wait(60)
            try:
                batch = api.post("/predict", json=[MAN] * 2000)
                assert (batch.status_code, batch.headers.get("retry-after")) == expected
                assert api.post("/predict?explain=features", json=MAN).status_code == 200
                assert api.post("/predict", json=MAN).status_code == 200
                assert api.get("/health").status_code == 200
            finally:
                release.set()
            assert slow.result().status_code == 200
