"""One server for a folder of models."""

import json
import shutil
import threading
from collections import Counter

import httpx
import numpy as np
import pytest
import tritonclient.http as triton
from prometheus_client.parser import text_string_to_metric_families

import lifebelt
from tests.samples import MAN
from tests.servers import eventually, running

KEY = {"authorization": "Bearer secret"}


@pytest.fixture
def folder(tmp_path, model_path, churn_path):
    made = tmp_path / "models"
    made.mkdir()
    shutil.copy(model_path, made / "ship.json")
    shutil.copy(churn_path, made / "churn-2.1.json")
    return made


@pytest.fixture
def customer(churn):
    return churn.describe()["examples"][0]["record"]


def listed(client, url=""):
    return {each["name"]: each["id"] for each in client.get(f"{url}/models").json()["models"]}


def samples(text, name):
    families = text_string_to_metric_families(text)
    return [each for family in families for each in family.samples if each.name == name]


@pytest.mark.slow
def test_each_model_answers_under_its_name_as_it_does_alone(
    make_api, folder, api, churn_api, customer, model, churn
):
    both = make_api(folder)
    assert listed(both) == {"churn-2.1": churn.id, "ship": model.id}
    for name, alone, record in (("ship", api, MAN), ("churn-2.1", churn_api, customer)):
        under = f"/models/{name}"
        answer = both.post(f"{under}/predict?what_if=true", json=record)
        assert answer.json() == alone.post("/predict?what_if=true", json=record).json()
        assert both.get(f"{under}/model").json() == {**alone.get("/model").json(), "name": name}
        document, own = both.get(f"{under}/openapi.json").json(), alone.get("/openapi.json").json()
        assert document["components"] == own["components"]
        assert document["servers"] == [{"url": under}]
        assert both.get(f"/v2/models/{name}").json()["name"] == name
        assert both.get(under).url.path == f"{under}/"
        for path in ("", "docs", "page/main.js", "static-offline-docs/swagger-ui.css"):
            assert both.head(f"{under}/{path}").status_code == 200
        assert f'href="models/{name}/"' in both.get("/").text
    assert both.get("/health").json() == {"status": "ok", "model": None}


def test_the_root_routes_need_a_name_unless_there_is_one_model(make_api, folder, model):
    both = make_api(folder)
    for refused in (both.post("/predict", json=MAN), both.get("/model"), both.get("/drift")):
        assert refused.status_code == 404
        assert "'churn-2.1', 'ship'" in refused.json()["detail"][0]["msg"]
    (folder / "churn-2.1.json").unlink()
    assert make_api(folder).post("/predict", json=MAN).json()["model"] == model.id


def test_a_lone_file_is_listed_under_its_own_name_and_its_metrics_have_no_new_label(api, model):
    name = model.describe()["name"]
    assert listed(api) == {name: model.id}
    assert api.post(f"/models/{name}/predict", json=MAN).json()["model"] == model.id
    [scored] = samples(api.get("/metrics").text, "lifebelt_predictions_total")
    assert scored.labels == {}


@pytest.mark.sampled(6)
@pytest.mark.parametrize("name", ["outside", "..%2Foutside", "%2E%2E", "ship.json", "SHIP", "%00"])
def test_a_name_is_only_looked_up_among_the_loaded_models(make_api, folder, model_path, name):
    shutil.copy(model_path, folder.parent / "outside.json")
    both = make_api(folder)
    for path in ("", "/", "/model", "/docs", "/openapi.json"):
        assert both.get(f"/models/{name}{path}").status_code == 404
    assert both.post(f"/models/{name}/predict", json=MAN).status_code == 404
    assert both.post(f"/v2/models/{name}/infer", json={"inputs": []}).status_code == 404
    counted = samples(both.get("/metrics").text, "lifebelt_requests_total")
    assert {each.labels["name"] for each in counted} == {""}


def test_drift_metrics_and_logs_are_each_models_own(make_api, folder, churn, customer, tmp_path):
    with make_api(folder, prediction_log=tmp_path / "log") as both:
        both.post("/models/ship/predict", json=[MAN] * 300)
        both.post("/models/churn-2.1/predict", json=[customer] * 2)
        assert both.get("/models/ship/drift").json()["rows"] == 300
        assert both.get("/models/churn-2.1/drift").json()["rows"] == 2
        scraped = both.get("/metrics").text
    scored = samples(scraped, "lifebelt_predictions_total")
    assert {each.labels["name"]: each.value for each in scored} == {"ship": 300, "churn-2.1": 2}
    drifted = samples(scraped, "lifebelt_drifted")
    assert {each.labels["name"] for each in drifted if each.value} == {"ship"}
    lines = {
        file.parent.name: [json.loads(line)["record"] for line in file.read_text().splitlines()]
        for file in (tmp_path / "log").glob("*/*.jsonl")
    }
    assert lines == {"ship": [MAN] * 300, "churn-2.1": [customer] * 2}
    assert churn.drift(tmp_path / "log/churn-2.1")["rows"] == 2
    with pytest.raises(lifebelt.LifebeltError, match=r"each of these models: churn-2\.1, ship"):
        churn.drift(tmp_path / "log")


