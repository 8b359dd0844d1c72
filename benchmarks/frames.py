"""`predict_frame` on raw rows, against LightGBM's `predict` on rows already encoded."""

import statistics
import tempfile
import time
import warnings
from pathlib import Path

import lightgbm
import pandas as pd

import lifebelt
from benchmarks.harness import named_records, print_table, sample, write_model

ROWS, ROUNDS = 100_000, 15


def seconds(call):
    started = time.process_time()  # of all threads, so that a second core is no help
    call()
    return time.process_time() - started


def main():
    with tempfile.TemporaryDirectory() as folder:
        predictor = write_model(Path(folder))
        model = lifebelt.load(Path(folder, "model.json"))
    matrix = sample(ROWS)
    frame = pd.DataFrame(named_records(predictor.schema, matrix))
    booster = lightgbm.Booster(model_str=predictor.file.booster)
    columns = predictor.schema.columns(matrix)
    calls = {
        "`predict_frame`": lambda: model.predict_frame(frame),
        "LightGBM's `predict`": lambda: booster.predict(columns, num_threads=1),
    }
    with warnings.catch_warnings(action="ignore", category=lifebelt.LifebeltWarning):
        rounds = [[seconds(call) for call in calls.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    print_table(
        f"{ROWS:,} passengers in a DataFrame",
        ("Call", "CPU time, ms", "Against LightGBM"),
        [
            (name, f"{median * 1e3:.0f}", f"{medians[-1] / median:.1f}x")
            for name, median in zip(calls, medians, strict=True)
        ],
    )


if __name__ == "__main__":
    main()
