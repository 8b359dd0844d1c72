"""Streams a table, and compares it with the rows that a model was trained on, or a reference."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lifebelt.model.atomic import check_distinct, write_atomically
from lifebelt.model.drift.judging import judge
from lifebelt.model.drift.result import FEWEST_ROWS
from lifebelt.model.drift.tally import Observed, Tally, distributions_of
from lifebelt.model.options import Options
from lifebelt.model.predictions import predict
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.batch import Batch
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import Floats
from lifebelt.monitoring.drift_alarm import standing_alarm
from lifebelt.monitoring.drift_result import DriftOverTime
from lifebelt.monitoring.drift_rows import chunks_in_window, open_chunks, read_chunks
from lifebelt.monitoring.external import AnyModel, ExternalModel
from lifebelt.monitoring.reference_table import ReferenceTable
from lifebelt.monitoring.refusals import Refusals
from lifebelt.monitoring.served import LoggedModels
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.periods import Timing, check_period_count, rows_by_period
from lifebelt.tables.reading import DataSource
from lifebelt.tables.table import Table


def measure_drift(
    baseline: Predictor | ReferenceTable,
    source: DataSource,
    timing: Timing,
    report: Path | None,
    reporter: Reporter,
) -> DriftOverTime:
    predictor, first, others = _open(baseline, source, timing, report, reporter)
    whole, models, every = Tally(predictor), LoggedModels(), timing.every
    tallies: dict[float, Tally] = defaultdict(lambda: Tally(predictor))
    refusals, dialect = Refusals(every, score=predictor.score), Dialect.of(source.reading)
    chunks = chunks_in_window(first, others, predictor.schema, dialect, timing, reporter)
    for chunk, batch, times, weights in read_chunks(predictor, chunks, dialect, refusals, reporter):
        models.add(chunk)
        probability = _probability(predictor, batch)
        whole.add(Observed.of(predictor, batch, probability), weights)
        if every:
            for start, rows in rows_by_period(times, every):
                part = None if probability is None else probability[rows]
                observed = Observed.of(predictor, batch.take(rows), part)
                tallies[start].add(observed, weights[rows])
                check_period_count(len(tallies), every)

    drift = judge(whole)
    own_notes = predictor.notes if isinstance(predictor, ExternalModel) else ()
    notes = [*models.notes(predictor.schema), *own_notes, *drift.notes]
    drift = drift.model_copy(update={"notes": notes})
    periods = {start: judge(tallies[start]) for start in sorted(tallies)}
    doubt = predictor.doubt if isinstance(predictor, ExternalModel) else None
    alarm = standing_alarm(tallies, periods)
    result = DriftOverTime(drift, refusals, every, periods, alarm, doubt)
    if every and not result.latest():
        reporter.warn(
            f"No {every} has the {FEWEST_ROWS} rows that it takes to tell drift from chance, so "
            f"none is judged. Choose longer periods, or leave out {reporter.option('every')}."
        )
    if report:
        from lifebelt.monitoring.report.drift_page import render_drift  # matplotlib is slow to load

        with write_atomically(report) as stream:
            stream.write(
                render_drift(predictor, whole, tallies, result, reporter.warnings).encode()
            )
    return result


def _open(
    baseline: Predictor | ReferenceTable,
    source: DataSource,
    timing: Timing,
    report: Path | None,
    reporter: Reporter,
) -> tuple[AnyModel, Table, Iterator[Table]]:
    """What the rows are compared with, their first chunk, and the others."""
    check = partial(check_distinct, {"report": report}, report=".html")
    if isinstance(baseline, Predictor):
        check({"DATA": source.data, "the model file": baseline.path})
        distributions_of(baseline)  # so that an old file is refused before any row is read
        return baseline, *open_chunks(source, baseline.encoder.roles.meanings, timing, reporter)
    check({"DATA": source.data, "the reference": baseline.source.data})
    table = baseline.read(reporter)
    first, others = open_chunks(source, table.columns, timing, reporter)
    return baseline.model_for(table, first, reporter), first, others


def _probability(model: AnyModel, batch: Batch) -> Floats | None:
    if isinstance(model, Predictor):
        return predict(model, batch, Options(explain="none")).probability
    return None if model.score is None else batch.matrix[:, model.encoder.places[model.score]]
