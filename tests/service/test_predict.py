import gzip
import json
import math
import zlib

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from lifebelt.model.options import EXPLANATIONS
from lifebelt.training.loading.passengers import BUNDLED
from tests.samples import MAN

ALWAYS = {
    "model", "probability", "prediction", "threshold", "weighted_score", "log_odds",
    "base_log_odds", "warnings",
}  # fmt: skip


def kaggle_columns():
    """LightGBM's input, built without any of our code."""
    rows = pd.read_csv(BUNDLED)
    title = rows.Name.str.extract(r", ([^.]+)\.")[0].replace(
        {"Mlle": "Miss", "Ms": "Miss", "Mme": "Mrs"}
    )
    titles = [title == name for name in ("Mr", "Mrs", "Miss", "Master")]
    return np.column_stack(
        [
            rows.Sex == "male",
            rows.Age,
            rows.Fare,
            *(rows.Pclass == number for number in (1, 2, 3)),
            rows.SibSp + rows.Parch,
            *titles,
            ~np.any(titles, axis=0),
            *(rows.Embarked.fillna("S") == port for port in "CQS"),
        ]
    ).astype(np.float64)


def test_every_kaggle_row_gets_lightgbms_own_score(api, kaggle_rows, model_path):
    booster = lightgbm.Booster(model_str=json.loads(model_path.read_bytes())["booster"])
    answers = api.post("/predict", json=kaggle_rows).json()
    for row, answer, raw in zip(
        kaggle_rows, answers, booster.predict(kaggle_columns()), strict=True
    ):
        log_odds, base = answer["log_odds"], answer["base_log_odds"]
        assert base == pytest.approx(-0.47329, abs=5e-6)
        assert len(answer["tree_contributions"]) == booster.num_trees()
        assert [
            log_odds,
            log_odds,
            answer["probability"],
            answer["weighted_score"],
        ] == pytest.approx(
            [
                base + raw,
                base + sum(answer["tree_contributions"]),
                expit(log_odds),
                expit(log_odds + math.log(1.5)),
            ],
            abs=1e-9,
        )
        assert answer["prediction"] == ("survived" if answer["probability"] >= 0.4 else "died")
        assert (answer["id"], answer["threshold"]) == (row["PassengerId"], 0.4)


@pytest.mark.slow
def test_every_kaggle_row_gets_the_same_answer_alone(make_api, kaggle_rows):
    with make_api() as api:  # so that the requests share one event loop
        alone = [api.post("/predict", json=row).json() for row in kaggle_rows]
        assert alone == api.post("/predict", json=kaggle_rows).json()


@pytest.mark.parametrize(
    ("query", "added"),
    [
        ("", {"tree_contributions"}),
        ("explain=none", set()),
        ("explain=features", {"feature_contributions", "expected_log_odds"}),
        ("explain=paths&explain=trees&explain=paths", {"paths", "tree_contributions"}),
    ],
)
def test_the_answer_holds_exactly_the_kinds_named(api, query, added):
    assert api.post(f"/predict?{query}", json=MAN).json().keys() == ALWAYS | added
    assert [a.keys() for a in api.post(f"/predict?{query}", json=[MAN] * 2).json()] == [
        ALWAYS | added
    ] * 2


@pytest.mark.parametrize("explain", EXPLANATIONS)
def test_one_record_gets_the_very_text_that_it_gets_in_a_batch(api, explain):
    path, record = f"/predict?explain={explain}", MAN | {"id": 7, "age": None}
    alone = api.post(path, json=record).text
    assert api.post(path, json=[record] * 2).text == f"[{alone},{alone}]"


def test_a_threshold_changes_only_the_decision(api):
    usual = api.post("/predict", json=MAN).json()
    threshold = usual["probability"]
    changed = api.post("/predict", params={"threshold": repr(threshold)}, json=MAN).json()
    assert usual["prediction"] == "died"
    assert changed == {**usual, "threshold": threshold, "prediction": "survived"}


@pytest.mark.parametrize("count", [0, 1, 1000, 1001, 2500])
def test_an_array_keeps_its_length_order_and_warnings(api, count):
    records = [{**MAN, "id": i or None, "fare": None if i % 7 else 8} for i in range(count)]
    answers = api.post("/predict?explain=none", json=records).json()
    assert [(a.get("id", 0), len(a["warnings"])) for a in answers] == [
        (i, bool(i % 7)) for i in range(count)
    ]


@pytest.mark.parametrize(
    ("encode", "headers"),
    [
        (bytes, {"content-type": "application/x-www-form-urlencoded"}),
        (lambda body: b"\xef\xbb\xbf" + body, {}),
        (gzip.compress, {"content-encoding": "gzip"}),
        (zlib.compress, {"content-encoding": "deflate"}),
    ],
)
def test_the_body_is_json_whatever_it_is_called(api, encode, headers):
    record = {**MAN, "id": 'a:"b\\'}
    response = api.post("/predict", content=encode(json.dumps(record).encode()), headers=headers)
    assert response.json() == api.post("/predict", json=record).json()


