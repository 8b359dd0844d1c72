"""POST /predict."""

import codecs
from collections.abc import Sequence
from functools import partial

import msgspec
import numpy as np

from lifebelt.model.json_text import extend_array, to_json
from lifebelt.model.options import Options
from lifebelt.model.predictions import Predictions
from lifebelt.model.records.batch import Batch
from lifebelt.model.values import Floats
from lifebelt.service.http.json_body import (
    count,
    count_objects,
    may_exceed_limits,
    parse_columns,
    parse_json,
)
from lifebelt.service.http.replies import Refusal, Reply
from lifebelt.service.http.uvicorn_extensions import IN_FLIGHT
from lifebelt.service.limits import Lane, choose_lane
from lifebelt.service.models.batching import MIN_BATCH_SIZE
from lifebelt.service.models.data_plane import AsSent, DataPlane, Sent
from lifebelt.service.routes.scoring import ScoringRequest, read_options
from lifebelt.service.telemetry.observer import IS_RETRY, REQUEST_ID

_RAW_ITEMS = msgspec.json.Decoder(list[msgspec.Raw])
# An answer's size is projected from its first blocks, once they fill this share of the limit.
_SAMPLE = 1 / 64
_MARGIN = 1.25  # for the projection's error


async def predict(request: ScoringRequest) -> Reply:
    query = request.scope["query_string"]
    options = read_options(query)
    most_records = count(request.body, b"{")  # each record opens with a brace
    lane = choose_lane(len(request.body), most_records, request.plane.predictor, options)
    if most_records > 1 and lane is not Lane.SMALL_BATCH:
        _refuse_too_many(request, most_records, options)
    is_busy = len(request.scope.get(IN_FLIGHT, ())) >= MIN_BATCH_SIZE
    if is_busy and lane is Lane.RECORD and request.body.startswith(b"{"):
        # The query is the key, so that only records with the same options share a batch.
        reply = await request.plane.batcher.submit(query, request, _answer_as_batch)
        if reply:
            return reply
    return await request.reservation.run(lane, partial(_answer, request, options))


def _refuse_too_many(request: ScoringRequest, most_records: int, options: Options) -> None:
    """Refuses before the request is parsed, or takes a place in a queue."""
    plane = request.plane
    if most_records > plane.parsing_limits[0]:
        return  # too many even to count here, and `parse_json` refuses them unparsed
    try:
        plane.check_size(most_records, options)
    except Refusal:  # but some of the braces may be in texts
        plane.check_size(count_objects(request.body), options)


def _answer(request: ScoringRequest, options: Options) -> Reply:
    plane, body = request.plane, request.body
    sent = partial(_as_sent, [request])
    batch = _usual_batch(request, options) if body.startswith(b"[") else None
    if batch is None:
        document = parse_json(body, *plane.parsing_limits)
        if not isinstance(document, list):
            return _answer_record(plane, document, options, sent)
        batch = plane.encode_records(document, options)
    write = partial(_write_array, plane.settings.max_pending_bytes, len(batch.matrix))
    return plane.score(batch, options, write, sent)


def _usual_batch(request: ScoringRequest, options: Options) -> Batch | None:
    """Valid records with the same keys, read by column. None for any other body."""
    plane, body = request.plane, request.body
    if may_exceed_limits(body, *plane.parsing_limits):
        return None
    if not (columns := parse_columns(body, plane.predictor.encoder)):
        return None
    batch = plane.encode_columns(columns, len(columns[0][1]), options)
    # An error quotes a value as it was sent, and a column of floats cannot tell 5 from 5.0.
    return None if any(batch.findings.problems()) else batch


def _answer_record(plane: DataPlane, record: object, options: Options, sent: AsSent) -> Reply:
    batch = plane.encode_records([record], options)
    if "paths" in options.explain:  # the one answer that can be huge for a single record
        write = partial(_write_one, plane.settings.max_pending_bytes)
        return plane.score(batch, options, write, sent, indexed=False)
    return plane.score(batch, options, _write_each, sent, indexed=False)[0]


def _answer_as_batch(requests: Sequence[ScoringRequest]) -> list[Reply] | None:
    """Scores requests of one record each as a single batch.

    Returns None if any record is invalid, or the batch is too large. The caller then scores each
    separately, so that each gets its own answer or error.
    """
    plane = requests[0].plane
    options = read_options(requests[0].scope["query_string"])
    try:
        records = [parse_json(request.body, *plane.parsing_limits) for request in requests]
        batch = plane.encode_records(records, options)
        return plane.score(batch, options, _write_each, partial(_as_sent, requests))
    except Refusal:
        return None


def _write_each(predictions: Predictions, _warnings: int) -> tuple[list[Reply], Floats]:
    return [Reply(to_json(answer)) for answer in predictions.answers()], predictions.probability


def _write_one(most_bytes: int, predictions: Predictions, warnings: int) -> tuple[Reply, Floats]:
    array, probability = _write_array(most_bytes, 1, predictions, warnings)
    return Reply(array.body[1:-1]), probability


def _write_array(
    most_bytes: int, records: int, predictions: Predictions, _warnings: int
) -> tuple[Reply, Floats]:
    """Writes a block of answers at a time, which bounds the memory and lets other threads run."""
    body = bytearray()
    probabilities = []
    written = 0
    for block in predictions.blocks():
        extend_array(body, block.answers())
        probabilities.append(block.probability)
        written += len(block.probability)
        projected = (
            len(body) * records / written if len(body) > _SAMPLE * most_bytes and written else 0
        )
        if len(body) > most_bytes or projected > _MARGIN * most_bytes:
            message = "the answer would be too large; send fewer records, or explain less"
            raise Refusal.of(413, "answer_too_large", message)
    return Reply(body), np.concatenate(probabilities)


def _as_sent(requests: Sequence[ScoringRequest]) -> Sent:
    """Each record's JSON text as it was sent, on one line."""
    request_ids: list[str] = []
    retries: list[bool] = []
    records: list[msgspec.Raw] = []
    for request in requests:
        text = request.body.removeprefix(codecs.BOM_UTF8).strip()
        # Valid JSON has no raw line break inside a string, so removing them changes no value.
        text = text.replace(b"\r", b"").replace(b"\n", b"")
        its_records = _RAW_ITEMS.decode(text) if text.startswith(b"[") else [msgspec.Raw(text)]
        request_ids += [request.scope[REQUEST_ID]] * len(its_records)
        retries += [IS_RETRY in request.scope] * len(its_records)
        records += its_records
    return Sent(request_ids, retries, records)
