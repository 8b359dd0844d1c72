"""What drift tracking and the prediction log cost in throughput."""

import tempfile
import time
from contextlib import ExitStack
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
from benchmarks.load import drive, json_request
from lifebelt.model import file

ROUNDS, SECONDS = 31, 1
SET_UPS = {
    "neither": {"LIFEBELT_MODEL": "untracked.json"},
    "drift": {},
    "drift and log": {"LIFEBELT_PREDICTION_LOG": "log"},
}
_SETTLING_SECONDS = 0.3  # for a log's last lines, which would slow the next server's turn


def rates(servers, request, connections, log):
    """By set-up, the requests a second in each round."""
    found = {name: [] for name in servers}
    for number in range(ROUNDS):
        for name in list(servers)[:: -1 if number % 2 else 1]:
            found[name].append(drive(servers[name].url, request, connections, SECONDS)[0])
            time.sleep(_SETTLING_SECONDS)
        for path in log.iterdir():  # or the run would write gigabytes
            path.unlink()
    return {name: np.array(each) for name, each in found.items()}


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
        for title, load in loads.items():
            neither, drift, both = rates(servers, *load, folder / "log").values()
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
