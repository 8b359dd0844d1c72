import json
import os
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tritonclient.http as triton
from hypothesis import given
from hypothesis import strategies as st
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from lifebelt.service.routes.v2.tensors import read_tensors
from tests.samples import examples
from tests.servers import needs

INFER = "/v2/models/titanic/infer"


@pytest.fixture(scope="module")
def columns(kaggle_rows):
    texts = {name: [row[name] for row in kaggle_rows] for name in ("Embarked", "Name", "Sex")}
    names = ("Fare", "Parch", "SibSp", "Age", "Pclass")
    return texts | {name: [float(row[name] or "nan") for row in kaggle_rows] for name in names}


@pytest.fixture(scope="module")
def expected(api, kaggle_rows):
    return api.post("/predict", json=kaggle_rows).json()


@pytest.fixture
def client(server):
    with triton.InferenceServerClient(f"127.0.0.1:{server.port}") as connected:
        yield connected


def tensors(columns, binary=True, shape=(-1,)):
    inputs = []
    for name, values in columns.items():
        dtype = object if isinstance(values[0], str) else np.int32 if name == "Pclass" else float
        array = np.array(values).astype(dtype).reshape(shape)
        inputs.append(triton.InferInput(name, array.shape, np_to_triton_dtype(array.dtype)))
        inputs[-1].set_data_from_numpy(array, binary_data=binary)
    return inputs


@pytest.mark.parametrize(("binary", "compression"), [(True, None), (False, None), (True, "gzip")])
def test_tritons_client_gets_what_predict_gives(client, columns, expected, binary, compression):
    names = ("tree_contributions", "prediction", "probability", "log_odds")
    result = client.infer(
        "titanic",
        tensors(columns, binary),
        outputs=[triton.InferRequestedOutput(name, binary_data=binary) for name in names],
        request_id="r1",
        request_compression_algorithm=compression,
    )
    assert result.get_response()["id"] == "r1"
    assert result.get_response()["parameters"]["warnings"] == sum(
        len(a["warnings"]) for a in expected
    )
    for name in names:
        assert ("data" in result.get_output(name)) != binary
        values = result.as_numpy(name)
        values = values.astype(str) if name == "prediction" else values
        assert values.tolist() == [answer[name] for answer in expected]


def test_tritons_client_reads_metadata_defaults_and_errors(client, columns, expected, model):
    assert (
        client.is_server_live()
        and client.is_server_ready()
        and client.is_model_ready("titanic", model.id)
    )
    assert not client.is_model_ready("other")
    assert client.get_server_metadata()["extensions"] == ["binary_tensor_data"]
    assert client.get_model_metadata("titanic")["inputs"][0] == {
        "name": "sex",
        "datatype": "BYTES",
        "shape": [-1],
    }
    result = client.infer("titanic", tensors(columns, shape=(-1, 1)), model_version=model.id)
    assert result.as_numpy("probability").tolist() == [answer["probability"] for answer in expected]
    assert result.as_numpy("tree_contributions") is None
    with pytest.raises(InferenceServerException, match=r"1\.age: must be from 0 to 120"):
        client.infer("titanic", tensors({"sex": ["m", "f"], "pclass": [1, 1], "age": [5, -5]}))


def test_kserves_client_gets_what_predict_gives(server, columns, expected):
    python = needs(os.environ.get("KSERVE_PYTHON"), "$KSERVE_PYTHON, a Python that has kserve")
    script = Path(__file__).with_name("kserve_client.py")
    printed = subprocess.check_output(
        [python, script, server.url], input=json.dumps(columns).encode()
    )
    assert json.loads(printed.splitlines()[-1]) == [answer["probability"] for answer in expected]


@examples(500)
@given(
    st.lists(st.text("a\0\1\4", max_size=5) | st.sampled_from(["x" * 256, "male", "é"]), max_size=9)
)
def test_any_strings_survive_the_binary_form(texts):
    data = b"".join(struct.pack("<I", len(text.encode())) + text.encode() for text in texts)
    tensor = {"name": "t", "datatype": "BYTES", "parameters": {"binary_data_size": len(data)}}
    [column] = read_tensors([tensor], len(texts), data)
    assert [column[row] for row in range(len(column))] == texts


