"""A server that refuses a bad rollout, and one model that must not harm another."""

import asyncio
import json
import shutil
import threading
from functools import partial

import pandas as pd
import psutil
import pytest
from starlette.testclient import TestClient

from lifebelt.model.explanations.paths import Paths
from lifebelt.model.records.encoder import Encoder
from lifebelt.service.app import create_app
from lifebelt.service.http.replies import Refusal
from lifebelt.service.limits import Capacity, Lane, Reservation, Share
from lifebelt.service.models import catalog
from lifebelt.service.settings import Settings
from tests.samples import MAN, brief_model, churn_rows
from tests.servers import eventually
from tests.service.test_folder import samples
from tests.service.test_limits import refusal


@pytest.fixture
def folder(tmp_path, model_path, monkeypatch):
    monkeypatch.setattr(catalog, "POLL_SECONDS", 0.01)
    (tmp_path / "models").mkdir()
    shutil.copy(model_path, tmp_path / "models/ship.json")
    return tmp_path / "models"


def readiness(api):
    return {api.get(path).status_code for path in ("/health", "/v2/health/ready")}


def refused(api):
    found = samples(api.get("/metrics").text, "lifebelt_model_refused")
    return [each.labels.get("name") for each in found if each.value]


@pytest.mark.slow
@pytest.mark.usefixtures("folder")
def test_by_default_a_retraining_goes_live_unless_it_loses_the_cost_rule(make_api, tmp_path):
    def train(rows, **options):
        frame = pd.DataFrame(churn_rows(rows))
        return brief_model(frame, target="churned", out=tmp_path / "model.json", **options).id

    costs = {"cost": "months", "false_alarm_cost": 5}
    first = train(80, **costs)
    with make_api(tmp_path / "model.json") as api:
        train(90)
        eventually(lambda: refused(api))
        assert api.get("/health").json()["model"] == first
        retrained = train(100, **costs)
        eventually(lambda: not refused(api))
        assert api.get("/health").json()["model"] == retrained


@pytest.mark.slow
@pytest.mark.usefixtures("folder")
def test_a_retraining_on_tidier_records_than_the_first_table_goes_live(make_api, tmp_path):
    rows, served, log = pd.DataFrame(churn_rows(120)), tmp_path / "model.json", tmp_path / "log"
    untidy = rows.assign(
        months=["NaN", *(f"${each}" for each in rows.months[1:])],
        joined=pd.to_datetime(rows.joined).dt.strftime("%d/%m/%Y"),
    )
    brief_model(untidy, target="churned", out=served)
    tidy = rows.rename(columns={"customer": "id"})
    with make_api(served, prediction_log=log) as api:
        assert api.post(
            "/predict", content=tidy.drop(columns="churned").to_json(orient="records")
        ).is_success
        eventually(
            lambda: [part for part in log.glob("*.jsonl") if part.read_text().count("\n") == 120]
        )
        new = brief_model(log, target="churned", labels=tidy[["id", "churned"]], out=served)
        eventually(lambda: refused(api) or api.get("/health").json()["model"] == new.id)
        answer = api.post("/predict", content=untidy.iloc[1].to_json()).json()
    assert answer["model"] == new.id
    assert answer["probability"] == new.predict(tidy.iloc[1])["probability"]


@pytest.mark.parametrize("mended", [True, False])
def test_a_new_server_is_not_ready_until_its_first_files_load(make_api, folder, model_path, mended):
    first = folder / "first.json"
    first.write_text("{")
    with make_api(folder) as api:
        assert (readiness(api), refused(api)) == ({503}, ["first"])
        assert api.get("/v2/health/live").is_success and api.get("/models/ship/health").is_success
        shutil.copy(model_path, first) if mended else first.unlink()
        eventually(lambda: readiness(api) == {200})


def test_a_later_damaged_file_is_reported_and_every_worker_stays_ready(folder, tmp_path):
    with TestClient(create_app(Settings(model=folder), tmp_path)) as api:
        (folder / "late.json").write_text("{")
        eventually(lambda: refused(api) == ["late"])
        restarted = TestClient(create_app(Settings(model=folder), tmp_path))
        assert readiness(api) == readiness(restarted) == {200}