@pytest.mark.parametrize("sent_prefix", ["", "/ml"])
def test_the_key_and_the_prefix_apply_to_every_model(make_api, folder, sent_prefix):
    both = make_api(folder, api_key="secret", root_path="/ml")
    under = f"{sent_prefix}/models/ship"
    for path in (f"{sent_prefix}/models", f"{under}/model", f"{under}/drift", f"{under}/metrics"):
        assert (both.get(path).status_code, both.get(path, headers=KEY).status_code) == (401, 200)
    assert both.post(f"{under}/predict", json=MAN).status_code == 401
    assert both.post(f"{under}/predict", json=MAN, headers=KEY).status_code == 200
    assert '<base href="/ml/models/ship/">' in both.get(f"{under}/").text
    assert "Pclass" not in both.get(f"{under}/openapi.json").text
    for path in ("/", "/models/other/", "/v2/models/other/ready"):
        assert "churn" not in both.get(sent_prefix + path).text
        assert "churn" in both.get(sent_prefix + path, headers=KEY).text


def test_files_that_cannot_be_served_are_named_once_and_stop_nothing(folder, model_path):
    shutil.copy(model_path, folder / "my model.json")
    (folder / "broken.json").write_text("{")
    (folder / "notes.txt").write_text("Not a model")
    with running(folder) as server, httpx.Client() as client:
        shutil.copy(model_path, folder / "late.json")
        eventually(lambda: set(listed(client, server.url)) == {"ship", "churn-2.1", "late"})
        log = server.log()
    assert [log.count(name) for name in ("my model.json", "broken.json", "notes")] == [1, 1, 0]


@pytest.mark.parametrize("workers", ["1", "2"])
def test_other_files_come_and_go_under_load(folder, model_path, model, churn, customer, workers):
    other, seen, stop = folder / "churn-2.1.json", Counter(), threading.Event()
    expected = (200, model.id, model.predict(MAN)["probability"])

    def load(url):
        with httpx.Client() as client:
            while not stop.wait(0.005):
                reply = client.post(f"{url}/models/ship/predict", json=MAN)
                seen[reply.status_code, *map(reply.json().get, ("model", "probability"))] += 1

    fresh = httpx.Client(headers={"connection": "close"})  # so that both workers are asked
    with running(folder, "--workers", workers, LIFEBELT_RELOAD="any") as server, fresh:

        def comes_to_serve(models):
            wanted = {"ship": model.id, **models}
            eventually(lambda: all(listed(fresh, server.url) == wanted for _ in range(10)))

        callers = [threading.Thread(target=load, args=[server.url]) for _ in range(2)]
        for caller in callers:
            caller.start()
        try:
            other.write_bytes(other.read_bytes()[:500])
            shutil.copy(model_path, folder / "new.json")
            comes_to_serve({"churn-2.1": churn.id, "new": model.id})
            kept = fresh.post(f"{server.url}/models/churn-2.1/predict", json=customer)
            assert kept.json()["model"] == churn.id
            shutil.copy(model_path, other)
            (folder / "new.json").unlink()
            comes_to_serve({"churn-2.1": model.id})
        finally:
            stop.set()
            for caller in callers:
                caller.join()
    assert set(seen) == {expected}


def test_stock_clients_reach_each_model_by_its_name(folder, model, churn, customer):
    with running(folder) as server:
        for name, own, record in (("ship", model, MAN), ("churn-2.1", churn, customer)):
            expected = own.predict(record)
            with lifebelt.Client(f"{server.url}/models/{name}") as client:
                assert client.predict([record]) == [expected]
            inputs = []
            for field, value in record.items():
                tensor = triton.InferInput(field, [1], "BYTES")
                inputs.append(tensor.set_data_from_numpy(np.array([str(value)], object)))
            with triton.InferenceServerClient(f"127.0.0.1:{server.port}") as client:
                assert client.is_model_ready(name, own.id)
                result = client.infer(name, inputs)
            assert result.get_response()["model_name"] == name
            assert result.as_numpy("probability").item() == expected["probability"]
