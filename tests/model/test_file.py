import json
from pathlib import Path

import pytest

import lifebelt
from lifebelt import LifebeltError
from lifebelt.model.atomic import write_atomically
from tests.samples import loan_frame, sealed

FORMATS = Path(__file__).parent / "formats"


@pytest.fixture
def load(tmp_path):
    def loaded(data):
        (tmp_path / "m.json").write_bytes(data)
        return lifebelt.load(tmp_path / "m.json")

    return loaded


def test_the_checksum_covers_the_other_keys_and_gives_the_id(model, model_path):
    document = json.loads(model_path.read_bytes())
    assert document == sealed(document)
    assert model.id == document["checksum"][:12]
    assert (document["format"], document["beta"]) == (4, 1.5)


def test_other_line_ends_and_indentation_do_no_harm(load, model, model_path):
    text = json.dumps(json.loads(model_path.read_bytes()), indent=8).replace("\n", "\r\n")
    assert load(text.encode("utf-8-sig")).id == model.id


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: {**d, "beta": 2}, "checksum does not match"),
        (lambda d: {**d, "format": 99}, "newer than this Lifebelt reads"),
        (lambda d: [d], "no Lifebelt model"),
        (lambda d: sealed({**d, "schema": {}}), "schema.kind is missing"),
        (lambda d: sealed({**d, "booster": d["booster"][:5000]}), "trees are incomplete"),
        (lambda d: sealed({**d, "booster": d["booster"].replace("\n", "\r\n")}), "incomplete"),
    ],
)
def test_a_changed_file_is_refused(load, model_path, change, message):
    data = json.dumps(change(json.loads(model_path.read_bytes()))).encode()
    with pytest.raises(LifebeltError, match=message):
        load(data)


@pytest.mark.parametrize("data", [b"", b'{"format": 1, "be', b"\x80\x04pickle", b"[" * 100_000])
def test_what_is_not_json_is_refused(load, data):
    with pytest.raises(LifebeltError, match=r"m\.json is damaged"):
        load(data)


@pytest.mark.parametrize(
    "name",
    [
        *("1-passengers", "1-table"),
        *("2-passengers", "2-table", "2-imported"),
        *("3-passengers", "3-table", "3-imported", "3-costs"),
        *("4-passengers", "4-table", "4-credit", "4-xgboost"),
    ],
)
def test_a_file_of_every_released_format_gives_the_answers_it_gave(make_api, name):
    api = make_api(FORMATS / f"{name}.json")
    kept = json.loads((FORMATS / f"{name}.answers.json").read_bytes())
    answers = api.post("/predict?explain=features", json=kept["records"]).json()
    for answer, expected in zip(answers, kept["answers"], strict=True):
        for key in (
            "model",
            "prediction",
            "threshold",
            "probability",
            "weighted_score",
            "feature_contributions",
        ):
            assert answer[key] == pytest.approx(expected[key], abs=1e-12)


def test_a_stored_credit_model_keeps_its_codes_its_order_and_what_it_learnt():
    model = lifebelt.load(FORMATS / "4-credit.json")
    kept = json.loads((FORMATS / "4-credit.answers.json").read_bytes())
    answers = model.predict(kept["records"], explain="reasons")
    for answer, expected in zip(answers, kept["answers"], strict=True):
        codes = [each["code"] for each in expected["reason_codes"]]
        assert [each["code"] for each in answer["reason_codes"]] == codes
    effect = model.effect("grade")
    assert list(effect.value) == list("ABCDE") and effect.probability.is_monotonic_increasing
    assert model.describe()["favourable"] == "repaid"


def test_a_stored_models_options_train_again():
    old = lifebelt.load(FORMATS / "4-credit.json")
    new = lifebelt.train(loan_frame(300, seed=5), like=old).describe()
    for key in ("reason_codes", "favourable", "positive", "trees"):
        assert new[key] == old.describe()[key]


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "model.json"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("model.json", "old")]
