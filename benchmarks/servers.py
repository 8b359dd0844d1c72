"""The same trees behind each server in turn: one worker, on loopback, driven by wrk."""

import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import lightgbm
import numpy as np

from benchmarks.contenders import contenders, sums_of_trees
from benchmarks.harness import ONE_THREAD, print_table, sample, serving, write_model
from benchmarks.load import drive

ROUNDS, SECONDS, STARTS, ROWS = 21, 1, 3, 1000
LOADS = ((1, 32), (1, 1), (ROWS, 4))  # records a request, and connections


def start(contender, folder):
    return serving(contender.command, folder, **ONE_THREAD, **contender.variables)


def ask(server, request):
    return server.wait_for(request.path, content=request.body, headers=request.headers)


def first_answer(contender, folder):
    with start(contender, folder) as server:
        return ask(server, next(iter(contender.requests.values())))[1]


def measure(folder):
    model, matrix = write_model(folder), sample(ROWS)
    expected = lightgbm.Booster(model_str=model.file.booster).predict(model.schema.columns(matrix))
    everyone = contenders(model, matrix, folder)
    waits = {
        contender.name: np.median([first_answer(contender, folder) for _ in range(STARTS)])
        for contender in everyone
        if contender.scores
    }
    # All stay up, idle but for their turn, so that turns can be short and close together:
    # a shared machine's speed drifts from one minute to the next.
    with ExitStack() as stack:
        servers, loads, speeds = {}, [], defaultdict(list)
        for contender in everyone:
            server = servers[contender.name] = stack.enter_context(start(contender, folder))
            for (rows, form), request in contender.requests.items():
                response, _ = ask(server, request)
                if contender.scores:
                    answered = sums_of_trees(response, model.file.base_log_odds)
                    np.testing.assert_allclose(answered, expected[:rows], rtol=0, atol=1e-9)
                drive(server.url, request, 4, 1)  # to warm up
                loads += [
                    (load, contender.name, form, request) for load in LOADS if load[0] == rows
                ]
        loads.sort(key=lambda load: load[0])
        for number in range(ROUNDS):
            print(f"Round {number + 1} of {ROUNDS}", file=sys.stderr)
            for load, name, form, request in loads[:: -1 if number % 2 else 1]:
                speeds[load, name, form].append(drive(servers[name].url, request, load[1], SECONDS))
        footprints = {name: (servers[name].megabytes(), wait) for name, wait in waits.items()}
    return {contender.name for contender in everyone if contender.is_peer}, speeds, footprints


def main():
    with tempfile.TemporaryDirectory() as folder:
        peers, speeds, footprints = measure(Path(folder))
    for size, connections in LOADS:
        runs = {
            (name, form): np.array(each) * (size, 1)
            for (load, name, form), each in speeds.items()
            if load == (size, connections)
        }
        best = max(np.median(each[:, 0]) for (name, _), each in runs.items() if name in peers)
        print_table(
            f"{size:,} per request, {connections} connections",
            ("Server", "Input", "Records/s", "Range", "Against the best peer", "p99, ms"),
            [
                (
                    name,
                    form,
                    f"{np.median(each[:, 0]):,.0f}",
                    f"{each[:, 0].min():,.0f} to {each[:, 0].max():,.0f}",
                    f"{np.median(each[:, 0]) / best:.2f}x",
                    f"{np.median(each[:, 1]):.1f}",
                )
                for (name, form), each in runs.items()
            ],
        )
    print_table(
        "Footprint",
        ("Server", "Memory after the load, MB", "First answer, s"),
        [(name, f"{size:.0f}", f"{wait:.2f}") for name, (size, wait) in footprints.items()],
    )


if __name__ == "__main__":
    main()
