"""Streams a table, and counts it into a model's training distributions."""

import numpy as np

from lifebelt.model.drift.tally import Tally
from lifebelt.model.errors import LifebeltError
from lifebelt.model.options import Options
from lifebelt.model.predictor import Predictor
from lifebelt.model.reporter import Reporter
from lifebelt.tables.reading import Data, read_chunks
from lifebelt.tables.reading.prediction_log import without_what_ifs
from lifebelt.tables.records import TableEncoder


def tally_table(predictor: Predictor, data: Data, decimal: str | None, reporter: Reporter) -> Tally:
    tally = Tally(predictor)
    encoder = TableEncoder(predictor.encoder, decimal, reporter)
    refused = 0
    first_error = None
    for chunk in map(
        without_what_ifs, read_chunks(data, predictor.encoder.roles.meanings, reporter)
    ):
        batch = encoder.encode(chunk).batch
        is_valid = np.ones(len(chunk), bool)
        for problem in batch.findings.problems():
            is_valid[problem.row] = False
            first_error = first_error or chunk.error(
                problem.row, encoder.column_of(problem), problem.message
            )
        refused += int((~is_valid).sum())
        batch = batch.take(np.flatnonzero(is_valid))
        probability = predictor.predict(batch, Options(explain="none")).probability
        tally.add(predictor.encoder.unfilled(batch), probability)
    if refused:
        message = (
            f"{refused:,} rows would be refused, and are not counted. The first is {first_error}"
        )
        if not tally.rows:
            raise LifebeltError(message)
        reporter.warn(message)
    return tally
