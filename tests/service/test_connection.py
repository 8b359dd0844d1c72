"""What clients do below the level of a request, against a real server."""

import http.client
import json
import socket
import time
from contextlib import ExitStack, suppress

import httpx
import psutil
import pytest

from tests.samples import MAN
from tests.servers import eventually, running
from tests.service.test_limits import read_response

BODY = json.dumps(MAN).encode()


@pytest.fixture(scope="module")
def impatient(model_path):
    with running(
        model_path, LIFEBELT_BODY_TIMEOUT="2", LIFEBELT_MAX_PENDING_BYTES="9000000"
    ) as server:
        yield server


@pytest.fixture(scope="module")
def cramped(model_path):
    with running(model_path) as server:
        psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_NOFILE, (200, 200))
        yield server


@pytest.mark.parametrize("cut", [0, 40, -len(BODY), -5])
def test_an_offer_of_http2_is_declined_and_the_body_kept(server, cut):
    request = (
        b"POST /predict HTTP/1.1\r\nHost: x\r\nConnection: Upgrade, HTTP2-Settings\r\n"
        b"Upgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\nContent-Length: %d\r\n\r\n%s"
    ) % (len(BODY), BODY)
    with server.connect() as connection:
        for _ in range(2):
            connection.sendall(request[:cut])
            httpx.get(f"{server.url}/health")  # so that the two parts arrive apart
            connection.sendall(request[cut:])
            status, answer = read_response(connection)
            assert (status, answer["prediction"]) == (200, "died")


@pytest.mark.parametrize("head", [b"nonsense\r\n\r\n", b"CONNECT x:1 HTTP/1.1\r\n\r\n"])
def test_what_is_not_a_request_gets_the_error_shape(server, head):
    with server.connect() as connection:
        connection.sendall(head)
        with http.client.HTTPResponse(connection) as response:
            response.begin()
            kind = json.loads(response.read())["detail"][0]["type"]
    assert (response.status, kind) == (400, "http_invalid")
    assert response.headers["date"].endswith(" GMT")
    assert response.headers["x-request-id"] in server.log()


def test_head_gives_the_headers_of_get_on_every_route(server):
    with httpx.Client(base_url=server.url) as client:  # one connection, which a body would spoil
        documented = client.get("/openapi.json").json()["paths"]
        paths = [path.format(name="titanic") for path, does in documented.items() if "get" in does]
        for path in [*paths, "/", "/docs", "/openapi.json", "/page/style.css"]:
            head, get = client.head(path), client.get(path)
            assert (head.status_code, head.content) == (200, b""), path
            assert head.headers["content-type"] == get.headers["content-type"]
        assert client.head("/predict").status_code == 405
    assert "method=HEAD route=/model status=200" in server.log()


@pytest.mark.parametrize(
    "sent",
    [b"", b"GET /health HTTP/1.1\r\n\r\n", b"POST /predict HTTP/1.1\r\nContent-Length: 9\r\n\r\n"],
    ids=["silent", "kept alive", "stalled upload"],
)
def test_idle_connections_give_way_before_descriptors_run_out(cramped, sent):
    server, process = cramped, psutil.Process(cramped.process.pid)
    with ExitStack() as stack:
        busy = stack.enter_context(server.connect())
        for _ in range(400):
            stack.enter_context(server.connect()).sendall(sent)
            busy.sendall(b"GET /health HTTP/1.1\r\n\r\n")
            assert read_response(busy)[0] == 200
        assert httpx.get(f"{server.url}/health").status_code == 200
        assert process.num_fds() < 170
        assert "ERROR" not in server.log()


def test_endless_headers_are_cut_off(server):
    with server.connect() as connection:
        with suppress(ConnectionError):
            connection.sendall(b"GET /health HTTP/1.1\r\n" + b"X: %s\r\n" % (b"x" * 999) * 2000)
        assert read_response(connection)[0] == 431


def test_stalled_headers_are_dropped_but_an_idle_connection_is_kept(impatient):
    with impatient.connect() as idle:
        idle.sendall(b"GET /health HTTP/1.1\r\n\r\n")
        assert read_response(idle)[0] == 200
        with impatient.connect() as silent, impatient.connect() as stalled:
            stalled.sendall(b"GET /health HTTP/1.1\r\n\r\n")
            read_response(stalled)
            stalled.sendall(b"GET /hea")
            assert silent.recv(1) == stalled.recv(1) == b""
        idle.sendall(b"GET /health HTTP/1.1\r\n\r\n")
        assert read_response(idle)[0] == 200


