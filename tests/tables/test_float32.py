"""A float32 means the same at every door, and what it meant in training."""

import json

import lightgbm
import numpy as np
import pandas as pd
import pytest

import lifebelt
from tests.commands import score_file
from tests.samples import model_document, read_csv, sealed, train_briefly, with_warnings


def tenths(dtype):
    steps = np.arange(600) % 10
    frame = pd.DataFrame({"rate": (steps + 1) / 10, "y": (steps % 3 == 0).astype(int)})
    return frame.astype({"rate": dtype})


@pytest.fixture
def doors(make_api, tmp_path):
    def probabilities(model, frame):
        """By door."""
        frame.to_parquet(tmp_path / "in.parquet")
        score_file(model, tmp_path / "in.parquet", tmp_path / "out.csv").check()
        model.save(tmp_path / "served.json")
        client = lifebelt.Client()
        client._http = make_api(model=tmp_path / "served.json")
        records = [{"rate": value} for value in frame.rate.to_numpy()]
        answers = {
            "Parquet": read_csv(tmp_path / "out.csv"),
            "predict_frame": model.predict_frame(frame).to_dict("records"),
        }
        for door in (model, client):
            answers[f"{door} frame"] = door.predict(frame)
            answers[f"{door} records"] = list(map(door.predict, records))
            answers[f"{door} series"] = [door.predict(frame.iloc[n]) for n in range(len(frame))]
        return {door: [float(a["probability"]) for a in each] for door, each in answers.items()}

    return probabilities


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float32[pyarrow]", "Sparse[float32]"])
def test_a_trained_model_reads_the_shortest_decimal(dtype):
    model = train_briefly(tenths(float))[0]
    assert train_briefly(tenths(dtype))[0].id == model.id
    assert model.drift(tenths(dtype)) == model.drift(tenths(float))
    assert model.predict(tenths(dtype)[:10], explain="paths") == model.predict(
        tenths(float)[:10], explain="paths"
    )


@pytest.mark.parametrize("is_imported", [True, False])
def test_every_door_agrees_at_the_splits(doors, is_imported):
    # Trained on odd twentieths, so that each tenth lies on a split.
    rows = tenths(float).assign(rate=lambda frame: frame.rate - 0.05)
    asked = tenths("float32")[["rate"]][:9]
    if is_imported:
        rows = rows.astype({"rate": "float32"})
        estimator = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1).fit(rows[["rate"]], rows.y)
        model = lifebelt.from_lightgbm(estimator, rows[["rate"]])
        right, wrong = (
            estimator.predict_proba(each)[:, 1] for each in (asked, tenths(float)[["rate"]][:9])
        )
    else:
        model = train_briefly(rows)[0]
        right, wrong = (
            model.predict_frame(each).probability
            for each in (tenths(float)[:9], asked.astype(float))
        )
    assert list(right) != pytest.approx(list(wrong))
    for door, probabilities in doors(model, asked).items():
        assert probabilities == pytest.approx(list(right), abs=1e-12), door


@pytest.mark.slow
@pytest.mark.parametrize("saw_exact_values", [True, False])
def test_an_older_model_reads_what_it_was_trained_on(tmp_path, saw_exact_values):
    """Earlier releases read a DataFrame's float32 exactly, and Parquet's as decimals."""
    rows = tenths("float32").astype({"rate": float}) if saw_exact_values else tenths(float)
    train_briefly(rows)[0].save(path := tmp_path / "model.json")
    path.write_text(json.dumps(sealed({**model_document(path), "format": 2})))
    model = lifebelt.load(path)
    assert model.drift(tenths("float32")) == model.drift(rows)
    assert with_warnings(model.evaluate, tenths("float32")) == with_warnings(model.evaluate, rows)
