"""This checkout beside another install: `python -m benchmarks.release OTHER/bin/lifebelt`.

A shared machine's speed drifts, so both run at the same time on one core, and their CPU time is
compared.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from subprocess import DEVNULL

import psutil

from benchmarks.commands import write_passengers
from benchmarks.harness import LIFEBELT, ONE_THREAD, named_records, print_table, sample, serving
from benchmarks.load import binary_request, drive, json_request, named_tensors
from lifebelt.model.predictor import Predictor

SECONDS, FILE_ROWS = 6, 500_000


def loads(schema):
    """By title: a request, and how many connections send it."""
    records = named_records(schema, sample(1000))
    return {
        "One record": (json_request("/predict", records[0]), 32),
        "One record, one connection": (json_request("/predict", records[0]), 1),
        "One record, `explain=features`": (
            json_request("/predict?explain=features", records[0]),
            32,
        ),
        "1,000 named records": (json_request("/predict?explain=none", records), 4),
        "The same, with trees": (json_request("/predict", records), 4),
        "1,000 rows, binary V2": (binary_request(list(named_tensors(schema, records))), 4),
    }


def file_cost(folder, program):
    """CPU microseconds a row."""
    command = [program, "predict", "in.csv"]
    process = psutil.Popen(command, cwd=folder, stdout=DEVNULL, stderr=DEVNULL)
    process.cpu_affinity([0])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return 1e6 * (usage.ru_utime + usage.ru_stime) / FILE_ROWS


def request_cost(request, connections, server):
    """The server's CPU microseconds a request."""
    before = sum(server.process.cpu_times()[:2])
    rate, *_ = drive(server.url, request, connections, SECONDS)
    return 1e6 * (sum(server.process.cpu_times()[:2]) - before) / (rate * SECONDS)


def side_by_side(title, cost, pair):
    with ThreadPoolExecutor(2) as threads:
        ours, theirs = threads.map(cost, pair)
    return title, f"{ours:,.1f}", f"{theirs:,.1f}", f"{theirs / ours:.2f}x"


def main(other, folder):
    programs = (LIFEBELT, other)
    subprocess.run([other, "train"], cwd=folder, check=True, capture_output=True)
    psutil.Process().cpu_affinity([1])  # which wrk inherits
    rows = []
    with ExitStack() as stack:
        quiet = {**ONE_THREAD, "LIFEBELT_ACCESS_LOG": "false"}
        servers = [
            stack.enter_context(serving([program, "serve", "--port={port}"], folder, **quiet))
            for program in programs
        ]
        for server in servers:
            server.wait_for("/health")
            server.process.cpu_affinity([0])
        for title, load in loads(Predictor.load(folder / "model.json").schema).items():
            rows.append(side_by_side(title, partial(request_cost, *load), servers))
    write_passengers(folder / "in.csv", FILE_ROWS)
    rows.append(side_by_side("`predict`, each row", partial(file_cost, folder), programs))
    print_table("CPU microseconds", ("Work", "This", "The other", "Speed"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary))
