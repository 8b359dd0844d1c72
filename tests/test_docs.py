"""The docs' commands and requests, run as a reader would run them."""

import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import lifebelt
from lifebelt.service.settings import Settings
from tests.samples import (
    brief_model,
    churn_rows,
    fraud_frame,
    loan_frame,
    model_document,
    write_csv,
)
from tests.servers import LIFEBELT, POLLER, answers, eventually, free_port, needs, running

ROOT = Path(__file__).parent.parent
BIN = Path(LIFEBELT).parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]


def assert_shows(shown, real):
    """A shown answer may be rounded, and may leave out the keys and items marked by `...`."""
    if isinstance(shown, dict):
        assert shown.pop("...", False) or shown.keys() == real.keys()
        for key in shown.keys() - {"model"}:  # the id depends on the libraries' versions
            assert_shows(shown[key], real[key])
    elif isinstance(shown, list):
        cut = shown[-1:] == ["..."]
        for one, other in zip(shown[:-1] if cut else shown, real, strict=not cut):
            assert_shows(one, other)
    else:
        assert shown == pytest.approx(real, abs=1e-4)


@contextmanager
def in_background(command, **options):
    with subprocess.Popen(command, shell=True, process_group=0, **options) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGTERM)


def run_blocks(blocks, folder, port):
    """Runs each block in order. One that serves stays up for the rest. Returns what they print."""
    environment = {
        **os.environ,
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "LIFEBELT_PORT": str(port),
    }
    # Make is told that this environment is the one it would set up.
    make = f"make -f {ROOT}/Makefile BIN={BIN} --old-file=.venv/.app --old-file=.venv/.dev"
    printed = []
    for index, (language, text) in enumerate(blocks):
        text = text.replace("localhost:8000", f"127.0.0.1:{port}")
        if language == "json":
            text = text.replace("...]", '"..."]').replace("...}", '"...": true}')
            assert_shows(json.loads(text), json.loads(printed[-1]))
        elif re.match(r"(LIFEBELT_\S+ )*(make|lifebelt) serve", text):
            with in_background(
                text.replace("make", make, 1), cwd=folder, env=environment
            ) as process:
                eventually(
                    lambda: process.poll() is not None or answers(f"http://127.0.0.1:{port}/health")
                )
                return printed + run_blocks(blocks[index + 1 :], folder, port)
        elif language in ("sh", "python"):
            text = text.replace("make test", f"{make} test --dry-run")  # it is what runs now
            shell = sys.executable if language == "python" else "sh"
            printed.append(
                subprocess.check_output([shell, "-c", text], cwd=folder, env=environment, text=True)
            )
    return printed


def follow(page, folder, port):
    needs(shutil.which("curl"), "curl")
    blocks = re.findall(
        r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE
    )
    return run_blocks(blocks, folder, port)


@pytest.mark.slow
def test_the_readme(tmp_path):
    test_command, answer = follow("README.md", tmp_path, free_port())
    assert "pytest" in test_command
    assert json.loads((tmp_path / "model.json").read_bytes())["checksum"][:12] in answer


@pytest.mark.slow
def test_the_api_page(server, tmp_path):
    printed = follow("docs/reference/http.md", tmp_path, server.port)
    assert len(printed) == 3


@pytest.mark.slow
def test_the_python_page(server, churn_csv, tmp_path):
    shutil.copy(churn_csv, tmp_path)
    printed = follow("docs/reference/python.md", tmp_path, server.port)
    assert printed == ["yes 100\n", "['no' 'yes'] yes (600, 2)\n", "titanic ['survived', 'died']\n"]


@pytest.mark.slow
def test_the_passengers_guide(tmp_path):
    trained, answer, _ = follow("docs/passengers.md", tmp_path, free_port())
    assert "891 rows" in trained and (tmp_path / "card.html").exists()
    filled_in = {each["field"] for each in json.loads(answer)["warnings"]}
    assert filled_in == {"fare", "family", "title", "embarked"}


