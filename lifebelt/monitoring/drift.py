"""Streams a table, and compares it with the rows that a model was trained on."""

from collections import defaultdict
from pathlib import Path

from lifebelt.model.atomic import check_distinct, write_atomically
from lifebelt.model.drift.result import FEWEST_ROWS, judge
from lifebelt.model.drift.tally import Observed, Tally
from lifebelt.model.options import Options
from lifebelt.model.predictions import predict
from lifebelt.model.predictor import Predictor
from lifebelt.model.reporter import Reporter
from lifebelt.monitoring.drift_alarm import standing_alarm
from lifebelt.monitoring.drift_result import DriftOverTime
from lifebelt.monitoring.drift_rows import read_chunks
from lifebelt.monitoring.refusals import Refusals
from lifebelt.monitoring.served import LoggedModels
from lifebelt.tables.periods import Timing, check_period_count, rows_by_period
from lifebelt.tables.reading import DataSource


def measure_drift(
    predictor: Predictor,
    source: DataSource,
    timing: Timing,
    report: Path | None,
    reporter: Reporter,
) -> DriftOverTime:
    check_distinct(
        {"report": report}, {"DATA": source.data, "the model file": predictor.path}, report=".html"
    )
    whole, models, every = Tally(predictor), LoggedModels(), timing.every
    tallies: dict[float, Tally] = defaultdict(lambda: Tally(predictor))
    refusals = Refusals(every)
    for chunk, batch, times, weights in read_chunks(predictor, source, timing, refusals, reporter):
        models.add(chunk)
        probability = predict(predictor, batch, Options(explain="none")).probability
        whole.add(Observed.of(predictor, batch, probability), weights)
        if every:
            for start, rows in rows_by_period(times, every):
                observed = Observed.of(predictor, batch.take(rows), probability[rows])
                tallies[start].add(observed, weights[rows])
                check_period_count(len(tallies), every)

    drift = judge(whole)
    drift = drift.model_copy(update={"notes": [*models.notes(predictor.schema), *drift.notes]})
    periods = {start: judge(tallies[start]) for start in sorted(tallies)}
    result = DriftOverTime(drift, refusals, every, periods, standing_alarm(tallies, periods))
    if every and not result.latest():
        reporter.warn(
            f"No {every} has the {FEWEST_ROWS} rows that it takes to tell drift from chance, so "
            f"none is judged. Choose longer periods, or leave out {reporter.option('every')}."
        )
    if report:
        from lifebelt.monitoring.report.drift_page import render_drift  # matplotlib is slow to load

        with write_atomically(report) as stream:
            stream.write(render_drift(predictor, whole, result, reporter.warnings).encode())
    return result
