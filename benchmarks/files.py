"""`lifebelt predict`, CSV to CSV, beside a script that scores the same trees with pandas.

They take turns on the same two cores, and their wall time is compared, so use a quiet machine.
"""

import json
import os
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL

import numpy as np
import pandas as pd
import psutil

import lifebelt
from benchmarks.harness import LIFEBELT, PEERS, environment, print_table
from lifebelt.model.predictor import Predictor

TRAINING_ROWS, ROWS, ROUNDS = 5000, 200_000, 3
CORES = 2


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


def seconds(folder, command):
    """Its wall time and its CPU time."""
    threads = {"OMP_NUM_THREADS": str(CORES)}
    started = time.perf_counter()
    process = psutil.Popen(command, cwd=folder, env=os.environ | threads, stderr=DEVNULL)
    process.cpu_affinity(psutil.Process().cpu_affinity()[:CORES])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime


def compare(folder, groups):
    model = prepare(folder, groups)
    commands = (
        [LIFEBELT, "predict", "in.csv", "--out", "ours.csv"],
        [environment("pandas_script") / "python", PEERS / "pandas_script.py"],
    )
    rounds = [[seconds(folder, command) for command in commands] for _ in range(ROUNDS)]
    written = (pd.read_csv(folder / name)["probability"] for name in ("ours.csv", "theirs.csv"))
    np.testing.assert_allclose(*written, rtol=1e-9)
    medians = [f"{wall:.2f} ({cpu:.1f})" for wall, cpu in np.median(rounds, axis=0)]
    ratios = [script / command for (command, _), (script, _) in rounds]
    lead = f"{min(ratios):.1f}x to {max(ratios):.1f}x"
    return len(model.schema.features), model.scorer.trees, *medians, lead


def main():
    header = ("Columns", "Trees", "Lifebelt, s", "The script, s", "Speed")
    with tempfile.TemporaryDirectory() as temporary:
        rows = (compare(Path(temporary), groups) for groups in (1, 3))
        title = f"Scoring a file of {ROWS:,} rows on {CORES} cores: wall time (and CPU time)"
        print_table(title, header, rows)


if __name__ == "__main__":
    main()
