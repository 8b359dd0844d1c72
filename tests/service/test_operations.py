"""Real processes under load: model swaps, lost workers, restarts and shutdown."""

import json
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import psutil
import pytest

from tests.samples import MAN
from tests.servers import answers, eventually, free_port, nginx, running
from tests.service.test_limits import read_response, start_upload

LOADED, FAILED = (f'lifebelt_reloads_total{{result="{result}"}}' for result in ("loaded", "failed"))


@contextmanager
def steady_load(url):
    """Yields the set of distinct answers, as JSON. Fails if any request did."""
    stop, seen = threading.Event(), set()

    def send(records, query, pause):
        with httpx.Client() as client:
            for count in range(100_000):
                # A new connection now and then, so that every worker gets its share.
                headers = {"connection": "close"} if count % 5 == 0 else {}
                response = client.post(f"{url}/predict?{query}", json=records, headers=headers)
                response.raise_for_status()
                body = response.json()
                seen.update(
                    {json.dumps(a) for a in (body[::50] if isinstance(body, list) else [body])}
                )
                if stop.wait(pause):
                    return

    with ThreadPoolExecutor() as pool:
        kinds = ((MAN, "", 0.01), (MAN, "explain=features", 0.01), ([MAN] * 1100, "", 0.15))
        senders = [pool.submit(send, *kind) for kind in kinds]
        try:
            yield seen
        finally:
            stop.set()
    for sender in senders:
        sender.result()


def workers_of(server):
    children = psutil.Process(server.process.pid).children()
    return [child for child in children if "spawn_main" in " ".join(child.cmdline())]


def test_swaps_fail_no_request_and_mix_no_models(model_path, other_path, make_api, tmp_path):
    files, served = [model_path.read_bytes(), other_path.read_bytes()], tmp_path / "model.json"
    served.write_bytes(files[0])

    def rename(data):
        (tmp_path / "new").write_bytes(data)
        (tmp_path / "new").replace(served)

    def relink(data):  # as Kubernetes updates a volume
        (target := tmp_path / f"..{time.monotonic_ns()}").write_bytes(data)
        (tmp_path / "new").symlink_to(target)
        (tmp_path / "new").replace(served)

    with running(served, "--workers", "2") as server, steady_load(server.url) as seen:
        good = 0
        for swap in range(6):  # each way to replace a file, with a whole one and a damaged one
            damaged = swap % 2
            good += not damaged
            data = files[good % 2]
            if damaged:
                data = data[:30_000] if swap % 4 == 1 else data.replace(b'"beta": ', b'"beta": 1')
            series = FAILED if damaged else LOADED
            before = server.metric(series)
            (rename, served.write_bytes, relink)[swap % 3](data)
            eventually(lambda: server.metric(series) >= before + 2)  # noqa: B023
        eventually(lambda: server.metric(LOADED) == 2 * 3)
        assert "is damaged" in server.log()
    assert seen == {
        json.dumps(make_api(path).post(f"/predict?{query}", json=MAN).json())
        for path in (model_path, other_path)
        for query in ("", "explain=features")
    }


@pytest.mark.slow
def test_openapi_follows_a_new_schema(model_path, churn_path, make_api, tmp_path):
    with make_api(shutil.copy(model_path, tmp_path / "model.json"), reload="any") as api:
        assert "pclass" in api.get("/openapi.json").text
        shutil.copy(churn_path, tmp_path / "model.json")
        eventually(lambda: "paperless" in api.get("/openapi.json").text)


def test_a_starved_worker_lives_and_a_dead_one_is_replaced_even_while_the_file_is_damaged(
    model, model_path, tmp_path
):
    served = shutil.copy(model_path, tmp_path / "model.json")
    with running(served, "--workers", "2") as server:
        workers = workers_of(server)
        workers[0].suspend()
        time.sleep(6.5)  # uvicorn's own patience is 5 s. Other tests have the cores meanwhile.
        assert workers_of(server) == workers
        served.write_text("{")
        for worker in workers:
            worker.kill()
        eventually(lambda: server.log().count("startup complete") == 4, seconds=45)
        assert httpx.post(f"{server.url}/predict", json=MAN).json()["model"] == model.id


@pytest.mark.parametrize("fault", ["deleted", "full"])
def test_the_temporary_folder_cannot_take_workers_down(model_path, tmp_path, fault):
    with running(model_path, "--workers", "2", TMPDIR=str(tmp_path)) as server:
        [folder] = tmp_path.glob("lifebelt-*")
        if fault == "deleted":
            shutil.rmtree(folder)
        else:
            for process in (psutil.Process(server.process.pid), *workers_of(server)):
                process.rlimit(psutil.RLIMIT_FSIZE, (0, psutil.RLIM_INFINITY))
        with steady_load(server.url):
            eventually(lambda: server.metric("lifebelt_predictions_total") > 2000)
        workers = workers_of(server)
        for worker in workers:
            worker.kill()
        eventually(lambda: not any(worker.is_running() for worker in workers))
        eventually(lambda: answers(f"{server.url}/health"))
        assert httpx.post(f"{server.url}/predict", json=MAN).status_code == 200
        assert httpx.get(f"{server.url}/metrics").status_code == 200


