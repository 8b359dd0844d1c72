"""The same trees behind each server in turn: `python -m benchmarks.servers [ROUNDS [PEER ...]]`.

With peers named, such as MLServer, only those are installed and run beside Lifebelt.
"""

import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import lightgbm
import numpy as np

from benchmarks.contenders import contenders, sums_of_trees
from benchmarks.customers import new_customers, write_customers_model
from benchmarks.harness import (
    ONE_THREAD,
    environment,
    named_records,
    print_table,
    sample,
    serving,
    write_model,
)
from benchmarks.load import speeds

RUNS, ROUNDS, SECONDS, ROWS = 3, 7, 1, 1000
LOADS = ((1, 32), (1, 1), (ROWS, 4))  # records a request, and connections


def start(contender, folder, stack, check):
    """The server, with its answers checked, and the seconds until its first one."""
    if contender.environment:
        environment(contender.environment)
    server = serving(contender.command, folder, **ONE_THREAD, **contender.variables)
    server, waits = stack.enter_context(server), []
    for (rows, _), request in contender.requests.items():
        response, wait = server.wait_for(
            request.path, content=request.body, headers=request.headers
        )
        waits.append(wait)
        if contender.scores:
            check(response, rows)
    return server, waits[0]


def run(everyone, folder, check, rounds):
    """By load and then by server and form, the median `speeds`. Then each server's footprint."""
    turns = [
        (load, contender.name, form, request)
        for load in LOADS
        for contender in everyone
        for (rows, form), request in contender.requests.items()
        if rows == load[0]
    ]
    found = defaultdict(list)
    # All stay up, idle but for their turn, so that turns can be short and close together:
    # a shared machine's speed drifts from one minute to the next.
    with ExitStack() as stack:
        started = {each.name: start(each, folder, stack, check) for each in everyone}
        for number in range(rounds):
            print(f"Round {number + 1} of {rounds}", file=sys.stderr)
            for load, name, form, request in turns[:: -1 if number % 2 else 1]:
                found[load, name, form].append(speeds(started[name][0], request, load[1], SECONDS))
        footprints = {name: (server.megabytes(), wait) for name, (server, wait) in started.items()}
    return {key: np.median(each, axis=0) for key, each in found.items()}, footprints


def span(ratios):
    return f"{ratios.min():.1f} to {ratios.max():.1f}"


def print_speeds(title, runs, peers):
    for load in LOADS:
        by_form = {
            key[1:]: np.array([each[key] for each in runs]) for key in runs[0] if key[0] == load
        }
        best = np.max([each for (name, _), each in by_form.items() if name in peers], axis=0)
        print_table(
            f"{title}: {load[0]:,} per request, {load[1]} connections",
            ("Server", "Input", "Records/s", "Ratio", "Ratio by CPU time", "p99, ms"),
            [
                (
                    *key,
                    f"{np.median(each[:, 0]) * load[0]:,.0f}",
                    span(each[:, 0] / best[:, 0]),
                    span(each[:, 1] / best[:, 1]),
                    f"{np.median(each[:, 2]):.1f}",
                )
                for key, each in by_form.items()
            ],
        )


def chosen(everyone, peers):
    known = [each.name for each in everyone if each.is_peer and len(each.requests) > 1]
    if not set(peers) <= set(known):
        sys.exit(f"Name peers from: {', '.join(known)}")
    return [each for each in everyone if each.name in ("Lifebelt", *peers)]


def compare(title, model, records, folder, rounds, peers, with_yardsticks):
    columns = model.schema.columns(model.encoder.encode_records(records).matrix)
    expected = lightgbm.Booster(model_str=model.file.booster).predict(columns)

    def check(response, rows):
        answered = sums_of_trees(response, model.file.base_log_odds)
        np.testing.assert_allclose(answered, expected[:rows], rtol=0, atol=1e-9)

    everyone = contenders(model, records, columns, folder)
    if peers:
        everyone = chosen(everyone, peers)
    if not with_yardsticks:  # those that only take single records
        everyone = [each for each in everyone if len(each.requests) > 1]
    runs, footprints = zip(
        *(run(everyone, folder, check, rounds) for _ in range(RUNS)), strict=True
    )
    title = f"{title}, {model.scorer.trees} trees"
    print_speeds(title, runs, {each.name for each in everyone if each.is_peer})
    medians = {
        each.name: np.median([one[each.name] for one in footprints], axis=0)
        for each in everyone
        if each.scores
    }
    print_table(
        f"{title}: footprint",
        ("Server", "Memory after the load, MB", "First answer, s"),
        [(name, f"{size:.0f}", f"{wait:.2f}") for name, (size, wait) in medians.items()],
    )


def main(rounds=ROUNDS, *peers):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        model = write_model(folder)
        records = named_records(model.schema, sample(ROWS))
        compare("Passengers", model, records, folder, int(rounds), peers, with_yardsticks=True)
        model = write_customers_model(folder)
        records = new_customers(ROWS)
        compare("Customers", model, records, folder, int(rounds), peers, with_yardsticks=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
