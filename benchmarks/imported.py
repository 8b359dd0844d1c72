"""A model of 2,000 trees and 255 leaves: importing it, and serving it beside LightGBM."""

import statistics
import tempfile
import timeit
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd

import lifebelt
from benchmarks.commands import measure
from benchmarks.harness import LIFEBELT, ONE_THREAD, print_table, serving
from benchmarks.load import drive, json_request


def milliseconds(call, repeats):
    return f"{1e3 * statistics.median(timeit.repeat(call, number=1, repeat=repeats)):.1f}"


def run(folder):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(20_000, 20))).add_prefix("x")
    labels = random.logistic(size=len(frame)) < frame["x0"] * frame["x1"]
    parameters = {"objective": "binary", "num_leaves": 255, "learning_rate": 0.002, "verbosity": -1}
    parameters |= {"min_data_in_leaf": 5, "max_bin": 63, "num_threads": 1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(frame, labels), 2000)
    booster.save_model(folder / "booster.txt")
    sample = frame[:1000]
    sample.to_csv(folder / "sample.csv", index=False)
    _, seconds, _, megabytes = measure(folder, "", "import booster.txt sample.csv")
    print(f"\nThe import took {seconds} s and {megabytes} MB.")

    record = sample.iloc[0].to_dict()
    with serving([LIFEBELT, "serve", "--port={port}"], folder, **ONE_THREAD) as server:
        _, wait = server.wait_for("/health")
        rate, *_ = drive(server.url, json_request("/predict?explain=none", record), 8, 3)
        server.wait_for("/predict?explain=features&explain=paths", json=record)
        print(f"Served after {wait:.1f} s: {rate:,.0f} records/s in {server.megabytes():.0f} MB.")

    model, array = lifebelt.load(folder / "model.json"), sample.to_numpy()
    calls = {
        "Lifebelt": (
            lambda: model.predict(record, explain="none"),
            lambda: model.predict_frame(sample),
        ),
        "LightGBM, on an array": (
            lambda: booster.predict(array[:1], num_threads=1),
            lambda: booster.predict(array, num_threads=1),
        ),
    }
    rows = [(n, milliseconds(one, 200), milliseconds(many, 7)) for n, (one, many) in calls.items()]
    print_table("In process, one thread", ("Scorer", "One record, ms", "1,000 rows, ms"), rows)


def main():
    with tempfile.TemporaryDirectory() as temporary:
        run(Path(temporary))


if __name__ == "__main__":
    main()
