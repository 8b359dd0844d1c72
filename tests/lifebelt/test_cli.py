import json
import os
import signal
import subprocess
import sys

import httpx
import pytest
from sklearn import metrics as sk

from tests.commands import run
from tests.internals import small_grid, tuning_among
from tests.samples import MAN, PASSENGERS, churn_rows, read_csv, write_csv
from tests.servers import LIFEBELT, run_process, running


def test_training_and_serving_work_beside_a_users_own_model_py(tmp_path, model_path):
    for name in ("model.py", "service/__init__.py", "training.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("raise SystemExit('not ours')")
    path = os.pathsep.join([".", *filter(None, [os.environ.get("PYTHONPATH")])])
    trained = run_process("train", cwd=tmp_path, PYTHONPATH=path, OMP_NUM_THREADS="2")
    assert all(word in trained.stdout for word in ("Log-loss", "AUC", "Weighted F1"))
    assert (tmp_path / "model.json").read_bytes() == model_path.read_bytes()
    with running("model.json", "--workers", "2", cwd=tmp_path, PYTHONPATH=path) as server:
        assert httpx.post(f"{server.url}/predict", json=MAN).json()["prediction"] == "died"


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("from lifebelt import Client", {"lifebelt.training", "numpy", "pydantic"}),
        (
            "import lifebelt.cli.main, lifebelt.service.app",
            {"lightgbm", "pandas", "sklearn", "httpx", "pyarrow", "lifebelt.training.trainer"},
        ),
    ],
)
def test_only_what_is_needed_is_imported(code, unwanted, tmp_path):
    script = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert not unwanted & set(loaded.split())


def assert_refused(command, folder, arguments, status, said):
    (folder / "t.csv").write_text("x,y\n1,2\n")
    (folder / "newer.json").write_text('{"format": 99}')
    result = command(*arguments.split(), cwd=folder)
    assert (result.returncode, result.stdout) == (status, "")
    assert said in result.stderr and "Traceback" not in result.stderr
    assert len(list(folder.iterdir())) == 2


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ("train --beta 0", 2, "from 0.01 to 100"),
        ("train --beta nan", 2, "from 0.01 to 100"),
        ("train --name a/b", 2, "goes in URLs"),
        ("train --parameter num_leaves", 2, "--parameter takes NAME=VALUE"),
        ("train --parameter eta=1 --parameter eta=1", 2, "once a name"),
        ("train --parameter objective=binary", 2, "--parameter cannot set objective"),
        ("train --target y", 2, "needs DATA"),
        ("train t.csv --drop x", 2, "add --target"),
        ("train t.csv --out t.csv", 2, "same file"),
        ("train --out nowhere/m.json", 1, "Cannot write nowhere/m.json"),
        ("train missing.csv", 1, "Cannot read missing.csv"),
        ("train t.csv", 1, "--target"),
        ("predict t.csv --model m --url u", 2, "not both"),
        ("predict t.csv --explain none --explain trees", 2, "contradicts"),
        ("predict t.csv --decimal x", 2, "decimal mark"),
        ("predict t.csv --url nonsense", 1, "Check --url"),
        ("evaluate t.csv", 1, "lifebelt train"),
        ("serve --model a --model b", 2, "give --model FOLDER"),
    ],
)
def test_a_mistake_gets_one_plain_message(tmp_path, arguments, status, said):
    assert_refused(run, tmp_path, arguments, status, said)


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ("serve", 1, "Run `lifebelt train`"),
        ("serve --workers 2", 1, "Run `lifebelt train`"),
        ("serve --model t.csv --workers 2", 1, "is damaged"),
        ("serve --model newer.json", 1, "Upgrade Lifebelt"),
    ],
)
def test_a_server_that_cannot_start_says_why(tmp_path, arguments, status, said):
    assert_refused(run_process, tmp_path, arguments, status, said)


def test_a_port_in_use_is_explained(server, model_path):
    result = run_process("serve", LIFEBELT_MODEL=str(model_path), LIFEBELT_PORT=str(server.port))
    assert (result.returncode, "Choose another --host or --port" in result.stderr) == (1, True)


