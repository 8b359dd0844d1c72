"""POST /predict."""

from functools import partial

import numpy as np

from lifebelt.model.json_text import extend_array, to_json
from lifebelt.model.options import Options
from lifebelt.model.predictions import Predictions
from lifebelt.model.schema import Floats
from lifebelt.service.capacity import choose_lane
from lifebelt.service.http.json_body import count, parse_json
from lifebelt.service.http.refusal import Refusal, refuse_problems
from lifebelt.service.http.replies import Reply
from lifebelt.service.routes.limits import check_size, parsing_limits
from lifebelt.service.routes.query import read_options
from lifebelt.service.routes.scoring import ScoringRequest


async def predict(request: ScoringRequest) -> Reply:
    options = read_options(request.scope["query_string"])
    most_records = count(request.body, b"{")  # each opens with a brace
    lane = choose_lane(len(request.body), most_records, request.predictor, options)
    return await request.claim.run(lane, partial(_answer, request, options))


def _answer(request: ScoringRequest, options: Options) -> Reply:
    predictor, settings = request.predictor, request.worker.settings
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
    request.worker.monitor.count_predictions(probabilities, batch.findings.warning_counts())
    return reply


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
