"""The client against a service in this process, whose answers may be lost on the way."""

import httpx
import pytest

from lifebelt import Client, transport
from tests.samples import MAN
from tests.service.test_prediction_log import lines_in

WOMAN = {"pclass": 1, "sex": "female"}


@pytest.fixture
def client_of(monkeypatch):
    monkeypatch.setattr(transport, "_FIRST_WAIT", 0)

    def connected(api, lose=0):
        statuses = []

        def forward(request):
            reply = api.request(
                request.method, str(request.url), content=request.content, headers=request.headers
            )
            if request.method == "POST":
                statuses.append(reply.status_code)
                if len(statuses) <= lose:
                    raise httpx.ReadError("the answer was lost")
            return httpx.Response(reply.status_code, content=reply.content)

        monkeypatch.setattr(transport, "_transport", lambda _: httpx.MockTransport(forward))
        return Client(), statuses

    return connected


@pytest.mark.parametrize("layout", ["as written", "one part", "later tries first", "first lost"])
def test_a_retried_request_counts_once(make_api, client_of, model, tmp_path, layout):
    with make_api(prediction_log=tmp_path) as api:
        client, _ = client_of(api, lose=2)
        client.predict([MAN, MAN, WOMAN])
        client.predict([MAN, MAN, WOMAN])
    assert len(lines_in(tmp_path)) == 12
    assert len({line["request_id"] for line in lines_in(tmp_path)}) == 2
    [part] = tmp_path.glob("*.jsonl")
    lines = part.read_text().splitlines(keepends=True)
    if layout in ("later tries first", "first lost"):
        part.write_text("".join(lines[3:]))
    if layout == "later tries first":
        (tmp_path / "z.jsonl").write_text("".join(lines[:3]))
    assert model.drift(part if layout == "one part" else tmp_path)["rows"] == 6


def test_a_reused_id_loses_nothing(make_api, model, tmp_path):
    first, again = {"x-request-id": "same"}, {"x-request-id": "same", "x-retry": "true"}
    sent = [(MAN, first), (MAN, first), (MAN, again), (WOMAN, again), ([MAN, MAN], first)]
    with make_api(prediction_log=tmp_path) as api:
        for body, headers in sent:
            api.post("/predict", json=body, headers=headers)
    assert model.drift(tmp_path)["rows"] == 5


@pytest.mark.parametrize(
    ("asked", "requests"),
    [({"explain": "changes"}, 4), ({"explain": "changes", "vary": ["age", "sex"]}, 2), ({}, 1)],
)
def test_a_batch_is_split_by_its_values(make_api, client_of, asked, requests):
    client, statuses = client_of(make_api(max_values=7 * 14))
    assert len(client.predict([MAN] * 8, **asked)) == 8
    assert statuses == [200] * requests
