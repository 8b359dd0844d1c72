"""What drift tracking and the prediction log cost in throughput."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import httpx
import numpy as np

from benchmarks.harness import (
    LIFEBELT,
    ONE_THREAD,
    named_records,
    print_table,
    sample,
    serving,
    write_model,
)
from benchmarks.load import json_request, speeds
from lifebelt.model import file

ROUNDS, SECONDS = 9, 3
SET_UPS = {
    "neither": {"LIFEBELT_MODEL": "untracked.json"},
    "drift": {},
    "drift and log": {"LIFEBELT_PREDICTION_LOG": "log"},
}


def rates(servers, request, connections, log):
    """For each set-up, the requests a second of its server's CPU time in each round.

    A shared machine's speed drifts, so the servers run at the same time on one core.
    """
    load = partial(speeds, request=request, connections=connections, seconds=SECONDS)
    found = []
    with ThreadPoolExecutor(len(servers)) as threads:
        for _ in range(ROUNDS):
            found.append([by_cpu for _, by_cpu, _ in threads.map(load, servers.values())])
            for path in log.iterdir():  # or the run would write gigabytes
                path.unlink()
    return np.array(found).T


def cost(with_it, without):
    """The median and the quartiles, over rounds, of the share of throughput that is lost."""
    low, median, high = np.percentile(1 - with_it / without, [25, 50, 75])
    return f"{median:.0%} ({low:.0%} to {high:.0%})"


def run(folder):
    model = write_model(folder)
    untracked = model.file.model_copy(update={"distributions": None})
    (folder / "untracked.json").write_bytes(file.dump(untracked))
    records = named_records(model.schema, sample(1000))
    loads = {
        "One record, 32 connections": (json_request("/predict", records[0]), 32),
        "1,000 named records": (json_request("/predict?explain=none", records), 4),
    }
    command = [LIFEBELT, "serve", "--port={port}"]
    quiet = {**ONE_THREAD, "LIFEBELT_ACCESS_LOG": "false"}
    rows = []
    with ExitStack() as stack:
        servers = {
            name: stack.enter_context(serving(command, folder, **quiet, **variables))
            for name, variables in SET_UPS.items()
        }
        for server in servers.values():
            server.wait_for("/health")
            for thread in server.process.threads():
                os.sched_setaffinity(thread.id, [0])
        for title, load in loads.items():
            neither, drift, both = rates(servers, *load, folder / "log")
            rows.append((title, cost(drift, neither), cost(both, drift)))
        metrics = httpx.get(f"{servers['drift and log'].url}/metrics").text
    print_table("Throughput lost", ("Load", "To drift tracking", "To the log"), rows)
    for name in ("predictions_total", "prediction_log_dropped_total"):
        print(next(line for line in metrics.splitlines() if line.startswith(f"lifebelt_{name}")))


def main():
    with tempfile.TemporaryDirectory() as temporary:
        run(Path(temporary))


if __name__ == "__main__":
    main()
