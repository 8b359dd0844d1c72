"""A bounded stress run against one worker: its peak memory, and how long /health takes."""

import http.client
import json
import multiprocessing
import socket
import struct
import sys
import tempfile
import time
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import lifebelt
from benchmarks.harness import LIFEBELT, named_records, print_table, sample, serving, write_model
from benchmarks.load import drive, json_request

CLIENTS, MIB, WIDE = 32, 2**20, 2000
MOST_MEGABYTES, MOST_HEALTH_MS, MOST_GROWTH_MB = 500, 250, 1


def post(port, path, body, unread_for=0.0):
    """The status, having read and dropped the answer. A list is sent in chunks."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    connection.request("POST", path, iter(body) if isinstance(body, list) else body)
    time.sleep(unread_for)
    with connection.getresponse() as response:
        while response.read(MIB):
            pass
    connection.close()
    return response.status


def get(port, path):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    connection.request("GET", path)
    with connection.getresponse() as response:
        response.read()
    connection.close()
    return response.status


def at_once(ask):
    with ThreadPoolExecutor(CLIENTS) as pool:
        return Counter(pool.map(lambda _: ask(), range(2 * CLIENTS)))


def flood(port, path, body, unread_for=0.0):
    return at_once(lambda: post(port, path, body, unread_for))


def reset(port):
    """Connections that each get an answer and then end with a reset, as HAProxy's checks do."""
    statuses = Counter()
    for _ in range(10_000):
        with socket.create_connection(("127.0.0.1", port), 60) as connection:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            connection.sendall(b"GET /health HTTP/1.1\r\nHost: x\r\n\r\n")
            statuses[int(connection.recv(12).split()[1])] += 1
    return statuses


def stall(port):
    """Uploads that stop just short of their end, and wait for the verdict."""
    with ExitStack() as stack:
        connections = []
        for sent in [8 * MIB - 1] * CLIENTS + [10] * 200:
            connections.append(
                stack.enter_context(socket.create_connection(("127.0.0.1", port), 60))
            )
            head = b"POST /predict HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n" % (8 * MIB)
            connections[-1].sendall(head + b" " * sent)
        return Counter(int(each.recv(12).split()[1]) for each in connections)


def watch(pid, port, stop, results):
    """In a process of its own, so that the load's threads do not add to what it measures."""
    process, slowest, largest = psutil.Process(pid), 0.0, 0
    while not stop.wait(0.01):
        started = time.perf_counter()
        healthy = get(port, "/health") == 200
        slowest = max(slowest, time.perf_counter() - started if healthy else float("inf"))
        largest = max(largest, process.memory_info().rss)
    results.put((largest / 1e6, slowest * 1000))


def scenarios(port, records):
    full = json.dumps(records).encode()
    padded = json.dumps([{**record, "Cabin": "[{,:" * 175} for record in records]).encode()
    invalid = json.dumps([dict.fromkeys(record, "wrong") for record in records]).encode()
    return {
        "10,000 connections, each reset": lambda: reset(port),
        "50 MB bodies, declared": lambda: flood(port, "/predict", b" " * 50_000_000),
        "50 MB bodies, chunked": lambda: flood(port, "/predict", [b" " * 1_000_000] * 50),
        "232 stalled uploads": lambda: stall(port),
        "10,000 records with trees": lambda: flood(port, "/predict", full),
        "The same, left unread for 5 s": lambda: flood(port, "/predict", full, 5),
        "The same, padded to 8 MB": lambda: flood(port, "/predict", padded),
        "1,000 records with features": lambda: flood(
            port, "/predict?explain=features", json.dumps(records[:1000])
        ),
        "100 records with paths": lambda: flood(
            port, "/predict?explain=paths", json.dumps(records[:100])
        ),
        "100 records with changes": lambda: flood(
            port, "/predict?explain=changes", json.dumps(records[:100])
        ),
        "10,000 invalid records": lambda: flood(port, "/predict", invalid),
        "8 MB of `[[],[],...`": lambda: flood(port, "/predict", b"[" + b"[]," * 2_700_000),
        "8 MB of nesting": lambda: flood(port, "/predict", b"[" * 8_000_000),
    }


def write_wide_model(folder):
    """Returns one of its records."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(1000, WIDE)).round(1)).add_prefix("measurement_")
    outcome = frame.iloc[:, :20].sum(axis=1) + random.normal(size=len(frame)) > 0
    with warnings.catch_warnings(action="ignore", category=lifebelt.LifebeltWarning):
        lifebelt.train(frame.assign(outcome=outcome), target="outcome", out=folder / "model.json")
    return frame.iloc[0].to_dict()


def wide_scenarios(port, record):
    def posting(body, query=""):
        return lambda: flood(port, f"/predict?{query}", json.dumps(body))

    sparse = {"measurement_0": 1}
    return {
        "One whole record": posting(record),
        "One record of one field": posting(sparse),
        "500 records of one field": posting([sparse] * 500),
        "10,000 records of one field": posting([sparse] * 10_000),
        "100 whole records": posting([record] * 100),
        "20 misspelt names": posting({f"mesurement_{place}": 1 for place in range(20)}),
        "One record with reasons and changes": posting(record, "explain=reasons&explain=changes"),
        "100 records with features": posting([record] * 100, "explain=features"),
        **{
            f"`GET {path}`": partial(at_once, partial(get, port, path))
            for path in ("/model", "/openapi.json", "/drift", "/metrics")
        },
    }


def growth(server, record):
    """Megabytes before and after at least 200,000 ordinary requests, once warm."""
    request, sent = json_request("/predict", record), 0
    drive(server.url, request, CLIENTS, 3)
    before = server.megabytes()
    while sent < 200_000:
        sent += 5 * drive(server.url, request, CLIENTS, 5)[0]
    return before, server.megabytes()


def apply(server, title, loads):
    """Prints each load's result, and returns whether all kept within the bounds."""
    rows = []
    for name, run in loads.items():
        stop, results = multiprocessing.Event(), multiprocessing.Queue()
        watched = (server.process.pid, server.port, stop, results)
        multiprocessing.Process(target=watch, args=watched).start()
        try:
            statuses = run()
        finally:
            stop.set()
        answers = ", ".join(f"{count:,} x {status}" for status, count in sorted(statuses.items()))
        rows.append((name, answers, *map(round, results.get())))
    peak = max(row[2] for row in rows)
    with suppress(OSError):  # Linux knows the peak between samples too
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        peak = max(peak, int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6)
    header = ("Load", "Answers", "Memory, MB", "Slowest /health, ms")
    print_table(f"{title}. Peak memory: {peak:.0f} MB", header, rows)
    return peak <= MOST_MEGABYTES and max(row[3] for row in rows) <= MOST_HEALTH_MS


def main(folder):
    command = [LIFEBELT, "serve", "--port={port}"]
    records = named_records(write_model(folder).schema, sample(10_000))
    with serving(command, folder) as server:
        server.wait_for("/health")
        before, after = growth(server, records[0])
        print(f"Over 200,000 requests: {before:.1f} MB to {after:.1f} MB.")
        kept = [after - before <= MOST_GROWTH_MB]
        kept.append(apply(server, "The passengers", scenarios(server.port, records)))
    record = write_wide_model(folder)
    with serving(command, folder) as server:
        server.wait_for("/health")
        kept.append(apply(server, f"{WIDE:,} columns", wide_scenarios(server.port, record)))
    if not all(kept):
        sys.exit("A bound was exceeded.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
