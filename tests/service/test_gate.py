import mimetypes

import pytest

from lifebelt.model import predictions
from lifebelt.service.settings import read_settings
from lifebelt.service.telemetry.logs import Formatter
from tests.commands import run
from tests.samples import MAN

KEY = {"authorization": "Bearer s3cret"}


@pytest.fixture(scope="module")
def keyed(make_api):
    return make_api(api_key="s3cret", cors_origins="https://a.example, https://b.example/")


@pytest.mark.parametrize(
    "route",
    [
        "POST /predict",
        "POST /v2/models/titanic/infer",
        "GET /model",
        "GET /metrics",
        "GET /drift",
        "GET /v2/models/titanic",
        "GET /v2/models/titanic/versions/ready",
        "GET /v2/models/ready",
    ],
)
def test_predicting_and_describing_need_the_key(keyed, route):
    for header in ("", "Bearer s3cre", "Bearer s3cret2", "Basic s3cret", "s3cret"):
        response = keyed.request(*route.split(), headers={"authorization": header}, json=MAN)
        assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")
    assert keyed.request(*route.split(), headers=KEY, json=MAN).status_code != 401


@pytest.mark.parametrize(
    "path",
    [
        "/health",
        "/v2/health/live",
        "/v2/health/ready",
        "/v2/models/titanic/ready",
        "/",
        "/docs",
        "/openapi.json",
    ],
)
def test_open_routes_tell_nothing_of_the_features(keyed, path):
    response = keyed.get(path)
    assert (response.status_code, "pclass" in response.text) == (200, False)
    assert "pclass" in keyed.get("/openapi.json", headers=KEY).text


def test_cors_is_off_unless_configured(api, keyed):
    def allowed(client, origin):
        asking = {
            "access-control-request-method": "POST",
            "access-control-request-headers": "authorization",
        }
        response = client.options("/predict", headers={"origin": origin, **asking})
        return response.headers.get("access-control-allow-origin")

    assert allowed(keyed, "https://b.example") == "https://b.example"
    assert allowed(keyed, "https://c.example") is allowed(api, "https://b.example") is None


@pytest.mark.parametrize("sent", ["", "/ml"])
def test_a_prefix_works_whether_or_not_the_proxy_strips_it(make_api, sent):
    api = make_api(root_path="ml/")
    assert api.post(f"{sent}/predict", json=MAN).status_code == 200
    assert api.get(f"{sent}/page/main.js").status_code == 200
    assert api.get(f"{sent}/openapi.json").json()["servers"] == [{"url": "/ml"}]
    assert "error" in api.get(f"{sent}/v2/nowhere").json()


def test_the_prefix_alone_is_the_page_unless_it_is_also_a_route(make_api):
    assert '<base href="/ml/">' in make_api(root_path="/ml").get("/ml").text
    assert make_api(root_path="/model").get("/model").json()["name"] == "titanic"


def test_a_fault_of_ours_keeps_the_error_shape_and_logs_no_value(api, monkeypatch, caplog):
    monkeypatch.setattr(predictions, "sigmoid", lambda _, age=54.321: float(f"age {age}"))
    response = api.post("/predict", json={**MAN, "age": 54.321})
    assert (response.status_code, response.json()["detail"][0]["type"]) == (500, "internal")
    line = Formatter(as_json=False).format(caplog.records[-1])
    assert "ValueError" in line and response.headers["x-request-id"] in line
    assert "age 54.321" not in line


def test_scripts_keep_their_type_whatever_the_system_says(make_api):
    mimetypes.add_type("text/plain", ".js")  # as Windows' registry may
    assert make_api().get("/page/main.js").headers["content-type"].startswith("text/javascript")


def test_kubernetes_service_link_is_no_port(monkeypatch):
    monkeypatch.setenv("LIFEBELT_PORT", "tcp://10.96.0.7:80")
    assert read_settings().port == 8000


@pytest.mark.parametrize(
    ("name", "value"), [("PORT", "http"), ("API_KEY", ""), ("ROOT_PATH", '/"><b>')]
)
def test_a_wrong_setting_is_named(tmp_path, name, value):
    result = run("serve", cwd=tmp_path, **{f"LIFEBELT_{name}": value})
    assert result.returncode != 0 and f"LIFEBELT_{name} is wrong" in result.stderr