def test_ctrl_c_while_tuning_leaves_the_model_file_alone(tmp_path):
    (tmp_path / "model.json").write_text("old")
    with subprocess.Popen(
        [LIFEBELT, "train", "--tune", "--parameter", "num_iterations=10"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        env={**os.environ, "OMP_NUM_THREADS": "2"},  # so that the search has workers
        process_group=0,
        # A test run in the background would pass on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert "Tuning: 10%" in process.stderr.readline()
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("model.json", "old")]


def test_evaluate_agrees_with_scikit_learn_on_the_services_answers(churn_path, churn_api, tmp_path):
    rows = churn_rows(300, seed=1)
    result = run("evaluate", write_csv(tmp_path / "t.csv", rows), "--model", churn_path, "--json")
    figures, answers = json.loads(result.stdout), churn_api.post("/predict", json=rows).json()
    labels = [row["churned"] for row in rows]
    predicted, probability = (
        [answer[key] for answer in answers] for key in ("prediction", "probability")
    )
    assert (
        list(figures["confusion"].values())
        == sk.confusion_matrix(labels, predicted).ravel().tolist()
    )
    assert figures["log_loss"] == pytest.approx(sk.log_loss(labels, probability))
    for key in ("weighted_f1", "auc", "log_loss", "brier"):
        assert figures["intervals"][key][0] < figures[key] < figures["intervals"][key][1]
    assert (figures["rows"], "training file" in result.stderr) == (300, False)


def test_evaluate_warns_of_the_training_file_however_it_was_saved(model_path):
    result = run("evaluate", "-", "--model", model_path, stdin=PASSENGERS.read_text().upper())
    assert "own training file" in result.stderr
    assert all(word in result.stdout for word in ("Really survived", "Recall", "Brier", "0.384"))


@pytest.mark.slow
def test_compare_takes_a_users_table(tmp_path):
    table = write_csv(tmp_path / "t.csv", churn_rows(40))
    with tuning_among(small_grid):
        result = run("compare", table, "--target", "churned")
    assert all(text in result.stdout for text in ("Logistic regression", "beta 2.5", "tested on 8"))


@pytest.mark.parametrize("out", ["out.csv", "out.jsonl"])
def test_predict_gives_the_same_file_locally_and_through_a_service(
    model_path, kaggle_rows, api, tmp_path, out
):
    rows = [*kaggle_rows[:120], {**kaggle_rows[0], "Age": "-5"}, kaggle_rows[61]]
    explain = ["--explain=trees", "--explain=features", "--explain=paths"]
    command, key = (
        ["predict", write_csv(tmp_path / "t.csv", rows), *explain],
        {"LIFEBELT_API_KEY": "k"},
    )
    with running(model_path, **key) as server:
        remote = run(*command, "--url", server.url, "--out", tmp_path / f"remote-{out}", **key)
    local = run(*command, "--model", model_path, "--out", tmp_path / out)
    assert (local.returncode, remote.returncode, local.stderr) == (1, 1, remote.stderr)
    assert (tmp_path / out).read_bytes() == (tmp_path / f"remote-{out}").read_bytes()

    answer = api.post("/predict?explain=trees&explain=features&explain=paths", json=rows[-1]).json()
    if out.endswith("csv"):
        *_, failed, last = read_csv(tmp_path / out)
        assert float(last["tree_3"]) == answer["tree_contributions"][3]
        assert float(last["contribution_age"]) == answer["feature_contributions"]["age"]
        assert json.loads(last["paths"]) == answer["paths"]
    else:
        *_, failed, last = map(json.loads, (tmp_path / out).read_text().splitlines())
        assert all(
            last[k] == answer[k] for k in ("tree_contributions", "feature_contributions", "paths")
        )
    assert list(last)[:14] == [*rows[0], "probability", "prediction"]
    assert float(last["probability"]) == answer["probability"]
    assert failed["error"] == "line 122, column 'Age': must be from 0 to 120; got -5"


def test_predict_keeps_text_as_text_and_taken_names_as_they_are(model_path, tmp_path):
    notes = ["=1+1", "+cmd", "@SUM(A1)", " -2+3", "\t=1", "-5.5", "007"]
    rows = [{**MAN, "Probability": note, "=x": "a\rb"} for note in notes]
    run(
        "predict",
        write_csv(tmp_path / "t.csv", rows),
        "--model",
        model_path,
        "--out",
        tmp_path / "o",
    )
    written = read_csv(tmp_path / "o")
    assert list(written[0])[7:] == [
        "Probability",
        "'=x",
        "lifebelt_probability",
        "prediction",
        "error",
    ]
    assert [row["Probability"] for row in written] == [
        "'=1+1",
        "'+cmd",
        "'@SUM(A1)",
        "'-2+3",
        "'\t=1",
        "-5.5",
        "007",
    ]
    assert written[0]["'=x"] == "a\rb"


@pytest.mark.parametrize(
    ("arguments", "closed", "message"),
    [
        (["predict", "-"], "<&-", "Error: Standard input is closed"),
        (["predict", PASSENGERS], ">&-", "Error: Standard output is closed"),
        (["drift", PASSENGERS, "--json"], ">&-", "Error: Standard output is closed"),
        (["predict", PASSENGERS, "--out=o.csv"], "<&- >&-", "Scored 891 rows"),
    ],
)
def test_a_closed_stream_gets_a_plain_message(arguments, closed, message, model_path, tmp_path):
    command = ["sh", "-c", f'"$@" {closed}', "sh", LIFEBELT, *arguments, "--model", model_path]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert result.stderr.splitlines()[-1].startswith(message)
    assert result.returncode == message.startswith("Error")
