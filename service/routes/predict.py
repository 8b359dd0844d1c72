"""POST /predict."""

import codecs
from collections.abc import Sequence
from functools import partial

import msgspec
import numpy as np

from lifebelt.model.json_text import extend_array, to_json
from lifebelt.model.options import Options
from lifebelt.model.predictions import Predictions
from lifebelt.model.records.encoder import Batch, WrongName
from lifebelt.model.schema import Floats
from lifebelt.service.capacity import Lane, choose_lane
from lifebelt.service.gathering import FEWEST_GATHERED
from lifebelt.service.http.connection import IN_FLIGHT
from lifebelt.service.http.json_body import count, is_crowded, parse_json
from lifebelt.service.http.observer import REQUEST_ID
from lifebelt.service.http.refusal import Refusal, refuse_problems
from lifebelt.service.http.replies import Reply
from lifebelt.service.http.uniform_array import first_keys, parse_columns
from lifebelt.service.recorder import Sent
from lifebelt.service.routes.limits import check_size, parsing_limits
from lifebelt.service.routes.query import read_options
from lifebelt.service.routes.scoring import ScoringRequest

_RAW_ITEMS = msgspec.json.Decoder(list[msgspec.Raw])


async def predict(request: ScoringRequest) -> Reply:
    options = read_options(request.scope["query_string"])
    most_records = count(request.body, b"{")  # each opens with a brace
    lane = choose_lane(len(request.body), most_records, request.predictor, options)
    is_busy = len(request.scope.get(IN_FLIGHT, ())) >= FEWEST_GATHERED
    if is_busy and lane is Lane.RECORD and request.body.startswith(b"{"):
        # Only records for the same model, with the same options, share a batch.
        key = (request.predictor, request.scope["query_string"])
        reply = await request.worker.gatherer.submit(key, request, _answer_together)
        if reply:
            return reply
    return await request.claim.run(lane, partial(_answer, request, options))


def _answer(request: ScoringRequest, options: Options) -> Reply:
    predictor, settings = request.predictor, request.worker.settings
    batch, is_array = _encode_uniform_array(request, options), True
    if batch is None:
        document = parse_json(request.body, *parsing_limits(predictor, settings))
        is_array = isinstance(document, list)
        records = document if is_array else [document]
        check_size(len(records), predictor, options, settings)
        batch = predictor.encoder.encode_records(records)
    refuse_problems(batch.findings.problems(), indexed=is_array)
    predictions = predictor.predict(batch, options)
    if is_array:
        reply, probabilities = _array_reply(predictions, settings.max_pending_bytes)
    else:
        reply, probabilities = Reply(to_json(predictions.answers()[0])), predictions.probability
    sent = partial(_as_sent, [request])
    request.worker.recorder.record(predictor, batch, options, probabilities, sent)
    return reply


def _answer_together(requests: Sequence[ScoringRequest]) -> list[Reply] | None:
    """Replies to requests of one record each. None if any is refused, which it must hear alone."""
    first = requests[0]
    predictor, settings = first.predictor, first.worker.settings
    options = read_options(first.scope["query_string"])
    limits = parsing_limits(predictor, settings)
    try:
        check_size(1, predictor, options, settings)
        records = [parse_json(request.body, *limits) for request in requests]
    except Refusal:
        return None
    batch = predictor.encoder.encode_records(records)
    if any(batch.findings.problems()):
        return None
    predictions = predictor.predict(batch, options)
    replies = [Reply(to_json(answer)) for answer in predictions.answers()]
    sent = partial(_as_sent, requests)
    first.worker.recorder.record(predictor, batch, options, predictions.probability, sent)
    return replies


def _as_sent(requests: Sequence[ScoringRequest]) -> Sent:
    """The records' own text, each on one line. In valid JSON a line break is only ever a space."""
    request_ids: list[str] = []
    records: list[msgspec.Raw] = []
    for request in requests:
        text = request.body.removeprefix(codecs.BOM_UTF8).strip()
        text = text.replace(b"\r", b"").replace(b"\n", b"")
        its_records = _RAW_ITEMS.decode(text) if text.startswith(b"[") else [msgspec.Raw(text)]
        request_ids += [request.scope[REQUEST_ID]] * len(its_records)
        records += its_records
    return Sent(request_ids, records)


def _encode_uniform_array(request: ScoringRequest, options: Options) -> Batch | None:
    """The usual batch, whose records all have the same fields. None for any other body."""
    body, predictor, settings = request.body, request.predictor, request.worker.settings
    if not body.startswith(b"[") or is_crowded(body, *parsing_limits(predictor, settings)):
        return None
    keys = first_keys(body)
    try:
        names = predictor.encoder.names_by_role(keys)
    except WrongName:
        return None
    columns = parse_columns(body, keys) if names else None
    if not names or not columns:
        return None
    records = len(columns[0])
    check_size(records, predictor, options, settings)
    return predictor.encoder.encode_named_columns(list(zip(keys, columns, strict=True)), records)


def _array_reply(predictions: Predictions, most_bytes: int) -> tuple[Reply, Floats]:
    """Written a block at a time, which bounds the memory and lets other threads run."""
    body = bytearray()
    probabilities = []
    for block in predictions.blocks():
        extend_array(body, block.answers())
        probabilities.append(block.probability)
        if len(body) > most_bytes:
            message = "the answer would be too large; send fewer records, or explain less"
            raise Refusal.of(413, "answer_too_large", message)
    return Reply(body), np.concatenate(probabilities)
