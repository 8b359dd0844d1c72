"""`lifebelt predict`, CSV to CSV, beside a script that scores the same trees with pandas.

A shared machine's speed drifts, so both start together on one core, and their CPU time is compared.
"""

import json
import os
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from subprocess import DEVNULL

import numpy as np
import pandas as pd
import psutil

import lifebelt
from benchmarks.harness import LIFEBELT, ONE_THREAD, PEERS, environment, print_table
from lifebelt.model.predictor import Predictor

TRAINING_ROWS, ROWS, ROUNDS = 5000, 200_000, 3


def payments(rows, groups):
    """Each group is eight signed numbers, an amount in dollars, a date, a category and a yes/no."""
    random = np.random.default_rng(0)
    frames, log_odds = [], 0
    for group in range(groups):
        numbers = random.normal(size=(rows, 8)).round(4)
        amounts = random.lognormal(6, 1.2, rows)
        shops, online = random.integers(12, size=rows), random.random(rows) < 0.3
        frame = pd.DataFrame(numbers).add_prefix("number_")
        frame["amount"] = [f"${amount:,.2f}" for amount in amounts]
        frame["day"] = np.datetime64("2022-01-01") + random.integers(1000, size=rows)
        frame["shop"] = [f"shop {shop}" for shop in shops]
        frame["online"] = np.where(online, "yes", "no")
        frames.append(frame.add_suffix(f"_{group}"))
        log_odds += numbers[:, 0] + numbers[:, 1] * numbers[:, 2] + np.sin(2 * numbers[:, 3])
        log_odds += np.log(amounts) / 2 + shops % 3 / 2 + online - 4
    return pd.concat(frames, axis=1), (random.logistic(size=rows) < log_odds).astype(int)


def prepare(folder, groups):
    """Writes the table, the model, and what the script needs of the model."""
    frame, outcomes = payments(TRAINING_ROWS + ROWS, groups)
    frame[TRAINING_ROWS:].to_csv(folder / "in.csv", index=False)
    lifebelt.train(frame.assign(y=outcomes)[:TRAINING_ROWS], target="y", out=folder / "model.json")
    model = Predictor.load(folder / "model.json")
    features = {feature.name: feature for feature in model.schema.features}
    inputs = []
    for each in model.schema.inputs():
        kind, unit = features[each.name].kind, features[each.name].spelling.unit
        inputs.append((each.name, kind, each.part, each.categories, each.encoding, unit))
    (folder / "inputs.json").write_text(json.dumps(inputs))
    (folder / "model.bst").write_text(model.file.booster)
    (folder / "base.txt").write_text(repr(model.file.base_log_odds))
    return model


def cpu_seconds(folder, command):
    process = psutil.Popen(command, cwd=folder, env=os.environ | ONE_THREAD, stderr=DEVNULL)
    process.cpu_affinity([0])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime


def compare(folder, groups):
    model = prepare(folder, groups)
    commands = (
        [LIFEBELT, "predict", "in.csv", "--out", "ours.csv"],
        [environment("pandas_script") / "python", PEERS / "pandas_script.py"],
    )
    with ThreadPoolExecutor(2) as threads:
        rounds = [list(threads.map(partial(cpu_seconds, folder), commands)) for _ in range(ROUNDS)]
    written = (pd.read_csv(folder / name)["probability"] for name in ("ours.csv", "theirs.csv"))
    np.testing.assert_allclose(*written, rtol=1e-9)
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    ratios = [script / command for command, script in rounds]
    lead = f"{min(ratios):.1f}x to {max(ratios):.1f}x"
    return len(model.schema.features), model.scorer.trees, f"{ours:.1f}", f"{theirs:.1f}", lead


def main():
    header = ("Columns", "Trees", "Lifebelt, s", "The script, s", "Speed")
    with tempfile.TemporaryDirectory() as temporary:
        rows = (compare(Path(temporary), groups) for groups in (1, 3))
        print_table(f"Scoring a file of {ROWS:,} rows, in CPU seconds", header, rows)


if __name__ == "__main__":
    main()
