"""SHAP values for 1,000 rows, against LightGBM and two packages, on one thread."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import ONE_THREAD, PEERS, adult, environment, passengers, print_table
from lifebelt.model.explanations.shap_tables import build_tables
from lifebelt.model.reporter import Reporter
from lifebelt.model.trees.booster import Booster
from lifebelt.model.trees.parse import read_trees
from lifebelt.tables.reading import DataSource
from lifebelt.training.fitting.boosting import fit
from lifebelt.training.fitting.parameters import default_parameters
from lifebelt.training.loading import load_training
from lifebelt.training.options import TrainingOptions

ROWS, ROUNDS = 1000, 5


def adult_rows():
    source = DataSource(adult("explainers"))
    return load_training(source, TrainingOptions(target="income"), Reporter()).data


def measure(data, rounds, folder):
    """The seconds to build the tables, and by contender the median seconds for the rows."""
    schema = data.schema
    text = fit(data, default_parameters(data), rounds, beta=1.5, seed=0).text
    matrix = data.matrix[np.random.default_rng(0).integers(len(data), size=ROWS)]
    (folder / "model.bst").write_text(text)
    np.save(folder / "columns.npy", schema.columns(matrix))
    started = time.process_time()
    tables = build_tables(read_trees(text, len(schema.owners())), schema)
    building = time.process_time() - started
    np.testing.assert_allclose(
        tables.values(matrix), Booster(text, schema).shap(matrix)[0], atol=1e-9
    )

    results = []
    command = [environment("explainers") / "python", PEERS / "explainers.py"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | ONE_THREAD, text=True, **pipes
    ) as peers:
        for _ in range(ROUNDS):
            print(file=peers.stdin, flush=True)
            line = next(line for line in peers.stdout if line.startswith("times "))
            started = time.process_time()
            tables.values(matrix)
            ours = time.process_time() - started
            results.append({"Lifebelt": ours, **json.loads(line.removeprefix("times "))})
    return building, {name: np.median([each[name] for each in results]) for name in results[0]}


def main():
    for title, data, rounds in (
        ("the passengers", passengers(), 102),
        ("UCI Adult", adult_rows(), 270),
    ):
        with tempfile.TemporaryDirectory() as folder:
            building, times = measure(data, rounds, Path(folder))
        print_table(
            f"SHAP values for {ROWS:,} rows of {title}. Building the tables took {building:.2f} s",
            ("Library", "CPU time, ms", "Against LightGBM"),
            [(n, f"{t * 1e3:,.1f}", f"{times['LightGBM'] / t:.1f}x") for n, t in times.items()],
        )


if __name__ == "__main__":
    main()
