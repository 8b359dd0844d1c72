"""Time and peak memory of whole commands, from the passengers to a million rows."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import LIFEBELT, print_table
from lifebelt.training.loading.passengers import BUNDLED

# A small parent, because a child's peak memory starts from what its parent held.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)
"""


def write_passengers(path, rows):
    """Kaggle rows again and again, each with its own id and name so that nothing is cached."""
    frame = pd.read_csv(BUNDLED).sample(rows, replace=True, random_state=0)
    frame["PassengerId"] = np.arange(rows)
    frame["Name"] += " " + frame["PassengerId"].astype(str)
    frame.to_csv(path, index=False)


def wide_table(rows):
    """24 numeric columns at full precision, 5 categorical ones, and a target that needs both."""
    random = np.random.default_rng(0)
    numbers = random.normal(size=(rows, 24))
    log_odds = np.sin(2 * numbers[:, :8]).sum(axis=1) + numbers[:, 8] * numbers[:, 9]
    numbers[random.random(rows) < 0.1, :3] = np.nan
    frame = pd.DataFrame(numbers).add_prefix("number_")
    for size in (3, 6, 20, 100, 500):
        codes = random.integers(size, size=rows)
        frame[f"one_of_{size}"] = pd.Categorical.from_codes(codes, [f"c{i}" for i in range(size)])
        log_odds += random.normal(0, 0.5, size)[codes]
    frame["outcome"] = (random.logistic(size=rows) < log_odds).astype(int)
    return frame


def write_log(folder, rows):
    """A prediction log of passengers over 30 days, with one file for each day."""
    records = json.loads(pd.read_csv(BUNDLED).to_json(orient="records"))
    answer = {"probability": 0.5, "threshold": 0.4, "prediction": "survived", "what_if": False}
    folder.mkdir()
    for day, numbers in enumerate(np.array_split(np.arange(rows), 30), 1):
        with (folder / f"{day:02}.jsonl").open("w", encoding="utf-8") as file:
            for number in numbers.tolist():
                time = f"2024-01-{day:02}T12:00:00.{number:06}+00:00"
                record = records[number % len(records)] | {"PassengerId": number}
                line = {"time": time, "request_id": str(number), "model": "m", "id": number}
                print(json.dumps({**line, "record": record, **answer}), file=file)


def measure_log(folder, rows):
    write_log(folder / f"log-{rows}", rows)
    what = f"`drift --every day`, a log of {rows:,} lines"
    return measure(folder, what, f"drift log-{rows} --every day", rows)


def cost_of(command, folder):
    """Seconds, CPU seconds, and the largest process's peak memory in MB."""
    printed = subprocess.check_output([sys.executable, "-c", _MEASURE, *command], cwd=folder)
    return tuple(map(float, printed.split()))


def measure(folder, what, arguments, rows=None):
    seconds, _, megabytes = cost_of([LIFEBELT, *arguments.split()], folder)
    return what, f"{seconds:.1f}", f"{rows / seconds:,.0f}" if rows else "", f"{megabytes:,.0f}"


def results(folder):
    yield measure(folder, "`train`", "train")
    yield measure(folder, "`train --tune`", "train --tune --out tuned.json")
    yield measure(folder, "`compare`", "compare")
    for rows in (100_000, 1_000_000):
        write_passengers(folder / "in.csv", rows)
        yield measure(
            folder, f"`predict`, {rows:,} passengers", "predict in.csv --out out.csv", rows
        )
        yield measure(folder, f"`drift`, {rows:,} passengers", "drift in.csv", rows)
        yield measure_log(folder, rows)


def main():
    with tempfile.TemporaryDirectory() as temporary:
        header = ("Command", "Seconds", "Rows/s", "Largest process, MB")
        print_table("Whole commands, with start-up", header, results(Path(temporary)))


if __name__ == "__main__":
    main()
