"""Requests that arrive together are scored together, and must not affect one another."""

import asyncio
import json
import random
import shutil
from collections import Counter
from contextlib import ExitStack

import httpx
import pytest

from lifebelt.service.http.uvicorn_extensions import IN_FLIGHT
from tests.samples import MAN
from tests.servers import running
from tests.service.test_limits import read_response
from tests.service.test_prediction_log import lines_in

CLIENTS = 48
QUERIES = ("", "explain=none&threshold=0.1", "explain=features&explain=reasons", "explain=wrong")
INVALID = (
    json.dumps({**MAN, "age": -5}),
    json.dumps({**MAN, "embarkd": "S"}),
    json.dumps({**MAN, "age": True}),
    json.dumps({**MAN, "sibsp": 4}),
    '{"pclass": 3, "sex": "male", "sex": "female"}',
    '{"pclass": 3, "sex": ',
    "{}",
)


@pytest.fixture(scope="module")
def valid(kaggle_rows):
    """Records that differ in their fields, spellings, ids and warnings."""
    respelt = [{"PClass": "1st", "Sex": "F"}, {**MAN, "age": 100, "id": 7}, [MAN, MAN]]
    return [json.dumps(record) for record in (*kaggle_rows[:30], *respelt)]


def send_at_once(connections, requests):
    heads = [
        f"POST /predict?{query} HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        for query, body in requests
    ]
    for connection, head in zip(connections, heads, strict=True):
        connection.sendall(head)


def test_each_answer_is_the_one_that_it_gets_alone(
    model_path, other_path, make_api, valid, tmp_path
):
    paths = [model_path, other_path]
    alone = {}
    for api in map(make_api, paths):
        for request in [(query, body) for query in QUERIES for body in (*valid, *INVALID)]:
            response = api.post(f"/predict?{request[0]}", content=request[1])
            alone.setdefault(request, []).append((response.status_code, response.json()))

    draw, swaps = random.Random(0), 0
    served = shutil.copy(model_path, tmp_path / "model.json")
    with running(served) as server, ExitStack() as stack:
        connections = [stack.enter_context(server.connect()) for _ in range(CLIENTS)]
        ids = [alone["", valid[0]][each][1]["model"] for each in (0, 1)]
        while swaps < 3:
            share_invalid = draw.choice([0, 0, 0.05, 0.5])
            requests = [
                (
                    draw.choice(QUERIES),
                    draw.choice(INVALID if draw.random() < share_invalid else valid),
                )
                for _ in connections
            ]
            send_at_once(connections, requests)
            for connection, request in zip(connections, requests, strict=True):
                assert read_response(connection) in alone[request]
            if httpx.get(f"{server.url}/health").json()["model"] == ids[swaps % 2]:
                swaps += 1
                shutil.copy(paths[swaps % 2], tmp_path / "new").replace(served)
        assert "ERROR" not in server.log()


def test_requests_are_gathered_and_each_is_counted_once(make_api, valid, tmp_path):
    async def arrive_together(app, bodies):
        async def busy(scope, receive, send):
            await app({**scope, IN_FLIGHT: bodies}, receive, send)

        transport = httpx.ASGITransport(busy)
        async with httpx.AsyncClient(transport=transport, base_url="http://x") as client:
            responses = await asyncio.gather(*(client.post("/predict", content=b) for b in bodies))
            return [each.status_code for each in responses], (await client.get("/metrics")).text

    with make_api(prediction_log=tmp_path) as api:
        assert asyncio.run(arrive_together(api.app, valid[:20]))[0] == [200] * 20
        statuses, metrics = asyncio.run(arrive_together(api.app, [*valid[:19], INVALID[0]]))
    assert statuses == [200] * 19 + [422]
    # The records of one batch are logged with one time.
    batch_sizes = Counter(line["time"] for line in lines_in(tmp_path))
    assert list(batch_sizes.values()) == [20] + [1] * 19
    assert "lifebelt_predictions_total 39.0" in metrics