@pytest.mark.slow
def test_the_own_table_guide(churn_csv, tmp_path):
    shutil.copy(churn_csv, tmp_path)
    pd.DataFrame(churn_rows(50, 1)).drop(columns="churned").to_csv(
        tmp_path / "new.csv", index=False
    )
    trained, _, answer = follow("docs/own-table.md", tmp_path, free_port())
    assert "left out: identifier" in trained
    assert json.loads(answer)["prediction"] == "yes"
    assert len((tmp_path / "scored.csv").read_text("utf-8").splitlines()) == 51


@pytest.mark.slow
def test_the_fraud_guide(tmp_path):
    payments = fraud_frame(10_000)
    payments[(payments.fraud == 1) | (payments.index % 10 == 0)].to_csv(
        tmp_path / "sample.csv", index=False
    )
    fraud_frame(3000, seed=1).to_csv(tmp_path / "later.csv", index=False)
    trained, decisions, evaluation = follow("docs/fraud.md", tmp_path, free_port())
    assert decisions == "0.5 0\n0.01 1\n"
    assert all("for flagging nothing" in each.splitlines()[0] for each in (trained, evaluation))


@pytest.mark.slow
def test_the_credit_guide(tmp_path):
    applicants = loan_frame(200, seed=2).drop(columns="status")
    loan_frame(1500).to_csv(tmp_path / "loans.csv", index=False)
    loan_frame(600, seed=1).to_csv(tmp_path / "later.csv", index=False)
    applicants.to_csv(tmp_path / "applicants.csv", index=False)
    _, evaluation, *_ = follow("docs/credit.md", tmp_path, free_port())
    sentence = r"predicts 'repaid' for \S+ of '18-29' and \S+ of '50\+'\. .* is under four fifths"
    assert re.search(sentence, " ".join(evaluation.split()))

    model = lifebelt.load(tmp_path / "model.json")
    answers = zip(applicants.loan_id, model.predict(applicants, explain="reasons"), strict=True)
    expected = {
        loan: ["{code}: {text}".format(**each) for each in answer["reason_codes"]]
        for loan, answer in answers
        if answer["prediction"] == "defaulted"
    }
    letters = pd.read_csv(tmp_path / "letters.csv", index_col="loan_id")
    assert {loan: list(row.dropna()) for loan, row in letters.iterrows()} == expected
    assert letters.reason_1.notna().all() and letters.reason_4.notna().any()
    assert "01: Credit grade is too low" in set(letters.reason_1)


@pytest.mark.slow
def test_the_existing_model_guide(tmp_path):
    training, customers = (pd.DataFrame(churn_rows(600, seed)) for seed in (0, 1))
    training.to_csv(tmp_path / "churn.csv", index=False)
    scores = brief_model(training, "churned").predict_frame(customers).probability
    scored = customers.assign(score=scores)
    with closing(sqlite3.connect(tmp_path / "crm.db")) as database:
        for name, rows in {"training": training, "scored": scored, "customers": customers}.items():
            rows.to_csv(tmp_path / f"{name}.csv", index=False)
            rows.to_sql(name, database, index=False)
        printed = follow("docs/existing-model.md", tmp_path, free_port())
        checks, answers = (
            pd.read_sql(f"SELECT * FROM {n}", database) for n in ("checks", "answers")
        )
    lightgbms, _, answer, xgboosts, _, drift, evaluation, _ = printed
    assert json.loads(answer)["probability"] == pytest.approx(float(lightgbms), abs=1e-9)
    ours = pd.read_csv(tmp_path / "xgboost.csv").probability[0]
    assert ours == pytest.approx(float(xgboosts), abs=1e-6)
    assert "no feature has drifted" in drift.lower() and "basic" in evaluation
    assert list(checks.drift) == ["ok"]
    assert checks.auc[0] == pytest.approx(roc_auc_score(scored.churned == "yes", scored.score))
    expected = lifebelt.load(tmp_path / "model.json").predict_frame(customers).probability
    assert list(answers.customer) == list(customers.customer)
    assert list(answers.probability) == list(expected)


