"""The scorer against LightGBM and two tree compilers, in process and on one thread."""

import json
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd

import lifebelt
from benchmarks.harness import ONE_THREAD, PEERS, environment, print_table, sample, write_model
from benchmarks.peers.timing import seconds_per_call
from lifebelt.model.predictor import Predictor

ROUNDS = 15  # many and short, so that a drift in the machine's speed meets every scorer alike


def passengers(trees, folder):
    return write_model(folder, trees), sample(10_000)


def generated(leaves, folder):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(10_000, 32))).add_prefix("x")
    labels = frame.sum(axis=1) + frame["x0"] * frame["x1"] > random.logistic(0, 2, len(frame))
    parameters = {"objective": "binary", "num_leaves": leaves, "learning_rate": 0.03}
    booster = lightgbm.train(parameters | {"verbosity": -1}, lightgbm.Dataset(frame, labels), 300)
    lifebelt.from_lightgbm(booster, frame).save(folder / "model.json")
    booster.save_model(folder / "model.bst")
    return Predictor.load(folder / "model.json"), random.normal(size=frame.shape)


MODELS = {
    "the default model": partial(passengers, None),
    "500 trees of 31 leaves": partial(passengers, 500),
    "300 trees of 64 leaves on 32 numbers": partial(generated, 64),
}


def measure(folder, model, matrix):
    """By scorer: the median seconds for one record, and for 10,000."""
    np.save(folder / "columns.npy", model.schema.columns(matrix))
    np.save(folder / "expected.npy", model.scorer.totals(matrix))
    rounds = []
    with subprocess.Popen(
        [environment("compilers") / "python", PEERS / "compilers.py"],
        cwd=folder,
        env={**os.environ, **ONE_THREAD},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as peers:
        for _ in range(ROUNDS):
            print(file=peers.stdin, flush=True)
            line = next(line for line in peers.stdout if line.startswith("times "))
            ours = [
                seconds_per_call(model.scorer.totals, list(matrix[:200, None])),
                seconds_per_call(model.scorer.totals, [matrix]),
            ]
            rounds.append({"Lifebelt": ours, **json.loads(line.removeprefix("times "))})
    return {name: np.median([each[name] for each in rounds], axis=0) for name in rounds[0]}


def main():
    for title, make in MODELS.items():
        with tempfile.TemporaryDirectory() as folder:
            times = measure(Path(folder), *make(Path(folder)))
        print_table(
            f"In process, {title}",
            ("Scorer", "One record, µs", "Against LightGBM", "10,000 rows, ms", "Against LightGBM"),
            [
                (
                    name,
                    f"{one * 1e6:.1f}",
                    f"{times['LightGBM'][0] / one:.1f}x",
                    f"{many * 1e3:.1f}",
                    f"{times['LightGBM'][1] / many:.1f}x",
                )
                for name, (one, many) in times.items()
            ],
        )


if __name__ == "__main__":
    main()
