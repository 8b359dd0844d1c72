"""A record means the same at every door: alone, in a batch, in V2, in a file and in a frame."""

import json
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.commands import score_file
from tests.samples import examples, read_csv, write_csv

ODD = [None, "", " ", "NA", "?", True, False, 0, 1, 2, 3.0, 31, -1, 2.5, 1e6, "1", " 2e0 ", "x"]
PASSENGER = {
    "sex": ["male", "F"],
    "pclass": [1, "2nd", 3],
    "Age": [4, "30", 99.5, None],
    "fare": [0, 7.25, "1,234.5", None],
    "family": [0, 2, None],
    "Sib Sp": [0, 1, None],
    "parch": [1, None],
    "title": ["Mr", "Dr", None],
    "name": ["A, Mrs. B", "A B", None],
    "embarked": ["C", "queenstown", None],
}
CUSTOMER = {
    "plan": ["basic", " CAFÉ", "None", "gold", None],
    "region": ["NA", "eu", None],
    "branch": ["007", "024", None],
    "months": [3, "12", 500, None],
    "monthly spend (€)": [19.5, "2 500.25", None],
    "calls": [0, 4.0, None],
    "joined": ["2015-03-15", "15 Mar 2020", 20190315, None],
    "paperless": [True, "no", "Y", None],
}


def batches(likely):
    record = st.builds(
        lambda usual, odd: usual | odd,
        st.fixed_dictionaries({name: st.sampled_from(values) for name, values in likely.items()}),
        st.dictionaries(st.sampled_from(list(likely)), st.sampled_from(ODD), max_size=2),
    )
    return st.lists(record, min_size=1, max_size=5)


def alone(api, records):
    return [api.post("/predict", json=record).json().get("probability") for record in records]


def all_or_nothing(send, records):
    """For a door that refuses a whole request: asks again without the records that it blames."""
    probabilities, refused = send(records)
    if refused:
        valid = [record for row, record in enumerate(records) if row not in refused]
        probabilities = send(valid)[0] if valid else []
    remaining = iter(probabilities)
    return [None if row in refused else next(remaining) for row in range(len(records))]


def as_batch(api, records):
    body = api.post("/predict", json=records).json()
    if isinstance(body, list):
        return [answer["probability"] for answer in body], set()
    return None, {error["loc"][1] for error in body["detail"]}


def as_tensors(api, records):
    inputs = [
        {"name": n, "datatype": "BYTES", "shape": [len(records)], "data": [r[n] for r in records]}
        for n in records[0]
    ]
    name = api.get("/model").json()["name"]
    body = api.post(f"/v2/models/{name}/infer", json={"inputs": inputs}).json()
    if "outputs" in body:
        return body["outputs"][0]["data"], set()
    return None, set(map(int, re.findall(r"(?:^|; )(\d+)[.:]", body["error"])))


def in_file(model, path):
    result = score_file(model, path, path.with_name("out.csv"))
    written = read_csv(path.with_name("out.csv"))
    path.with_name("out.csv").unlink()
    errors = [row["error"] for row in written if row["error"]]
    assert result.returncode == bool(errors)
    if errors:
        assert f"Error: {len(errors)} of {len(written)} rows were not scored" in result.stderr
        assert errors[0] in result.stderr
    return [None if row["error"] else float(row["probability"]) for row in written]


def in_frame(model, frame):
    scored = model.predict_frame(frame)
    return scored["probability"].astype(object).where(scored["error"].isna(), None).tolist()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fixtures", "likely"),
    [(("api", "model"), PASSENGER), (("churn_api", "churn"), CUSTOMER)],
    ids=["passengers", "table"],
)
@examples(80)
@given(data=st.data())
def test_every_door_gives_the_same_answers_and_refusals(request, tmp_path, fixtures, likely, data):
    api, model = map(request.getfixturevalue, fixtures)
    records = data.draw(batches(likely))
    expected = alone(api, records)
    assert all_or_nothing(lambda some: as_batch(api, some), records) == expected
    assert all_or_nothing(lambda some: as_tensors(api, some), records) == expected
    assert in_frame(model, pd.DataFrame(records, dtype=object)) == expected
    (tmp_path / "in.json").write_text(json.dumps(records))
    assert in_file(model, tmp_path / "in.json") == expected

    # A CSV has only text, so it is held to a request that gives the same text.
    texts = [{k: "" if v is None else str(v) for k, v in record.items()} for record in records]
    numbered = [{"id": row, **record} for row, record in enumerate(texts)]
    assert in_file(model, write_csv(tmp_path / "in.csv", numbered)) == alone(api, texts)