@pytest.mark.parametrize(
    ("change", "binary", "status", "said"),
    [
        ({"name": "agee"}, b"", 422, "nearest known one is 'age'"),
        ({"name": "SEX"}, b"", 422, "twice"),
        ({"data": [True]}, b"", 422, "must be a number"),
        ({"data": [1, 2]}, b"", 400, "has 2 elements"),
        ({"data": None}, b"", 400, "needs either data"),
        ({"shape": [1, 7]}, b"", 400, "one tensor per field"),
        ({"shape": [-1]}, b"", 400, "inputs.2.shape"),
        ({"datatype": "REAL"}, b"", 400, "inputs.2.datatype"),
        ({}, b"surplus", 400, "7 bytes that no input"),
        ({"parameters": {"binary_data_size": 8}}, b"abc", 400, "does not hold"),
        ({"parameters": {"binary_data_size": 3}}, b"abc", 400, "not 1 of FP64"),
        ({"parameters": {"binary_data_size": 8}}, struct.pack("<d", np.inf), 422, "0 to 120"),
        (
            {"datatype": "BYTES", "parameters": {"binary_data_size": 5}},
            b"\x09\0\0\0a",
            400,
            "strings",
        ),
        (
            {"datatype": "BYTES", "parameters": {"binary_data_size": 5}},
            b"\x01\0\0\0\xff",
            400,
            "UTF-8",
        ),
    ],
)
def test_a_bad_tensor_is_explained(api, change, binary, status, said):
    inputs = [
        {"name": "sex", "datatype": "BYTES", "shape": [1], "data": ["male"]},
        {"name": "pclass", "datatype": "INT64", "shape": [1, 1], "data": [[3]]},
        {"name": "age", "datatype": "FP64", "shape": [1], "data": [22], **change},
    ]
    head = json.dumps({"inputs": inputs}).encode()
    response = api.post(
        INFER, content=head + binary, headers={"inference-header-content-length": str(len(head))}
    )
    assert response.status_code == status
    assert said in response.json()["error"]


def test_the_limit_on_records_holds_before_any_is_read(api):
    tensor = {"name": "sex", "datatype": "BYTES", "shape": [10**12], "data": []}
    response = api.post(INFER, json={"inputs": [tensor]})
    assert (response.status_code, "at most 10,000" in response.json()["error"]) == (413, True)


def test_what_would_be_ignored_in_silence_is_refused(api):
    body = '{"inputs": [{"name": "sex", "datatype": "BYTES", "shape": [1], "data": ["m"], '
    body += '"data": ["f"]}]}'
    assert "data: is given twice" in api.post(INFER, content=body).json()["error"]
    assert "own threshold" in api.post(f"{INFER}?threshold=0.1", content=body).json()["error"]


def test_the_server_metadata_takes_a_closing_slash(api):
    assert api.get("/v2/").json() == api.get("/v2").json()


def test_an_empty_id_is_echoed_and_a_threshold_is_used(api):
    inputs = [
        {"name": "sex", "datatype": "BYTES", "shape": [1], "data": ["male"]},
        {"name": "pclass", "datatype": "INT64", "shape": [1], "data": [3]},
    ]
    message = {"id": "", "inputs": inputs, "outputs": [{"name": "prediction"}]}
    plain = api.post(INFER, json=message).json()
    assert (plain["id"], plain["outputs"][0]["data"]) == ("", ["died"])
    eager = api.post(INFER, json={**message, "parameters": {"threshold": 0.01}}).json()
    assert eager["outputs"][0]["data"] == ["survived"]
    wrong = api.post(INFER, json={**message, "parameters": {"threshold": 7}})
    assert (wrong.status_code, "threshold" in wrong.json()["error"]) == (422, True)
