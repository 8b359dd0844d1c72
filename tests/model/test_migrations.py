"""What earlier releases stored still opens whole. test_file.py has the models' answers.

Each log was written by the server of its format's release. Format 1 had no log. The drift results
beside the logs are those of release 0.3.0, and for format 4 of 0.4.0.
"""

import json
from pathlib import Path

import pytest

import lifebelt
from lifebelt.model.file import FORMAT
from tests.commands import score_file
from tests.samples import model_document, read_csv

FORMATS, LOGS = Path(__file__).parent / "formats", Path(__file__).parent / "logs"

each_log = pytest.mark.parametrize("name", ["2-table", "3-table", "4-table"])


def logged_lines(name):
    [part] = (LOGS / name).glob("*.jsonl")
    return [json.loads(line) for line in part.read_bytes().splitlines()]


@each_log
def test_a_released_log_opens_whole_and_is_scored_as_it_was_served(name, tmp_path):
    model = lifebelt.load(FORMATS / f"{name}.json")
    score_file(model, LOGS / name, tmp_path / "out.csv").check()
    for row, line in zip(read_csv(tmp_path / "out.csv"), logged_lines(name), strict=True):
        assert row["logged_model"] == model.id
        for key in ("time", "request_id", "prediction"):
            assert row[f"logged_{key}"] == line[key]
        for key in ("probability", "threshold"):
            assert float(row[f"logged_{key}"]) == line[key]
        assert row["logged_what_if"] == json.dumps(line["what_if"])
        assert all(row[field] for field, value in line["record"].items() if value not in (None, ""))
        assert float(row["probability"]) == pytest.approx(line["probability"], abs=1e-12)


@each_log
def test_a_released_model_and_log_give_the_drift_that_they_gave(name, tmp_path):
    [part] = (LOGS / name).glob("*.jsonl")
    (tmp_path / part.name).write_bytes(part.read_bytes() * 30)  # enough rows to judge
    result = lifebelt.load(FORMATS / f"{name}.json").drift(tmp_path)
    released = (LOGS / f"{name}.drift.json").read_text("utf-8")
    # That release wrote true and false for a column of yes and no.
    kept = json.loads(released.replace("; true in", "; yes in").replace("; false in", "; no in"))
    for key in ("rows", "drifted", "shifted", "drifted_pairs", "notes"):
        assert result[key] == kept[key]
    for key in ("probability", "flag_rate", "training_flag_rate", "estimated"):
        assert result[key] == pytest.approx(kept[key])
    for feature, figures in kept["features"].items():
        assert result["features"][feature] == pytest.approx(figures)


def test_a_new_file_holds_nothing_that_only_a_migration_sets(model_path):
    document = model_document(model_path)
    assert document["format"] == FORMAT
    assert "exact_float32" not in document and "caveat" not in document["distributions"]
