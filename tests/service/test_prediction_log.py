"""The prediction log, and safe rollouts."""

import json
import logging
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pandas as pd
import psutil
import pytest

import lifebelt
from lifebelt.service.models import catalog
from lifebelt.service.telemetry import prediction_log
from tests.commands import score_file
from tests.samples import MAN, brief_model, churn_rows, read_csv
from tests.servers import eventually, running

DROPPED = "lifebelt_prediction_log_dropped_total"


def lines_in(folder):
    return [
        json.loads(line)
        for file in folder.glob("*.jsonl")
        for line in file.read_text().splitlines()
    ]


def test_two_workers_log_exactly_what_they_answer_and_it_replays(model, model_path, tmp_path):
    def send(client_number):
        answers = []
        with httpx.Client(base_url=server.url) as client:
            for turn in range(40):
                name = f"{client_number}-{turn}"
                record = {
                    "ID" if turn % 2 else "id": name,
                    "Sex": "m",
                    "p class": 3,
                    "age": turn - 1,
                }
                if turn % 5 == 1:
                    tensors = [
                        {"name": k, "datatype": "BYTES", "shape": [1], "data": [v]}
                        for k, v in record.items()
                    ]
                    body = client.post("/v2/models/titanic/infer", json={"inputs": tensors}).json()
                    answers.append({"id": name, "probability": body["outputs"][0]["data"][0]})
                    continue
                sent = [record, {**MAN, "id": f"{name}b"}] if turn % 5 == 2 else record
                response = client.post("/predict", content=json.dumps(sent, indent=1))
                if response.is_success:
                    answers += response.json() if turn % 5 == 2 else [response.json()]
        return answers

    folder = tmp_path / "log"
    with (
        running(model_path, "--workers", "2", LIFEBELT_PREDICTION_LOG=str(folder)) as server,
        ThreadPoolExecutor(16) as pool,
    ):
        answered = [(a["id"], a["probability"]) for part in pool.map(send, range(16)) for a in part]
    assert len(answered) == 16 * 47
    assert sorted((line["id"], line["probability"]) for line in lines_in(folder)) == sorted(
        answered
    )
    assert {file.stat().st_mode & 0o777 for file in folder.iterdir()} == {0o600}
    score_file(model, folder, tmp_path / "replay.csv").check()
    replayed = read_csv(tmp_path / "replay.csv")
    assert len(replayed) == len(answered)
    assert all(row["probability"] == row["logged_probability"] for row in replayed)


def test_a_line_holds_the_record_as_sent_and_files_rotate(
    make_api, model_path, model, tmp_path, monkeypatch
):
    monkeypatch.setattr(prediction_log, "_LARGEST_FILE", 1)
    record = {"Sex": " M\n", "pclass": "3rd"}
    with make_api(prediction_log=tmp_path) as api:
        headers = {"x-request-id": "r1"}
        answer = api.post("/predict?what_if=true&threshold=0", json=record, headers=headers).json()
        [line] = eventually(lambda: lines_in(tmp_path))
        api.post("/predict", json=[MAN] * 2)
    assert pd.Timestamp(line.pop("time")).tzname() == "UTC"
    assert line == {
        "request_id": "r1", "model": model.id, "id": None, "record": record, "threshold": 0,
        "probability": answer["probability"], "prediction": "survived", "what_if": True,
    }  # fmt: skip
    assert len(list(tmp_path.glob("*.jsonl"))) == 2
    with max(tmp_path.glob("*.jsonl")).open("a") as being_written:
        being_written.write('{"time":"20')
    assert lifebelt.load(model_path).drift(tmp_path)["rows"] == 2


def test_a_full_disk_fails_no_request_and_leaves_no_half_line(model_path, tmp_path):
    with running(
        model_path, LIFEBELT_PREDICTION_LOG=str(tmp_path), LIFEBELT_ACCESS_LOG="false"
    ) as server:
        # No file of this process may grow past it, which is how a full disk looks from inside.
        psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_FSIZE, (5000, 5000))
        assert httpx.post(f"{server.url}/predict", json=MAN).is_success
        eventually(lambda: lines_in(tmp_path))
        assert httpx.post(f"{server.url}/predict", json=[MAN] * 100).is_success
        eventually(lambda: server.metric(DROPPED) == 100)
        eventually(lambda: "dropping lines" in server.log())
    assert len(lines_in(tmp_path)) == 1