@pytest.mark.slow
def test_the_production_guide(tmp_path):
    outcomes = []
    months = {"history": "2024-11", "january": "2025-01", "february": "2025-02", "march": "2025-03"}
    for number, (name, month) in enumerate(months.items()):
        rows = churn_rows(900, number)
        for place, row in enumerate(rows):
            row["as_of"] = f"{month}-{1 + place % 27:02}"
            row["months"] //= 12 if month >= "2025-02" else 1
            if name != "history":
                known = {"churned": row.pop("churned"), "known_on": f"{month}-28"}
                outcomes.append({"customer": row["customer"], **known})
        write_csv(tmp_path / f"{name}.csv", rows)
    write_csv(tmp_path / "outcomes.csv", outcomes)
    *_, live, drift, evaluation, _, rollout = follow("docs/production.md", tmp_path, free_port())
    assert "months" in json.loads(live)["drifted"]
    assert "2025-02-01. In 900 rows, these have drifted: months" in drift
    assert drift.endswith("Raise an alarm\n")
    assert "1,800 records have an outcome" in evaluation
    january, february = re.findall(r"^2025-0[12]-01 .* (\S+) *$", evaluation, re.MULTILINE)
    assert float(january) < float(february)  # their log-loss
    new = json.loads((tmp_path / "model.json").read_bytes())["checksum"][:12]
    assert re.search(rf"Model {new} \(\S+\) is better", rollout)
    assert new in rollout.splitlines()[-1]


@pytest.mark.filterwarnings("ignore::lifebelt.LifebeltWarning")
def test_the_retraining_script_ships_a_better_model_and_not_a_worse_one(tmp_path):
    [script] = re.findall(
        r"(?s)<<'END'\n(.*?)END", (ROOT / "docs/production.md").read_text("utf-8")
    )
    random = np.random.default_rng(0)

    def month(name, cause):
        rows = pd.DataFrame(random.integers(0, 2, (1000, 2)), columns=["web", "abroad"])
        return rows.assign(
            id=[f"{name}/{row}" for row in rows.index],
            as_of=[f"{name}-{1 + row % 19:02}" for row in rows.index],
            known_on=f"{name}-20",
            amount=random.choice([50, 100], len(rows)),
            fraud=(random.random(len(rows)) < 0.03 + 0.6 * rows[cause]).astype(int),
        )

    def retrain(outcomes):
        outcomes[["id", "known_on", "fraud"]].to_csv(tmp_path / "outcomes.csv", index=False)
        command = ["sh", "-c", script, "retrain.sh", "2025-02-01", "2025-03-01", "2025-04-01"]
        path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
        return subprocess.run(command, cwd=tmp_path, env={**os.environ, "PATH": path}).returncode

    history = pd.concat([month(name, "web") for name in ("2024-11", "2024-12")])
    costs = {"cost": "amount", "false_alarm_cost": 20}
    trees = {"num_iterations": 20, "learning_rate": 0.5}
    old = brief_model(history.drop(columns="known_on"), "fraud", trees, **costs)
    old.save(served := tmp_path / "model.json")
    later = pd.concat([month(name, "abroad") for name in ("2025-02", "2025-03")])
    with running(served, LIFEBELT_PREDICTION_LOG=str(tmp_path / "log")) as server:
        records = later.drop(columns=["known_on", "fraud"]).to_dict("records")
        POLLER.post(f"{server.url}/predict?explain=none", json=records).raise_for_status()
        eventually(
            lambda: sum(p.read_text().count("\n") for p in tmp_path.glob("log/*.jsonl")) == 2000
        )

        def live():
            return POLLER.get(f"{server.url}/model").json()

        assert retrain(later) == 0
        better = eventually(lambda: (model := live())["id"] != old.id and model)
        assert better["cost"]["false_alarm"] == 20

        mislabelled = later.assign(fraud=later.fraud.mask(later.as_of < "2025-03", 1 - later.fraud))
        assert retrain(mislabelled) == 3
        assert live()["id"] == better["id"] == model_document(served)["checksum"][:12]


def test_every_setting_is_documented():
    page = (ROOT / "docs/reference/service.md").read_text("utf-8")
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
