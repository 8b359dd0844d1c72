"""The scorer against LightGBM and two tree compilers, in process and on one thread."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import ONE_THREAD, PEERS, environment, print_table, sample, write_model
from benchmarks.peers.timing import seconds_per_call

ROUNDS = 31  # many and short, so that a drift in the machine's speed meets every scorer alike


def measure(folder, trees):
    """By scorer: the median seconds for one record, and for 10,000."""
    model, matrix = write_model(folder, trees), sample(10_000)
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
    for title, trees in (("the default model", None), ("500 trees of 31 leaves", 500)):
        with tempfile.TemporaryDirectory() as folder:
            times = measure(Path(folder), trees)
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
