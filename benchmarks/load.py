"""A request, and wrk to send it over and over."""

import json
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lifebelt.service.routes.v2.shapes import input_tensors
from lifebelt.service.routes.v2.tensors import to_binary

HEADER_LENGTH = "Inference-Header-Content-Length"


@dataclass(frozen=True)
class Request:
    path: str
    body: bytes
    headers: dict = field(default_factory=lambda: {"Content-Type": "application/json"})


def json_request(path, value):
    return Request(path, json.dumps(value, separators=(",", ":"), allow_nan=False).encode())


def binary_request(tensors, name="titanic"):
    """A V2 request from (name, datatype, shape, bytes), asking for a binary answer."""
    inputs = [
        {
            "name": its_name,
            "datatype": kind,
            "shape": shape,
            "parameters": {"binary_data_size": len(data)},
        }
        for its_name, kind, shape, data in tensors
    ]
    head = json.dumps({"inputs": inputs, "parameters": {"binary_data_output": True}}).encode()
    headers = {"Content-Type": "application/octet-stream", HEADER_LENGTH: str(len(head))}
    return Request(f"/v2/models/{name}/infer", head + b"".join(t[3] for t in tensors), headers)


def named_tensors(schema, records):
    """One tensor per feature, of the types that the model's metadata gives."""
    for tensor in input_tensors(schema):
        name, kind = tensor["name"], tensor["datatype"]
        values = [record[name] for record in records]
        numbers = {"FP64": "<f8", "INT64": "<i8", "BOOL": "?"}.get(kind)
        if numbers:
            data = np.array(values, numbers).tobytes()
        else:
            data = to_binary([value or "" for value in values])
        yield name, kind, [len(records)], data


class Driven(NamedTuple):
    rate: float  # requests a second
    p99: float  # ms
    requests: int


def drive(url, request, connections, seconds):
    """Any failed request is an error."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "body").write_bytes(request.body)
        Path(folder, "post.lua").write_text(
            'wrk.method = "POST"\n'
            'wrk.body = io.open("body", "rb"):read("*a")\n'
            'function done(_, latency) print("p99 " .. latency:percentile(99)) end\n'
        )
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", "-spost.lua"]
        command += [f"-H{name}: {value}" for name, value in request.headers.items()]
        printed = subprocess.check_output([*command, url + request.path], cwd=folder, text=True)
    if "Non-2xx" in printed or "Socket errors" in printed:
        raise RuntimeError(printed)
    rate, p99 = re.search(r"Requests/sec:\s+([\d.]+).*p99 (\d+)", printed, re.DOTALL).groups()
    return Driven(float(rate), int(p99) / 1000, int(re.search(r"(\d+) requests in", printed)[1]))


def speeds(server, request, connections, seconds):
    """Requests a second of wall time, and of the server's CPU time. Then the p99 in ms."""
    before = server.cpu_seconds()
    driven = drive(server.url, request, connections, seconds)
    return driven.rate, driven.requests / (server.cpu_seconds() - before), driven.p99
