import subprocess
import sys
from pathlib import Path

import jsonschema_rs
import numpy as np
import pandas as pd
import pytest

from tests.samples import brief_model
from tests.servers import running


def conforms(document, schema, value):
    whole = {**schema, "components": document["components"]}
    jsonschema_rs.validate(whole, value, validate_formats=True)


@pytest.fixture(scope="module")
def dated_api(make_api, tmp_path_factory):
    """A model with every kind of date, a time of its own and a cost rule."""
    random = np.random.default_rng(0)

    def moments(form):
        return pd.to_datetime(random.integers(1.6e9, 1.7e9, 400), unit="s").strftime(form)

    amount = random.uniform(1, 900, 400).round(2)
    table = {
        "opened": moments("%d/%m/%Y"),
        "seen": moments("%Y-%m-%d %H:%M:%S"),
        "paid": moments("%Y-%m-%dT%H:%M:%S+02:00"),
        "clock": moments("%H:%M"),
        "at": moments("%Y-%m-%d %H:%M:%S"),
        "amount": amount,
        "fraud": random.uniform(0, 900, 400) < amount,
    }
    path = tmp_path_factory.mktemp("dated") / "model.json"
    brief_model(
        pd.DataFrame(table), target="fraud", time="at", cost="amount", false_alarm_cost=50, out=path
    )
    return make_api(path)


def shown_values(node):
    """Each schema within `node`, with each value that it or its parameter shows."""
    if isinstance(node, dict):
        for key in ("default", "example"):
            if key in node:
                yield node.get("schema", node), node[key]
        for key in ("examples", "enum"):
            if isinstance(node.get(key), list):
                yield from ((node, value) for value in node[key])
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from shown_values(child)


@pytest.mark.parametrize("which", ["api", "churn_api", "dated_api"])
def test_every_default_and_listed_value_fits_its_schema_and_is_accepted(request, which):
    api = request.getfixturevalue(which)
    document = api.get("/openapi.json").json()
    shown = list(shown_values(document))
    assert len(shown) > 20
    for schema, value in shown:
        conforms(document, schema, value)

    operation = document["paths"]["/predict"]["post"]
    example, *_ = operation["requestBody"]["content"]["application/json"]["examples"].values()
    record = example["value"]
    defaults = {
        each["name"]: each["schema"]["default"]
        for each in operation["parameters"]
        if "default" in each["schema"]
    }
    answer = api.post("/predict", params=defaults, json=record).json()
    assert answer == operation["responses"]["200"]["content"]["application/json"]["example"]
    for name, field in document["components"]["schemas"]["Record"]["properties"].items():
        for _, value in shown_values(field):
            errors = api.post("/predict", json={**record, name: value}).json().get("detail", [])
            assert {error["type"] for error in errors} <= {"contradiction"}  # as a male Mrs is


def test_only_metadata_documents_a_shape_of_minus_one(api):
    schemas = api.get("/openapi.json").json()["components"]["schemas"]
    assert [name for name, schema in schemas.items() if "-1 " in str(schema)] == ["TensorMetadata"]


@pytest.mark.parametrize("which", ["api", "churn_api", "dated_api"])
def test_every_example_works_and_its_answer_has_the_documented_shape(request, which):
    api = request.getfixturevalue(which)
    document, tried = api.get("/openapi.json").json(), 0
    for path in ("/predict", "/v2/models/{name}/infer"):
        operation = document["paths"][path]["post"]
        body = operation["requestBody"]["content"]["application/json"]
        url = path.format(name=operation["parameters"][0].get("example"))
        for example in body["examples"].values():
            conforms(document, body["schema"], example["value"])
            response = api.post(
                f"{url}?explain=trees&explain=features&explain=paths&explain=reasons&explain=changes",
                json=example["value"],
            )
            assert response.status_code == 200
            answer = operation["responses"]["200"]["content"]["application/json"]["schema"]
            conforms(document, answer, response.json())
            tried += 1
    assert tried >= 5


@pytest.mark.parametrize(
    ("which", "tries"),
    [
        ("churn_path", "10"),
        pytest.param("churn_path", "100", marks=pytest.mark.quality),
        pytest.param("model_path", "100", marks=pytest.mark.quality),
    ],
)
def test_schemathesis_finds_no_500_and_no_undocumented_answer(request, which, tries, tmp_path):
    checks = (
        "not_a_server_error,status_code_conformance,content_type_conformance,"
        "response_schema_conformance"
    )
    with running(request.getfixturevalue(which)) as server:
        result = subprocess.run(
            [
                Path(sys.executable).with_name("schemathesis"),
                *("run", f"{server.url}/openapi.json", "--checks", checks),
                *("--seed", "1", "--max-examples", tries, "--phases", "examples,coverage,fuzzing"),
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stdout
        assert server.metric("lifebelt_predictions_total") > 0


@pytest.mark.parametrize("which", ["api", "churn_api"])
def test_every_field_and_parameter_is_described_and_the_example_is_real(request, which):
    api = request.getfixturevalue(which)
    document = api.get("/openapi.json").json()
    parts = {
        f"{name}.{field}": schema
        for name, component in document["components"]["schemas"].items()
        for field, schema in component.get("properties", {}).items()
    }
    for path, item in document["paths"].items():
        for operation in item.values():
            assert operation["tags"]
            parts |= {f"{path}?{each['name']}": each for each in operation.get("parameters", ())}
    assert [name for name, part in parts.items() if not part.get("description")] == []
    described = api.get("/model").json()
    assert f"'{described['positive']}'" in parts["Answer.probability"]["description"]
    shown = document["paths"]["/predict"]["post"]["responses"]["200"]["content"]["application/json"]
    assert shown["example"] == api.post("/predict", json=described["examples"][0]["record"]).json()
    assert api.get("/docs/").text == api.get("/docs").text