def test_an_unread_answer_holds_its_room_until_its_connection_is_dropped(impatient):
    body = json.dumps({**MAN, "id": "x" * 8_000_000}).encode()
    with socket.socket() as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        deaf.connect(("127.0.0.1", impatient.port))
        deaf.sendall(b"POST /predict HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        assert deaf.recv(12).endswith(b"200")
        assert httpx.post(f"{impatient.url}/predict", json=[MAN] * 2).status_code == 503
        process = psutil.Process(impatient.process.pid)
        eventually(
            lambda: all(each.raddr != deaf.getsockname() for each in process.net_connections())
        )
        eventually(lambda: httpx.post(f"{impatient.url}/predict", json=[MAN] * 2).is_success)
    assert "ERROR" not in impatient.log()


def post(body, path="/predict"):
    return b"POST %s HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (path.encode(), len(body), body)


def chunked(trailers):
    head = b"POST /predict HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
    return head + b"%x\r\n%s\r\n0\r\n%s\r\n" % (len(BODY), BODY, trailers)


def responses(connection):
    """The status, headers and JSON of every response, until the server closes."""
    found = []
    with connection.makefile("rb") as stream:
        while line := stream.readline():
            headers = http.client.parse_headers(stream)
            body = json.loads(stream.read(int(headers["content-length"])))
            found.append((int(line.split()[1]), headers, body))
    return found


def half_closed(server, sent):
    with server.connect() as connection:
        connection.sendall(sent)
        connection.shutdown(socket.SHUT_WR)
        return responses(connection)


def test_keep_alive_counts_from_the_last_request(model_path):
    with running(model_path, LIFEBELT_KEEP_ALIVE="2") as server, server.connect() as connection:
        for _ in range(12):
            time.sleep(0.2)
            connection.sendall(post(BODY))
            assert read_response(connection)[0] == 200
        assert connection.recv(1) == b""


def test_a_client_that_asks_to_close_is_told_so_and_closed(server):
    with server.connect() as connection:
        connection.sendall(post(BODY).replace(b"\r\n", b"\r\nConnection: close\r\n", 1))
        [(status, headers, _)] = responses(connection)
    assert (status, headers["connection"]) == (200, "close")
    assert {"date", "content-type", "x-request-id"} <= set(headers)


@pytest.mark.parametrize("records", [1, 100, 5000])
def test_a_client_that_half_closes_gets_its_answer(server, records):
    [(status, _, answers)] = half_closed(server, post(json.dumps([MAN] * records).encode()))
    assert (status, len(answers)) == (200, records)


@pytest.mark.parametrize(
    ("last", "statuses"),
    [
        (b"", []),
        (post(BODY)[:20], []),
        (post(BODY)[:-5], []),
        (b"nonsense\r\n\r\n", [400]),
        (chunked(b"no colon\r\n"), [400]),
    ],
    ids=["nothing", "cut headers", "cut body", "no request", "bad trailer"],
)
def test_pipelined_requests_are_answered_in_order_whatever_follows(server, last, statuses):
    batches = [[{**MAN, "id": n}] * (300 if n % 50 == 0 else 1) for n in range(101)]
    sent = b"".join(post(json.dumps(batch).encode()) for batch in batches)
    answered = half_closed(server, sent + last)
    assert [status for status, _, _ in answered] == [200] * 101 + statuses
    assert [body[0]["id"] for _, _, body in answered[:101]] == list(range(101))
    assert "ERROR" not in server.log()


def test_pipelined_requests_wait_in_the_socket_and_not_in_memory(impatient):
    process = psutil.Process(impatient.process.pid)
    most = before = process.memory_info().rss
    with impatient.connect() as deaf, suppress(ConnectionError, TimeoutError):
        deaf.settimeout(1)
        for _ in range(100):
            deaf.sendall(post(BODY) * 5000)
            most = max(most, process.memory_info().rss)
    assert max(most, process.memory_info().rss) - before < 20e6
    assert httpx.get(f"{impatient.url}/health").status_code == 200
    assert "ERROR" not in impatient.log()


def test_pipelined_headers_that_stall_are_dropped(impatient):
    with impatient.connect() as connection:
        connection.settimeout(30)  # less than the time for which an idle connection is kept
        connection.sendall(post(BODY) + b"GET /hea")
        assert [status for status, _, _ in responses(connection)] == [200]


def test_trailers_are_not_headers(server):
    trailers = b"X-Request-ID: trailer\r\nContent-Encoding: gzip\r\nContent-Type: text/plain\r\n"
    for status, headers, answer in half_closed(server, chunked(trailers) * 2):
        assert (status, answer["prediction"]) == (200, "died")
        assert headers["x-request-id"] != "trailer"


@pytest.mark.parametrize(("lines", "status"), [(64, 200), (90, 431)])
@pytest.mark.parametrize("place", ["headers", "trailers"])
def test_headers_and_trailers_have_the_same_limit(server, place, lines, status):
    fields = b"X: %s\r\n" % (b"x" * 995) * lines
    sent = chunked(fields) if place == "trailers" else b"GET /health HTTP/1.1\r\n%s\r\n" % fields
    with server.connect() as connection:
        with suppress(ConnectionError):
            connection.sendall(sent)
        assert read_response(connection)[0] == status


def test_a_client_that_waits_for_100_continue_is_told_to_go_on(server):
    with server.connect() as connection:
        head = post(BODY).removesuffix(b"\r\n" + BODY)
        connection.sendall(head + b"Expect: 100-continue\r\n\r\n")
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(BODY)
        assert read_response(connection)[0] == 200
