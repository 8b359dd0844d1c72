"""POST /v2/models/{name}/infer."""

from functools import lru_cache, partial
from itertools import repeat
from typing import Any
from urllib.parse import parse_qs

import numpy as np
from pydantic import TypeAdapter, ValidationError

from lifebelt.model.errors import OptionError
from lifebelt.model.json_text import to_json
from lifebelt.model.options import Options
from lifebelt.model.predictions import Predictions
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.columns import Column, as_values
from lifebelt.model.records.encoder import ID
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt, listing, shorten
from lifebelt.service.http.json_body import parse_json
from lifebelt.service.http.replies import Reply
from lifebelt.service.limits import QUICK_BODY, Lane, choose_lane
from lifebelt.service.models.data_plane import DataPlane, Sent
from lifebelt.service.routes.scoring import ScoringRequest
from lifebelt.service.routes.v2.shapes import InferRequest, output_tensors
from lifebelt.service.routes.v2.tensors import (
    count_records,
    malformed,
    read_tensors,
    stated_records,
    to_binary,
)
from lifebelt.service.telemetry.observer import IS_RETRY, REQUEST_ID

_HEADER_LENGTH = b"inference-header-content-length"
_LONGEST_LENGTH = 18  # digits
_DEFAULT_OUTPUTS = ("probability", "prediction", "log_odds")
_MOST_ARRAYS = 500_000  # in JSON, the shape [records, 1] may nest an array per element
_MESSAGE = TypeAdapter(InferRequest)
_PLAIN = Options(explain="none")


async def infer(request: ScoringRequest) -> Reply:
    _is_what_if(request.scope["query_string"])  # refuses a wrong query before the body is parsed
    if len(request.body) > QUICK_BODY:
        # Before the request takes a place in the queue.
        request.plane.check_size(stated_records(request.body[: _json_length(request)]), _PLAIN)
        return await request.reservation.run(Lane.BATCH, lambda: _answer(request, *_parse(request)))
    # Even a small body can hold many records, so parse it and count them to choose a lane.
    message, binary = _parse(request)
    records = count_records(message["inputs"])
    lane = choose_lane(len(request.body), records, request.plane.predictor, _PLAIN)
    return await request.reservation.run(lane, partial(_answer, request, message, binary))


def _json_length(request: ScoringRequest) -> int:
    body = request.body
    stated = dict(request.scope["headers"]).get(_HEADER_LENGTH, b"%d" % len(body))
    if not stated.isdigit() or len(stated) > _LONGEST_LENGTH or int(stated) > len(body):
        raise malformed("Inference-Header-Content-Length must be the length of the JSON part")
    return int(stated)


def _parse(request: ScoringRequest) -> tuple[InferRequest, bytes]:
    """The body's JSON part, and the binary tensors that follow it."""
    body, length = request.body, _json_length(request)
    _, values = request.plane.parsing_limits
    document = parse_json(body[:length], min(values, _MOST_ARRAYS), values, nan_allowed=True)
    try:
        return _MESSAGE.validate_python(document), body[length:]
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(shorten(str(step)) for step in first["loc"]) or "the body"
        raise malformed(f"{place}: {first['msg'].lower()}") from None


def _answer(request: ScoringRequest, message: InferRequest, binary: bytes) -> Reply:
    plane, inputs = request.plane, message["inputs"]
    records = count_records(inputs)
    wanted = _wanted_outputs(message, plane.predictor)
    options = _options(request, message, "tree_contributions" in wanted)
    plane.check_size(records, options)  # early, so that oversized tensors are never read
    names = [tensor["name"] for tensor in inputs]
    tensors = list(zip(names, read_tensors(inputs, records, binary), strict=True))
    # V2 does not echo a record's id, so an id tensor is logged but not validated.
    role_of = plane.predictor.encoder.role_of
    fields = [(name, column) for name, column in tensors if role_of(name) is not ID]
    batch = plane.encode_columns(fields, records, options)
    write = partial(_write, plane, message, wanted)
    return plane.score(batch, options, write, partial(_as_sent, request, tensors))


def _write(
    plane: DataPlane,
    message: InferRequest,
    wanted: dict[str, bool],
    predictions: Predictions,
    warnings: int,
) -> tuple[Reply, Floats]:
    predictor, probability = plane.predictor, predictions.probability
    response: dict[str, Any] = {"model_name": plane.name, "model_version": predictor.id}
    if message.get("id") is not None:
        response["id"] = message["id"]
    tensors = output_tensors(len(probability), predictor.scorer.trees)
    outputs, blobs = [], []
    for name, as_binary in wanted.items():
        column = np.asarray(getattr(predictions, name))
        values = column.ravel() if column.dtype == np.float64 else column.tolist()
        if as_binary:
            blobs.append(to_binary(values))
            outputs.append({**tensors[name], "parameters": {"binary_data_size": len(blobs[-1])}})
        else:
            outputs.append({**tensors[name], "data": values})
    text = to_json({**response, "parameters": {"warnings": warnings}, "outputs": outputs})
    if not blobs:
        return Reply(text), probability
    headers = [(b"content-type", b"application/octet-stream"), (_HEADER_LENGTH, b"%d" % len(text))]
    return Reply(b"".join((text, *blobs)), headers), probability


def _options(request: ScoringRequest, message: InferRequest, with_trees: bool) -> Options:
    parameters = message.get("parameters") or {}
    given = {name: parameters[name] for name in ("threshold", "what_if") if name in parameters}
    if _is_what_if(request.scope["query_string"]):
        given["what_if"] = True
    if not given and not with_trees:
        return _PLAIN
    return Options(explain="trees" if with_trees else "none", **given)


@lru_cache(256)
def _is_what_if(query: bytes) -> bool:
    """Reads the query. Any other parameter is ignored, since gateways add their own."""
    parameters = parse_qs(query.decode("latin-1"), keep_blank_values=True)
    if "threshold" in parameters:
        raise malformed(
            "the query cannot change the model's own threshold; use parameters.threshold"
        )
    given, *others = parameters.get("what_if", ["false"])
    if others:
        raise OptionError("what_if", "is given twice; keep one")
    return Options(what_if=given).what_if


def _wanted_outputs(message: InferRequest, predictor: Predictor) -> dict[str, bool]:
    """Each output's name, and whether it is to be binary."""
    all_binary = (message.get("parameters") or {}).get("binary_data_output") is True
    known = output_tensors(0, 0)
    wanted = {}
    for output in message.get("outputs") or ():
        name, parameters = output["name"], output.get("parameters") or {}
        if name not in known:
            raise malformed(f"no output is named {excerpt(name)}; ask for {listing(known)}")
        wanted[name] = parameters.get("binary_data", all_binary) is True
    usual = (*_DEFAULT_OUTPUTS, "threshold") if predictor.schema.cost else _DEFAULT_OUTPUTS
    return wanted or dict.fromkeys(usual, all_binary)


def _as_sent(request: ScoringRequest, tensors: list[tuple[str, Column]]) -> Sent:
    columns = {name: as_values(column) for name, column in tensors}
    records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    role_of = request.plane.predictor.encoder.role_of
    ids = next((values for name, values in columns.items() if role_of(name) is ID), None)
    return Sent(repeat(request.scope[REQUEST_ID]), repeat(IS_RETRY in request.scope), records, ids)
