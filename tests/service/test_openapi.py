import subprocess
import sys
from pathlib import Path

import jsonschema_rs
import pytest

from tests.servers import running


def conforms(document, schema, value):
    jsonschema_rs.validate({**schema, "components": document["components"]}, value)


@pytest.mark.parametrize("which", ["api", "churn_api"])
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


@pytest.mark.parametrize("which", ["model_path", "churn_path"])
def test_schemathesis_finds_no_500_and_no_undocumented_answer(request, which, tmp_path):
    checks = (
        "not_a_server_error,status_code_conformance,content_type_conformance,"
        "response_schema_conformance"
    )
    with running(request.getfixturevalue(which)) as server:
        result = subprocess.run(
            [
                Path(sys.executable).with_name("schemathesis"),
                *("run", f"{server.url}/openapi.json", "--checks", checks),
                *("--seed", "1", "--max-examples", "100", "--phases", "examples,coverage,fuzzing"),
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
