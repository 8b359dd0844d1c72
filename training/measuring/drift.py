"""Streams a table, and compares it with the rows that a model was trained on."""

from pathlib import Path

import numpy as np

from lifebelt.model.atomic import check_distinct, write_atomically
from lifebelt.model.drift.result import Drift, judge
from lifebelt.model.drift.tally import Observed, Tally
from lifebelt.model.errors import LifebeltError
from lifebelt.model.options import Options
from lifebelt.model.predictions import predict
from lifebelt.model.predictor import Predictor
from lifebelt.model.reporter import Reporter
from lifebelt.tables.reading import DataSource
from lifebelt.tables.reading.prediction_log import without_what_ifs
from lifebelt.tables.records import TableEncoder


def measure_drift(
    predictor: Predictor, source: DataSource, report: Path | None, reporter: Reporter
) -> Drift:
    check_distinct({"report": report}, {"DATA": source.data, "the model file": predictor.path})
    tally = _count(predictor, source, reporter)
    drift = judge(tally)
    if report:
        from lifebelt.training.report.drift_page import render_drift  # matplotlib is slow to load

        with write_atomically(report) as stream:
            stream.write(render_drift(predictor, tally, drift).encode())
    return drift


def _count(predictor: Predictor, source: DataSource, reporter: Reporter) -> Tally:
    tally = Tally(predictor)
    encoder = TableEncoder(predictor.encoder, source.decimal, reporter)
    refused = 0
    first_error = None
    for chunk in map(without_what_ifs, source.chunks(predictor.encoder.roles.meanings, reporter)):
        batch = encoder.encode(chunk.widened(predictor.exact_float32))
        is_valid = np.ones(len(chunk), bool)
        for problem in batch.findings.problems():
            is_valid[problem.row] = False
            first_error = first_error or chunk.error(
                problem.row, encoder.column_of(problem), problem.message
            )
        refused += int((~is_valid).sum())
        batch = batch.take(np.flatnonzero(is_valid))
        probability = predict(predictor, batch, Options(explain="none")).probability
        tally.add(Observed.of(predictor, batch, probability))
    if refused:
        message = (
            f"{refused:,} rows would be refused, and are not counted. The first is {first_error}"
        )
        if not tally.rows:
            raise LifebeltError(message)
        reporter.warn(message)
    return tally
