"""This checkout beside another install: `python -m benchmarks.release OTHER/bin/lifebelt`."""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.commands import write_passengers
from benchmarks.harness import LIFEBELT, ONE_THREAD, named_records, print_table, sample, serving
from benchmarks.load import binary_request, drive, json_request, named_tensors
from lifebelt.model.predictor import Predictor

ROUNDS, SECONDS, FILE_ROWS = 7, 1, 1_000_000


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


def rows_a_second(program, folder):
    started = time.perf_counter()
    command = [program, "predict", "in.csv", "--out", "out.csv"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return FILE_ROWS / (time.perf_counter() - started)


def requests_a_second(request, connections, server):
    return drive(server.url, request, connections, SECONDS)[0]


def in_turns(title, measure, pair, rounds):
    results = [[measure(each) for each in pair] for _ in range(rounds)]
    ours, theirs = (statistics.median(rates) for rates in zip(*results, strict=True))
    return title, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}x"


def main(other, folder):
    programs = (LIFEBELT, other)
    subprocess.run([other, "train"], cwd=folder, check=True, capture_output=True)
    rows = []
    with ExitStack() as stack:
        quiet = {**ONE_THREAD, "LIFEBELT_ACCESS_LOG": "false"}
        servers = [
            stack.enter_context(serving([program, "serve", "--port={port}"], folder, **quiet))
            for program in programs
        ]
        for server in servers:
            server.wait_for("/health")
        for title, load in loads(Predictor.load(folder / "model.json").schema).items():
            rows.append(in_turns(title, partial(requests_a_second, *load), servers, ROUNDS))
    write_passengers(folder / "in.csv", FILE_ROWS)
    title = f"`predict`, {FILE_ROWS:,} rows"
    rows.append(in_turns(title, partial(rows_a_second, folder=folder), programs, 3))
    print_table("Requests or rows a second", ("Work", "This", "The other", "Ratio"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary))