def test_a_removed_model_leaves_no_open_file_and_no_metric(make_api, folder, tmp_path):
    def open_logs():
        return [
            each for each in psutil.Process().open_files() if str(tmp_path / "log") in each.path
        ]

    with make_api(folder, prediction_log=tmp_path / "log") as api:
        api.post("/models/ship/predict", json=MAN)
        eventually(open_logs)
        assert '"ship"' in api.get("/metrics").text
        (folder / "ship.json").unlink()
        eventually(lambda: not open_logs() and '"ship"' not in api.get("/metrics").text)


def test_too_many_records_are_refused_before_any_queue(api, monkeypatch):
    with_braces = [{**MAN, "Cabin": "{{"}] * 50
    assert api.post("/predict?explain=changes&vary=sex", json=with_braces).is_success
    monkeypatch.delattr(Capacity, "run")
    monkeypatch.delattr(Encoder, "encode_records")
    response = api.post("/predict?explain=changes", json=with_braces * 3)
    assert refusal(response) == (413, "too_many_records") and "150 records" in response.text


@pytest.mark.parametrize("is_binary", [False, True])
def test_too_many_v2_records_are_refused_before_any_queue(api, monkeypatch, is_binary):
    monkeypatch.delattr(Capacity, "run")
    ages = {"name": "age", "datatype": "FP64", "shape": [30_000]}
    ages |= {"parameters": {"binary_data_size": 240_000}} if is_binary else {"data": [2.5] * 30_000}
    text = json.dumps({"inputs": [ages, {**ages, "name": "fare"}]}).encode()
    response = api.post(
        f"/v2/models/{api.get('/models').json()['models'][0]['name']}/infer",
        content=text + bytes(480_000 * is_binary),
        headers={"inference-header-content-length": str(len(text))},
    )
    assert response.status_code == 413 and "30,000 records" in response.text


def test_too_large_an_answer_is_refused_after_little_work(make_api, api, monkeypatch):
    one = api.post("/predict?explain=paths", json=MAN).content
    assert [json.loads(one)] == api.post("/predict?explain=paths", json=[MAN]).json()
    tiny = make_api(max_pending_bytes=len(one) - 1)
    assert refusal(tiny.post("/predict?explain=paths", json=MAN)) == (413, "answer_too_large")

    small, done, of_record = make_api(max_pending_bytes=20 * len(one)), [], Paths.of_record
    assert small.post("/predict?explain=paths", json=[MAN] * 19).is_success
    monkeypatch.setattr(Paths, "of_record", lambda *given: done.append(1) or of_record(*given))
    response = small.post("/predict?explain=paths", json=[MAN] * 40)
    assert (refusal(response), len(done)) == ((413, "answer_too_large"), 1)


def test_an_unknown_coding_is_told_the_known_ones(api):
    response = api.post("/predict", content=b"[]", headers={"content-encoding": "br"})
    assert (response.status_code, response.headers["accept-encoding"]) == (415, "gzip, deflate")


def test_models_take_turns_and_one_cannot_fill_the_queue():
    order, release = [], threading.Event()

    def work(name):
        assert release.wait(60)
        order.append(name)

    async def flood():
        capacity, shares = Capacity(Settings(max_batches=8)), {"busy": Share(), "other": Share()}
        names = [*["busy"] * 16, "other"]
        jobs = [capacity.run(Lane.BATCH, partial(work, name), shares[name]) for name in names]
        results = asyncio.gather(*jobs, return_exceptions=True)
        await asyncio.sleep(0)
        release.set()
        return await results

    assert [each.status for each in asyncio.run(flood()) if each] == [503] * 10
    assert order == ["busy", "other", *["busy"] * 5]


def test_one_model_cannot_take_all_the_memory():
    async def flood():
        capacity, busy = Capacity(Settings(max_pending_bytes=100)), Share()
        with pytest.raises(Refusal):
            for _ in range(10):
                await Reservation(capacity, busy).hold(10)
        await Reservation(capacity, Share()).hold(20)
        return busy.bytes

    assert asyncio.run(flood()) == 70
