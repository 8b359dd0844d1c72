"""A text column is learnt when asked for, honestly, and means the same at every door."""

import numpy as np
import pandas as pd
import pytest

import lifebelt
from tests.samples import brief_model, model_document, train_briefly, with_warnings

pytestmark = pytest.mark.usefixtures("few_resamples")

TEXT = {"notes": "text"}
FILLER = [f"word{number}" for number in range(300)]


def tickets(count, seed=0, telling=("cancel", "thanks"), filler=FILLER, space=" "):
    random = np.random.default_rng(seed)
    labels = random.integers(2, size=count)
    hints = np.where(random.random(count) < 0.85, labels, 1 - labels)
    notes = [
        space.join(random.permutation([telling[1 - hint], *random.choice(filler, 8)]))
        for hint in hints
    ]
    return pd.DataFrame({"notes": notes, "x": random.normal(size=count).round(2), "y": labels})


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "model.json"
    frame = tickets(800)
    frame.loc[0, "notes"] += " Rumpelstiltskin"
    brief_model(frame, types=TEXT, out=path)
    return path


def test_text_is_left_out_with_a_warning_that_names_the_option():
    unspaced = tickets(200, telling=("解约", "谢谢"), filler=list("天地玄黄宇宙洪荒"), space="")
    for frame in (tickets(200), unspaced):
        assert "types={'notes': 'text'}" in train_briefly(frame)[1][0]


@pytest.mark.slow
def test_its_words_are_learnt_and_named(tmp_path):
    model = lifebelt.train(tickets(800), target="y", types=TEXT, report=tmp_path / "card.html")
    real = model.evaluate(tickets(2000, 1))["auc"]
    assert real > 0.8 and model.describe()["metrics"]["auc"] == pytest.approx(real, abs=0.04)
    record = {"notes": "Please CANCEL, word1", "x": 0}
    answer = model.predict(record, explain=["features", "reasons", "changes", "paths"])
    assert answer["feature_contributions"]["notes"] > 0.5
    assert answer["reasons"][0]["text"].startswith("notes contains 'cancel'")
    assert "notes" not in [change["feature"] for change in answer["changes"]]
    assert (
        model.predict_frame(pd.DataFrame([record]), explain="reasons")
        .reasons.str.contains("'cancel'")
        .all()
    )


def test_only_the_file_holds_words_and_only_those_of_several_rows(path, make_api):
    words = model_document(path)["schema"]["features"][0]["words"]
    assert "cancel" in words and "rumpelstiltskin" not in words
    assert make_api(path).get("/model").json()["features"][0]["words"] == {}


def test_every_door_gives_one_answer_and_only_the_start_is_read(path, make_api):
    model, api = lifebelt.load(path), make_api(path)
    notes = ["cancel now", "thanks " + " " * 10_000 + "cancel", "thanks", "", "未知 😀"]
    records = [{"notes": text, "x": 1} for text in notes]
    expected = [api.post("/predict", json=record).json()["probability"] for record in records]
    assert expected[0] > expected[1] == expected[2]
    assert model.predict_frame(pd.DataFrame(records)).probability.tolist() == expected
    inputs = [
        {"name": "notes", "datatype": "BYTES", "shape": [5], "data": notes},
        {"name": "x", "datatype": "FP64", "shape": [5], "data": [1] * 5},
    ]
    answer = api.post("/v2/models/y/infer", json={"inputs": inputs}).json()
    assert answer["outputs"][0]["data"] == expected
    assert api.post("/predict", json={"notes": ["a"], "x": 1}).status_code == 422
    assert api.get("/openapi.json").status_code == 200


@pytest.mark.parametrize(
    ("telling", "filler", "space"),
    [
        (("解约", "谢谢"), list("天地玄黄宇宙洪荒日月盈昃"), ""),
        (("ยกเลิก", "ขอบคุณ"), ["วันนี้", "ลูกค้า", "โทร", "บริการ"], ""),
        (("किला", "कुली"), ["आज", "ग्राहक", "सेवा"], " "),
    ],
    ids=["Chinese", "Thai", "Hindi, told apart by vowel signs"],
)
def test_any_script_works(telling, filler, space):
    model, _ = train_briefly(tickets(400, 0, telling, filler, space), types=TEXT)
    assert model.evaluate(tickets(600, 1, telling, filler, space))["auc"] > 0.78


@pytest.mark.quality
@pytest.mark.parametrize("option", [None, "group", "time"])
def test_words_that_only_name_a_customer_or_nothing_gain_nothing(option):
    random = np.random.default_rng(1)
    frame = tickets(1500, telling=("a", "a")).assign(key=np.arange(1500) // 5)
    if option:
        # Each customer has one outcome, and words of their own.
        frame["y"] = random.integers(2, size=300).repeat(5)
        frame["notes"] += " customer" + frame.key.astype(str)
    options = {option: "key"} if option else {"drop": "key"}
    model, _ = train_briefly(frame, types=TEXT, **options)
    assert model.describe()["metrics"]["auc"] < 0.6


@pytest.mark.slow
def test_it_drifts_when_the_words_change_and_not_otherwise():
    def with_stock_phrases(frame):
        return frame.assign(notes=frame.notes.mask(frame.index % 5 < 2, "word1 word2"))

    frame = with_stock_phrases(tickets(3000))
    model, _ = train_briefly(frame, types=TEXT)
    same = model.drift(with_stock_phrases(tickets(3000, 1)))
    assert (same["drifted"], same["shifted"]) == ([], [])
    assert model.drift(tickets(500, 2, ("annuler", "merci"), ["un", "deux"]))["drifted"] == [
        "notes"
    ]
    assert "own training file" in with_warnings(model.evaluate, frame)[1][0]


@pytest.mark.quality
def test_texts_of_a_few_common_words_seldom_shift_by_themselves():
    def shifts(seed):
        then, now = (tickets(n, seed + n, ("a", "b"), FILLER[:10]) for n in (600, 2000))
        return "notes" in train_briefly(then, types=TEXT)[0].drift(now)["shifted"]

    assert sum(map(shifts, range(10))) <= 1
