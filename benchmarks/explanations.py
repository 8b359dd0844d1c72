"""SHAP values against LightGBM and two packages, and `changes` and `paths` on large models."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd

import lifebelt
from benchmarks import commands
from benchmarks.harness import ONE_THREAD, PEERS, adult, environment, passengers, print_table
from lifebelt.model.explanations.shap import Shap
from lifebelt.model.reporter import Reporter
from lifebelt.model.trees.booster import Booster
from lifebelt.model.trees.core import compile_forest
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
    trees = read_trees(text, len(schema.owners()))
    tables = Shap(trees, schema, Booster(text, schema), compile_forest(trees, schema))
    started = time.process_time()
    tables.values(matrix[:1])
    building = time.process_time() - started
    np.testing.assert_allclose(tables.values(matrix), Booster(text, schema).shap(matrix), atol=1e-9)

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


def imported(rows, labels, leaves, trees):
    parameters = {"objective": "binary", "num_leaves": leaves, "learning_rate": 0.02}
    parameters |= {"min_data_in_leaf": 5, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(rows, labels), trees)
    return lifebelt.from_lightgbm(booster, rows)


def seconds_for_changes(columns, leaves):
    """For one record, with 450 trees on 1,000 rows of which ten columns matter."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(ROWS, columns))).add_prefix("x")
    labels = rows.iloc[:, :10].sum(axis=1) > random.logistic(size=ROWS)
    model = imported(rows, labels, leaves, 450)
    times = []
    for record in rows[:ROUNDS].to_dict("records"):
        started = time.process_time()
        model.predict(record, explain="changes")
        times.append(time.process_time() - started)
    return np.median(times)


def measure_changes():
    for leaves in (8, 31, 70):
        narrow, wide = (seconds_for_changes(columns, leaves) for columns in (50, 500))
        yield leaves, f"{narrow * 1e3:.0f}", f"{wide * 1e3:.0f}", f"{wide / narrow:.1f}x"


def measure_paths(folder, categories, trees, records):
    random = np.random.default_rng(0)
    shops = np.concatenate([np.arange(categories), random.integers(200, size=20_000)])
    rows = pd.DataFrame({"shop": pd.Categorical([f"shop-{shop}" for shop in shops])})
    labels = random.normal(0, 2, categories)[shops] > random.logistic(size=len(shops))
    imported(rows, labels, 8, trees).save(folder / "model.json")
    rows.sample(records, random_state=0).to_csv(folder / "in.csv", index=False)
    *_, memory = commands.measure(folder, "", "predict in.csv --explain paths --out out.csv")
    output = (folder / "out.csv").stat().st_size
    return f"{categories:,}", trees, records, f"{output / 1e6:,.0f}", memory


def large_models():
    header = ("Leaves", "50 columns", "500 columns", "Ratio")
    print_table("CPU ms for the changes of one record", header, measure_changes())
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            "predict --explain paths, to CSV",
            ("Categories", "Trees", "Rows", "Output, MB", "Peak memory, MB"),
            (
                measure_paths(Path(folder), *sizes)
                for sizes in ((5000, 450, 100), (50_000, 200, 10))
            ),
        )


def main():
    large_models()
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
