"""A prediction log's folder is read once, and nothing is written on anything that is read."""

import gzip
import shutil
import subprocess

import pandas as pd
import pytest

import lifebelt
from tests.commands import run
from tests.samples import MAN, write_csv
from tests.servers import LIFEBELT

LINE = (
    '{"time":"2025-01-01T00:00:%02d.000Z","request_id":"r","model":"m","id":null,'
    '"record":{"pclass":3,"sex":"male","name":"Léon, Mr. A"},'
    '"probability":0.1,"threshold":0.4,"prediction":"died","what_if":false}\n'
)


def lines(*seconds):
    return "".join(LINE % each for each in seconds).encode()


@pytest.fixture
def folder(tmp_path, model_path):
    (tmp_path / "log").mkdir()
    (tmp_path / "log/a.jsonl").write_bytes(lines(1, 2, 3))
    (tmp_path / "far.jsonl").write_bytes(lines(4))
    (tmp_path / "log/b.jsonl").symlink_to(tmp_path / "far.jsonl")
    (tmp_path / "alias").symlink_to(tmp_path / "log")
    write_csv(tmp_path / "labels.csv", [{**MAN, "id": 1, "Survived": 1}])
    for name in ("model.json", "other.json"):
        shutil.copy(model_path, tmp_path / name)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("packed", "rows"),
    [(lines(1, 2, 3), 4), (lines(1), 4), (lines(8, 9), 6)],
    ids=["kept", "grown since", "name reused"],
)
def test_a_part_that_is_also_gzipped_counts_once(model, folder, packed, rows):
    (folder / "log/a.jsonl.gz").write_bytes(gzip.compress(packed))
    assert model.drift(folder / "log")["rows"] == rows


def test_a_part_is_read_alone_under_any_name(folder):
    expected = run("predict", "log/a.jsonl", cwd=folder).check().stdout
    assert "logged_time" in expected and expected.count("Léon") == 3
    for name in ("a.jsonl.gz", "a.1"):
        (folder / name).write_bytes(gzip.compress(lines(1, 2, 3)))
        assert run("predict", name, "--encoding", "cp1251", cwd=folder).stdout == expected
    assert run("predict", "-", stdin=lines(1, 2, 3).decode(), cwd=folder).stdout == expected


@pytest.mark.parametrize(
    "command",
    [
        "predict log --out log/a.jsonl",
        "predict log --out log/new.csv",
        "predict log --out alias/new.csv",
        "predict alias --out log/../log/new.csv",
        "predict log --out far.jsonl",
        "predict log --out model.json",
        "drift log --report log/drift.html",
        "drift log --report model.json",
        "evaluate log --labels labels.csv --report labels.csv",
        "evaluate labels.csv --against other.json --report other.json",
        "train log --out log/model.json",
        "train log --out new.json --report log/card.html",
        "import other.json log --out log/a.jsonl",
    ],
)
def test_no_output_lands_on_or_inside_an_input(folder, command):
    before = contents(folder)
    result = run(*command.split(), cwd=folder)
    assert (result.returncode, contents(folder)) == (2, before)
    assert "Write somewhere else" in result.stderr


def test_nor_does_a_report_from_python(folder):
    model = lifebelt.load(folder / "model.json")
    for report in ("model.json", "log/drift.html"):
        with pytest.raises(lifebelt.LifebeltError, match="Write somewhere else"):
            model.drift(folder / "log", report=folder / report)


def test_nor_does_standard_output(folder):
    before = contents(folder)
    with (folder / "log/a.jsonl").open("ab") as part:
        result = subprocess.run(
            [LIFEBELT, "drift", "log", "--json"], cwd=folder, stdout=part, stderr=subprocess.PIPE
        )
    assert (result.returncode, contents(folder)) == (2, before)
    assert b"standard output is inside DATA" in result.stderr


def test_parquet_beside_a_log_is_no_part_of_it(folder, model):
    pd.DataFrame([MAN]).to_parquet(folder / "log/outcomes.parquet")
    assert model.drift(folder / "log")["rows"] == 4
