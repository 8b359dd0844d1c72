"""What `lifebelt predict` writes, and what it must never destroy."""

import signal
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest

from tests.commands import CommandError, run, score_file
from tests.samples import MAN, churn_rows, read_csv, write_csv
from tests.servers import LIFEBELT, eventually

READERS = {
    "csv": pd.read_csv,
    "tsv": lambda path: pd.read_csv(path, sep="\t"),
    "json": pd.read_json,
    "jsonl": lambda path: pd.read_json(path, lines=True),
    "parquet": pd.read_parquet,
    "xlsx": pd.read_excel,
}


@pytest.mark.parametrize("ending", [*READERS, "csv.gz", "TSV.gz", "json.gz", "jsonl.gz"])
def test_the_ending_decides_the_format(ending, model, api, tmp_path, monkeypatch):
    monkeypatch.setattr("lifebelt.tables.table.CHUNK_CELLS", 1)
    rows = [{**MAN, "age": row / 2 - 0.5, "note": 'a,\t"b"'} for row in range(230)]
    with pytest.raises(CommandError, match=f"1 of 230 rows were not scored by model {model.id}"):
        score_file(model, write_csv(tmp_path / "in.csv", rows), tmp_path / f"out.{ending}").check()
    written = READERS[ending.lower().removesuffix(".gz")](tmp_path / f"out.{ending}")
    answers = api.post("/predict", json=[{**MAN, "age": row["age"]} for row in rows[1:]]).json()
    assert list(written) == [*rows[0], "probability", "prediction", "error"]
    assert written["probability"][1:].tolist() == pytest.approx([a["probability"] for a in answers])
    assert (written["error"].count(), set(written["note"])) == (1, {'a,\t"b"'})


def test_any_number_of_cores_gives_the_same_rows_and_messages(model, tmp_path, monkeypatch):
    monkeypatch.setattr("lifebelt.tables.table.CHUNK_CELLS", 1)
    ages = [*range(70), "", 99, -1]
    rows = [{**MAN, "age": ages[row % 73], "fare": row} for row in range(950)]
    table = write_csv(tmp_path / "in.csv", rows)
    runs = []
    for cores in (1, 4):
        monkeypatch.setattr("lifebelt.cores.usable_cores", lambda cores=cores: cores)
        result = score_file(model, table, tmp_path / "out.csv", "--explain", "features")
        runs.append((result.stderr, read_csv(tmp_path / "out.csv")))
    assert runs[0] == runs[1]
    assert "13 of 950 rows were not scored" in result.stderr
    assert "Warning: 'fare' was unlike anything in training in 431 of 950 rows." in result.stderr


def test_a_workbook_keeps_text_as_text(model, tmp_path):
    notes = ["=1+1", "007", "12345678901234567890", "7.50", "a\x01b", "#N/A"]
    table = write_csv(tmp_path / "in.csv", [{**MAN, "note": note} for note in notes])
    score_file(model, table, tmp_path / "out.xlsx").check()
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["H"][1:]
    assert [cell.value for cell in cells] == [*notes[:4], "a\\x01b", "#N/A"]
    assert "".join(cell.data_type for cell in cells) == "ssssss"


def test_parquet_keeps_its_types(churn, tmp_path):
    frame = pd.DataFrame(churn_rows(9)).astype({"joined": "datetime64[us]"})
    frame.to_parquet(tmp_path / "in.parquet")
    score_file(churn, tmp_path / "in.parquet", tmp_path / "out.parquet").check()
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet")[list(frame)], frame)


@pytest.mark.usefixtures("any_table")
def test_a_submission_is_the_id_and_the_outcome(model_path, churn_path, kaggle_rows, tmp_path):
    passengers = write_csv(tmp_path / "p.csv", kaggle_rows[:2])
    printed = run("predict", passengers, "--model", model_path, "--submission").stdout
    assert printed == "PassengerId,Survived\n1,0\n2,1\n"
    customers = write_csv(tmp_path / "c.csv", churn_rows(1))
    printed = run("predict", customers, "--model", churn_path, "--submission").stdout
    assert printed in ("customer,churned\nC-00000,no\n", "customer,churned\nC-00000,yes\n")
    nameless = run("predict", "-", "--model", churn_path, "--submission", stdin="months\n3\n")
    assert "no column 'customer'" in nameless.stderr


def test_a_passenger_file_may_lack_a_column_but_not_misspell_one(
    model, model_path, kaggle_rows, tmp_path
):
    table = write_csv(tmp_path / "p.csv", kaggle_rows[:2])
    assert model.id in run("predict", table, "--model", model_path).check().stderr
    write_csv(table, [{k: v for k, v in kaggle_rows[0].items() if k not in ("Name", "Fare")}])
    result = run("predict", table, "--model", model_path)
    assert "No row gives these features: fare, title" in result.check().stderr
    write_csv(table, [{k.replace("Fare", "Fares"): v for k, v in kaggle_rows[0].items()}])
    result = run("predict", table, "--model", model_path)
    assert (result.returncode, result.stdout, "Fares" in result.stderr) == (1, "", True)


@pytest.mark.parametrize(
    ("rest", "status", "lines"),
    [
        ("in.csv --out /dev/stdout >> all.csv", 0, 4),
        ("in.csv --out /dev/fd/5 5>> all.csv", 0, 4),
        ("- --out all.csv < all.csv", 2, 2),
        ("all.csv >> all.csv", 2, 2),
    ],
)
def test_no_redirection_loses_data(model_path, tmp_path, rest, status, lines):
    before = write_csv(tmp_path / "all.csv", [MAN]).read_text()
    write_csv(tmp_path / "in.csv", [MAN])
    result = subprocess.run(
        f"{LIFEBELT} predict --model {model_path} {rest}", shell=True, cwd=tmp_path
    )
    after = (tmp_path / "all.csv").read_text()
    assert (result.returncode, after.startswith(before), after.count("\n")) == (status, True, lines)


def test_scoring_a_csv_file_does_not_load_pandas(churn_path, churn_csv, tmp_path):
    arguments = ["predict", churn_csv, "--model", churn_path, "--out", tmp_path / "out.parquet"]
    command = [sys.executable, "-X", "importtime", LIFEBELT, *arguments]
    imports = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    assert ("pyarrow.compute" in imports, "pandas.core" in imports) == (True, False)


def test_a_hangup_leaves_no_file(model_path, tmp_path):
    with subprocess.Popen(
        [LIFEBELT, "predict", "-", "--model", model_path, "--out", "out.csv"],
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        eventually(lambda: list(tmp_path.iterdir()))
        process.send_signal(signal.SIGHUP)
        assert (process.wait(60), list(tmp_path.iterdir())) == (129, [])


@pytest.mark.usefixtures("any_table")
def test_rows_may_leave_off_their_last_cells_but_a_cut_off_line_may_not(churn, tmp_path):
    (tmp_path / "in.csv").write_text("plan,months,calls\nplus,3,\nplus,3\nplus,3\nplus,3")
    told = score_file(churn, tmp_path / "in.csv", tmp_path / "out.csv")
    with pytest.raises(CommandError, match=r"1 of 4 rows.*line 5: has 2 cells"):
        told.check()
    assert len({row["probability"] for row in read_csv(tmp_path / "out.csv")[:3]}) == 1
    assert any(
        "2 rows with fewer cells than its header, the first in line 3" in w for w in told.warnings
    )