def test_sighup_stops_one_worker_cleanly_and_says_so(model_path, request):
    # Under nohup the server would inherit an ignored SIGHUP, and rightly keep it so.
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    request.addfinalizer(lambda: signal.signal(signal.SIGHUP, inherited))
    with running(model_path) as server:
        server.process.send_signal(signal.SIGHUP)
        assert server.process.wait(60) == 0
        assert "Stopping on SIGHUP" in server.log()
        assert "shutdown complete" in server.log()


def test_two_replicas_behind_nginx_restart_without_a_failed_request(model_path, tmp_path):
    ports = [free_port(), free_port()]
    with ExitStack() as stack:
        replicas = [stack.enter_context(running(model_path, port=port)) for port in ports]
        with nginx(tmp_path, ports) as url, steady_load(url):
            for replica in replicas:
                eventually(lambda: replica.metric("lifebelt_predictions_total") > 500)  # noqa: B023
                replica.process.terminate()
                assert replica.process.wait(60) == 0
                new = stack.enter_context(running(model_path, port=replica.port))
                eventually(lambda: new.metric("lifebelt_predictions_total") > 500)  # noqa: B023


def test_counts_add_up_across_workers_and_start_from_zero(model_path, tmp_path):
    for _ in range(2):
        with running(
            model_path, "--workers", "2", PROMETHEUS_MULTIPROC_DIR=str(tmp_path)
        ) as server:
            assert server.metric("lifebelt_predictions_total") == 0
            prefixes, rounds = set(), 0
            while (
                len(prefixes) < 2 or rounds < 5
            ):  # each worker's request ids have their own prefix
                rounds += 1
                assert rounds < 500
                bodies = (MAN, [{**MAN, "fare": None}] * 200, [MAN, {}])
                with ThreadPoolExecutor() as pool:
                    for response in pool.map(
                        lambda b: httpx.post(f"{server.url}/predict", json=b), bodies
                    ):
                        prefixes.add(response.headers["x-request-id"].split("-")[0])
            # A request is counted just after its answer is sent.
            refused = 'lifebelt_requests_total{route="/predict",status="422"}'
            eventually(lambda: server.metric(refused) == rounds)  # noqa: B023
            eventually(lambda: server.metric("lifebelt_predictions_total") == 201 * rounds)  # noqa: B023
            time.sleep(0.5)  # until both workers have shared their last counts
            assert server.metric('lifebelt_probability_bucket{le="0.3"}') == 201 * rounds
            assert server.metric('lifebelt_warnings_total{field="fare"}') == 200 * rounds


@pytest.mark.parametrize("workers", ["1", "2"])
def test_sigterm_finishes_what_is_in_flight_and_exits_0(model_path, workers):
    body = json.dumps(MAN).encode()
    with (
        running(model_path, "--workers", workers, LIFEBELT_SHUTDOWN_TIMEOUT="4") as server,
        start_upload(server, len(body), body[:9]) as in_flight,
        start_upload(server, len(body), body[:9]) as stalled,
    ):
        assert answers(f"{server.url}/health")
        server.process.terminate()
        eventually(lambda: "Shutting down" in server.log())
        in_flight.sendall(body[9:])
        assert read_response(in_flight)[0] == 200
        assert read_response(stalled)[0] == 503
        assert server.process.wait(60) == 0
        assert "Traceback" not in server.log()


def test_json_logs_carry_the_request_id_and_no_record(model_path):
    with running(model_path, LIFEBELT_LOG_FORMAT="json") as server:
        record, url = (
            {**MAN, "name": "Private", "age": "Private"},
            f"{server.url}/predict?x=Private",
        )
        assert (
            httpx.post(url, json=record, headers={"x-request-id": "abc-1"}).headers["x-request-id"]
            == "abc-1"
        )
        forged = httpx.get(f"{server.url}/Private", headers={"x-request-id": 'Private" status=200'})
        eventually(lambda: forged.headers["x-request-id"] in server.log())
        lines = {
            line.get("request_id"): line for line in map(json.loads, server.log().splitlines())
        }
        assert (lines["abc-1"]["route"], lines["abc-1"]["status"]) == ("/predict", 422)
        assert "Private" not in server.log() + httpx.get(f"{server.url}/metrics").text
