"""How each server is started, and how it is asked for one row and for a thousand."""

import json
import sys
from dataclasses import dataclass, field

import numpy as np

from benchmarks.harness import LIFEBELT, PEERS, free_port, programs
from benchmarks.load import HEADER_LENGTH, binary_request, json_request, named_tensors


@dataclass(frozen=True)
class Contender:
    name: str
    command: list
    requests: dict  # by (rows, form); the first is for one row
    variables: dict = field(default_factory=dict)
    environment: str | None = None  # installed before it starts
    is_peer: bool = True
    scores: bool = True


def contenders(model, records, columns, folder):
    """Lifebelt gets the `records`, and the peers get LightGBM's `columns` for them."""
    rows = [[None if value != value else value for value in row] for row in columns.tolist()]
    count, width = columns.shape

    def v2(rows):
        data = [value for row in rows for value in row]
        tensor = {"name": "rows", "datatype": "FP64", "shape": [len(rows), width], "data": data}
        return json_request("/v2/models/titanic/infer", {"inputs": [tensor]})

    def both(form, make):
        return {(1, form): make(rows[:1]), (count, form): make(rows)}

    def uvicorn(app, *options):
        return [
            sys.executable,
            "-m",
            "uvicorn",
            app,
            "--port={port}",
            "--no-access-log",
            f"--app-dir={PEERS}",
            *options,
        ]

    settings = {"name": "titanic", "implementation": "mlserver_lightgbm.LightGBMModel"}
    (folder / "model-settings.json").write_text(json.dumps(settings))
    tensors = list(named_tensors(model.schema, records))
    one_record = {(1, "JSON"): json_request("/predict", records[0])}
    return [
        Contender(
            "Lifebelt",
            [LIFEBELT, "serve", "--port={port}"],
            {
                (1, "named, with tree contributions"): one_record[1, "JSON"],
                (count, "named, `explain=none`"): json_request("/predict?explain=none", records),
                (count, "binary V2"): binary_request(tensors, model.file.name),
            },
            {"LIFEBELT_ACCESS_LOG": "false"},
            is_peer=False,
        ),
        Contender(
            "MLServer",
            [
                "sh",
                "-c",
                'MLSERVER_HTTP_PORT={port} exec "$0" start .',
                programs("mlserver") / "mlserver",
            ],
            both("JSON V2", v2),
            {
                "MLSERVER_HOST": "127.0.0.1",
                "MLSERVER_GRPC_PORT": str(free_port()),
                "MLSERVER_METRICS_ENDPOINT": "",
                "MLSERVER_PARALLEL_WORKERS": "0",
                "MLSERVER_DEBUG": "false",
                "MLSERVER_GZIP_ENABLED": "false",
            },
            environment="mlserver",
        ),
        Contender(
            "KServe",
            [programs("kserve") / "python", PEERS / "kserve_server.py", "{port}"],
            {
                **both(
                    "JSON V1",
                    lambda rows: json_request("/v1/models/titanic:predict", {"instances": rows}),
                ),
                (count, "binary V2"): binary_request(
                    [("rows", "FP64", [count, width], columns.tobytes())]
                ),
            },
            environment="kserve",
        ),
        Contender(
            "BentoML",
            [
                programs("bentoml") / "bentoml",
                "serve",
                "bentoml_service:Titanic",
                "--host=127.0.0.1",
                "--port={port}",
            ],
            both("JSON", lambda rows: json_request("/predict", {"rows": rows})),
            {
                "BENTOML_DO_NOT_TRACK": "true",
                "BENTOML_HOME": str(folder / "bentoml"),
                "PYTHONPATH": str(PEERS),
            },
            environment="bentoml",
        ),
        Contender(
            "The usual tutorial",
            uvicorn("tutorial:app"),
            {
                (1, "JSON"): json_request(
                    "/predict", {f"Column_{i}": x for i, x in enumerate(rows[0])}
                )
            },
        ),
        Contender(
            "Empty FastAPI route",
            uvicorn("ceilings:empty"),
            one_record,
            is_peer=False,
            scores=False,
        ),
        Contender(
            "Bare ASGI",
            uvicorn("ceilings:bare", "--lifespan=off"),
            one_record,
            is_peer=False,
            scores=False,
        ),
    ]


def sums_of_trees(response, base_log_odds):
    """Any contender's answer as LightGBM's raw scores, which is what the peers give."""
    length = int(response.headers.get(HEADER_LENGTH, len(response.content)))
    body, start = json.loads(response.content[:length]), length
    if "outputs" in body:
        for output in body["outputs"]:
            size = (output.get("parameters") or {}).get("binary_data_size", 0)
            if output["name"] not in ("probability", "prediction"):
                values = (
                    np.frombuffer(response.content[start : start + size])
                    if size
                    else output["data"]
                )
                return np.ravel(values) - base_log_odds * (output["name"] == "log_odds")
            start += size
    if "predictions" in body:
        return body["predictions"]
    answers = body if isinstance(body, list) else [body]
    return [
        each["log_odds"] - base_log_odds if isinstance(each, dict) else each for each in answers
    ]