@pytest.mark.parametrize(
    ("fields", "blamed", "said"),
    [
        ('"pclass": null', "pclass", "required"),
        ('"sex": ""', "sex", "required"),
        ('"pclass": 4', "pclass", "one of 1, 2, 3"),
        ('"pclass": true', "pclass", "got true"),
        ('"pclass": 2.5', "pclass", "one of"),
        ('"sex": ["male"]', "sex", "an array"),
        ('"age": -5', "age", "from 0 to 120"),
        ('"age": 120.5', "age", "from 0 to 120"),
        ('"age": true', "age", "must be a number"),
        ('"age": "2_2"', "age", "must be a number"),
        ('"age": "NaN"', "age", "must be a number"),
        ('"age": NaN', "age", "finite"),
        ('"fare": -Infinity', "fare", "finite"),
        ('"fare": 1e999', "fare", "finite"),
        ('"fare": ' + "9" * 5000, "fare", "finite"),
        ('"fare": 10001', "fare", "0 to 10000"),
        ('"family": 31', "family", "0 to 30"),
        ('"family": 1.5', "family", "whole"),
        ('"family": 3, "sibsp": 1, "parch": 1', "family", "sibsp + parch is 2"),
        ('"family": 0, "sibsp": 1', "family", "sibsp + parch is 1"),
        ('"sibsp": 20, "parch": 20', "family", "at most 30"),
        ('"title": "Mrs"', "title", "contradicts sex male"),
        ('"name": "Doe, Miss. Jane"', "title", "taken from name"),
        ('"title": "Banana"', "title", "one of Mr"),
        ('"embarked": "Belfast"', "embarked", "one of C, Q, S"),
        ('"agee": 5', "agee", "'age'"),
        ('"age": 5, "age": 50', "age", "twice"),
        ('"id": "a:b", "age": 5, "age" : 50', "age", "twice"),
        ('"age": 5, "AGE": 50', "AGE", "twice"),
        ('"id": 1.5', "id", "text or an integer"),
        ('"id": 123456789012345678901234567890', "id", "64 bits"),
        ('"id": "\\ud800"', "id", "Unicode"),
        ('"name": "M\xfcller, Mr. Hans"', "name", "UTF-8"),
        ('"\\udc00": 1', "\\udc00", "Unicode"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_bad_field_is_named_with_its_fix(api, fields, blamed, said):
    usual = [f for f in ('"pclass": 3', '"sex": "male"') if f[:5] not in fields]
    record = f"{{{', '.join([*usual, fields])}}}".encode("latin-1")
    in_array = b"[%s, %s]" % (json.dumps(MAN).encode(), record)
    for body, place in ((record, ["body", blamed]), (in_array, ["body", 1, blamed])):
        response = api.post("/predict", content=body)
        [error] = response.json()["detail"]
        assert (response.status_code, error["loc"]) == (422, place)
        assert said in error["msg"]


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"null", b"3", b'"x"', b"[[]]", b"\xff\xfe", b"[" * 5000 + b"]" * 5000],
    ids=len,
)
def test_a_body_that_holds_no_record_is_refused(api, body):
    response = api.post("/predict", content=body)
    [error] = response.json()["detail"]
    assert (response.status_code, error["loc"][0]) == (422, "body")


@pytest.mark.parametrize(
    "query",
    [
        "threshold=1.1", "threshold=nan", "threshold=0_1", "threshold=", "threshold=0&threshold=1",
        "treshold=0.5",
        "explain=all", "explain=none&explain=trees", "explain=trees,paths",
    ],
)  # fmt: skip
def test_a_bad_parameter_is_named(api, query):
    response = api.post(f"/predict?{query}", json=MAN)
    assert response.status_code == 422
    assert response.json()["detail"][0]["loc"] == ["query", query.split("=")[0]]


def test_errors_are_few_and_short(api):
    response = api.post("/predict", json=[{"sex": "x" * 5000, "y" * 5000: 1}] * 100)
    assert len(response.json()["detail"]) == 20
    assert len(response.content) < 4000


@pytest.mark.parametrize(
    ("path", "status"), [("/nowhere", 404), ("/predict", 405), ("/page/x", 404)]
)
def test_every_status_has_the_error_shape(api, path, status):
    response = api.get(path)
    assert response.status_code == status
    assert response.json()["detail"][0].keys() == {"loc", "msg", "type"}


def test_the_model_is_described(api, model):
    described = api.get("/model").json()
    assert api.get("/health").json() == {"status": "ok", "model": model.id}
    assert [described[key] for key in ("id", "name", "beta", "threshold")] == [
        model.id,
        "titanic",
        1.5,
        0.4,
    ]
    assert described["trees"] == len(api.post("/predict", json=MAN).json()["tree_contributions"])
    age = described["features"][1]
    assert [age[key] for key in ("name", "type", "maximum", "seen_maximum")] == [
        "age",
        "number",
        120,
        80,
    ]
    assert described["metrics"]["rows"] == described["provenance"]["rows"] == 891


@pytest.mark.parametrize("record_id", ["14:30:00", 'a": b', "a :b"])
@pytest.mark.parametrize("gap", ["", " ", "\t", "\r\n"])
@pytest.mark.parametrize("place", [0, 1])
def test_colons_in_values_neither_hide_nor_fake_a_repeated_key(api, record_id, gap, place):
    record = json.dumps({**MAN, "id": record_id}, separators=(",", f"{gap}:"))
    answers = api.post("/predict", content=f"[{record},{record}]").json()
    assert [answer["id"] for answer in answers] == [record_id] * 2
    records = [record, record]
    records[place] = f'{record[:-1]},"age"{gap}:40}}'
    [error] = api.post("/predict", content=f"[{','.join(records)}]").json()["detail"]
    assert (error["type"], error["loc"]) == ("duplicate_field", ["body", place, "age"])
