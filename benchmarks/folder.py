"""Fifty small models in one server, beside one of them alone.

Both servers run at the same time on one core, and their CPU time is compared.
"""

import tempfile
from functools import partial
from pathlib import Path

import psutil

import lifebelt
from benchmarks.harness import LIFEBELT, ONE_THREAD, named_records, print_table, sample, serving
from benchmarks.load import json_request
from benchmarks.release import request_cost, side_by_side
from lifebelt.model.predictor import Predictor

MODELS = 50


def measure(folder):
    lifebelt.train(out=folder / "0.json")
    for number in range(1, MODELS):
        (folder / f"{number}.json").write_bytes((folder / "0.json").read_bytes())
    [record] = named_records(Predictor.load(folder / "0.json").schema, sample(1))
    start = partial(serving, folder=folder, **ONE_THREAD, LIFEBELT_ACCESS_LOG="false")
    command = [LIFEBELT, "serve", "--port={port}", "--model"]
    with start([*command, folder]) as many:
        _, seconds = many.wait_for("/health")
        print(f"Started in {seconds:.1f} s, with {sum(many.process.cpu_times()[:2]):.1f} s of CPU")
        for number in range(MODELS):
            many.wait_for(f"/models/{number}/predict", json=record)
        print(f"{many.megabytes():.0f} MB once each model has answered")
        with start([*command, "0.json"]) as alone:
            alone.wait_for("/health")
            for server in (many, alone):
                server.process.cpu_affinity([0])
            psutil.Process().cpu_affinity([1])  # which wrk inherits
            loads = [(many, "/models/7/predict"), (alone, "/predict")]
            row = side_by_side(
                "One record",
                lambda load: request_cost(json_request(load[1], record), 32, load[0]),
                loads,
            )
    print_table("CPU microseconds", ("Work", "One of fifty", "Alone", "Speed"), [row])


def main():
    cores = psutil.Process().cpu_affinity()
    with tempfile.TemporaryDirectory() as temporary:
        measure(Path(temporary))
    psutil.Process().cpu_affinity(cores)


if __name__ == "__main__":
    main()
