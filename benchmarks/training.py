"""Training on a million rows beside a user's own script and CatBoost, and on Dask."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from distributed import LocalCluster
from sklearn.metrics import log_loss

import lifebelt
from benchmarks.commands import cost_of, wide_table
from benchmarks.harness import LIFEBELT, PEERS, environment, print_table

ROWS, TEST_ROWS = 1_000_000, 100_000
COSTS = ("Seconds", "CPU seconds", "Largest process, MB")


def loss_of(folder, test):
    probability = lifebelt.load(folder / "model.json").predict_frame(test)["probability"]
    return f"{log_loss(test['outcome'], probability):.4f}"


def one_machine(folder):
    frame = wide_table(ROWS + TEST_ROWS)
    test = frame[ROWS:]
    frame[:ROWS].to_csv(folder / "train.csv", index=False)
    test.to_csv(folder / "test.csv", index=False)
    cost = cost_of([LIFEBELT, "train", "train.csv", "--target", "outcome"], folder)
    yield "Lifebelt", *(f"{each:,.0f}" for each in cost), loss_of(folder, test)
    pythons = {"lightgbm": sys.executable, "catboost": environment("catboost") / "python"}
    for name, python in pythons.items():
        script = [python, PEERS / "training_scripts.py"]
        cost = cost_of([*script, "fit", name], folder)
        printed = subprocess.check_output([*script, "score", name], cwd=folder)
        loss = log_loss(test["outcome"], list(map(float, printed.split())))
        yield name, *(f"{each:,.0f}" for each in cost), f"{loss:.4f}"


def narrow_table(rows, seed):
    """Three numbers, a category and the outcome."""
    random = np.random.default_rng(seed)
    numbers, town = random.normal(size=(rows, 3)), random.integers(20, size=rows)
    log_odds = numbers[:, 0] + (numbers[:, 1] > 0) + town % 3 - 2
    frame = pd.DataFrame(numbers, columns=list("abc"))
    frame["town"] = pd.Categorical.from_codes(town, [f"t{i}" for i in range(20)])
    return frame.assign(outcome=(random.logistic(size=rows) < log_odds).astype(int))


def on_dask(folder):
    """The costs are those of the calling process alone."""
    (folder / "parts").mkdir()
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, scheduler_kwargs={"dashboard": False}, **options) as cluster:
        command = [LIFEBELT, "train", "parts", "--target", "outcome"]
        command += ["--parameter", "num_iterations=20", "--parameter", "learning_rate=0.3"]
        for parts in (2, 20):
            for part in range(parts):
                narrow_table(250_000, part).to_parquet(folder / f"parts/{part}.parquet")
            cost = cost_of([*command, "--scheduler", cluster.scheduler_address], folder)
            loss = loss_of(folder, narrow_table(TEST_ROWS, 1000))
            yield f"{parts * 250_000:,}", *(f"{each:,.0f}" for each in cost), loss


def main():
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        print_table("A million rows", ("Trainer", *COSTS, "Test log-loss"), one_machine(folder))
        print_table("On two Dask workers", ("Rows", *COSTS, "Test log-loss"), on_dask(folder))


if __name__ == "__main__":
    main()