def test_a_stalled_disk_stalls_no_request(make_api, tmp_path, monkeypatch):
    release, append = threading.Event(), prediction_log._Files.append
    monkeypatch.setattr(prediction_log, "_MOST_WAITING", 3000)
    monkeypatch.setattr(
        prediction_log._Files, "append", lambda *given: release.wait(60) and append(*given)
    )
    with make_api(prediction_log=tmp_path) as api:
        assert all(api.post("/predict", json=MAN).is_success for _ in range(30))
        [dropped] = [
            line for line in api.get("/metrics").text.splitlines() if line.startswith(DROPPED)
        ]
        release.set()
    assert 0 < len(lines_in(tmp_path)) == 30 - float(dropped.split()[1]) < 30


@pytest.fixture
def swap(make_api, churn_path, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(catalog, "POLL_SECONDS", 0.01)

    def swapped(mode, change=lambda frame: frame, **options):
        served = shutil.copy(churn_path, tmp_path / f"{mode}.json")
        frame = change(pd.DataFrame(churn_rows(80)))
        new = brief_model(frame, target="churned", out=tmp_path / "new.json", **options)
        caplog.clear()
        with caplog.at_level(logging.INFO, "lifebelt"), make_api(served, reload=mode) as api:
            (tmp_path / "new.json").replace(served)
            [said] = eventually(lambda: [r for r in caplog.records if new.id in r.getMessage()])
            return api.get("/health").json()["model"] == new.id, said.levelname, said.getMessage()

    return swapped


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (
            {"change": lambda frame: frame.rename(columns={"months": "tenure"})},
            ["months", "tenure"],
        ),
        ({"positive": "no"}, ["positive outcome is 'no'"]),
        ({"types": {"branch": "number"}}, ["another type", "branch"]),
    ],
)
def test_a_breaking_model_is_named_and_may_be_refused(swap, options, said):
    for mode, expected in (("any", (True, "WARNING")), ("compatible", (False, "ERROR"))):
        *outcome, message = swap(mode, **options)
        assert tuple(outcome) == expected and all(words in message for words in said)


def test_a_compatible_model_is_loaded(swap):
    assert swap("compatible", drop="calls")[:2] == (True, "INFO")


def test_a_reload_that_fails_for_a_passing_reason_is_tried_again(
    model_path, churn, churn_path, tmp_path
):
    served = shutil.copy(model_path, tmp_path / "model.json")
    with running(served, LIFEBELT_RELOAD="any") as server:
        process = psutil.Process(server.process.pid)
        usual = process.rlimit(psutil.RLIMIT_NOFILE)
        process.rlimit(psutil.RLIMIT_NOFILE, (3, usual[1]))
        os.replace(shutil.copy(churn_path, tmp_path / "new.json"), served)  # noqa: PTH105
        eventually(lambda: "Too many open files" in server.log())
        process.rlimit(psutil.RLIMIT_NOFILE, usual)
        eventually(lambda: httpx.get(f"{server.url}/health").json()["model"] == churn.id)
        assert server.metric('lifebelt_reloads_total{result="failed"}') == 1
        assert httpx.get(f"{server.url}/drift").json()["rows"] == 0


@pytest.mark.parametrize(
    ("query", "status", "logged"),
    [
        ("what_if=true", 200, [True]),
        ("a=1&what%5Fif=TRUE", 200, [True]),
        ("what_if=false&not_what_if=true&next=what_if=true&my_threshold=1", 200, [False]),
        ("what_if=trueish", 422, []),
        ("what_if=true&what_if=false", 422, []),
        ("%74hreshold=0.1", 400, []),
    ],
)
def test_v2_parses_its_query(make_api, tmp_path, query, status, logged):
    inputs = [{"name": n, "datatype": "BYTES", "shape": [1], "data": [v]} for n, v in MAN.items()]
    with make_api(prediction_log=tmp_path) as api:
        answer = api.post(f"/v2/models/titanic/infer?{query}", json={"inputs": inputs})
    assert answer.status_code == status
    assert [line["what_if"] for line in lines_in(tmp_path)] == logged
