"""A saved model or a column of scores, measured on a labelled table, alone or against another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from lifebelt.model.atomic import check_distinct, write_atomically
from lifebelt.model.odds import finite_log_odds
from lifebelt.model.options import Options
from lifebelt.model.predictor import Predictor
from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import percent
from lifebelt.monitoring.comparison import compare, names_of
from lifebelt.monitoring.evaluation_result import Evaluation, Measurement, Results
from lifebelt.monitoring.evaluation_rows import read_rows, select_for
from lifebelt.monitoring.evaluation_verdict import Periods, judge_evaluation
from lifebelt.monitoring.external import AnyModel
from lifebelt.monitoring.score_column import ScoreColumn
from lifebelt.monitoring.segment_columns import measure_segmentations, segmentations_by
from lifebelt.monitoring.served import measure_served, other_model_warning, served_scores
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.periods import rows_by_period
from lifebelt.tables.reading import DataSource
from lifebelt.tables.reading.prediction_log import LOGGED_MODEL
from lifebelt.tables.table import Table
from lifebelt.training.columns.labels import with_favourable
from lifebelt.training.dataset import Dataset
from lifebelt.training.loading.selection import Selection
from lifebelt.training.measuring.checks import catches_almost_nothing
from lifebelt.training.measuring.metrics import RESAMPLES, Scores
from lifebelt.training.measuring.overlap import training_overlap

_RESAMPLES_OF_ALL_PERIODS = 20_000


@dataclass(frozen=True)
class EvaluationOptions:
    selection: Selection
    threshold: float | None = None
    against: Predictor | None = None
    weight: str | None = None
    group: str | None = None
    by: Sequence[str] = ()
    report: Path | None = None
    favourable: str | None = None  # if not the model's own


def evaluate(
    model: Predictor | ScoreColumn,
    source: DataSource,
    options: EvaluationOptions,
    reporter: Reporter,
) -> Evaluation:
    threshold = Options(threshold=options.threshold).threshold
    against, every = options.against, options.selection.timing.every
    inputs = {
        "DATA": source.data,
        "the outcomes": options.selection.labels,
        "the model file": model.path if isinstance(model, Predictor) else None,
        "the other model": against and against.path,
    }
    check_distinct({"report": options.report}, inputs, report=".html")
    predictor, selected = select_for(model, source, options.selection, reporter)
    favourable = with_favourable(predictor.schema, options.favourable).favourable
    options = replace(options, threshold=threshold, favourable=favourable)
    predictors = [predictor, against] if against else [predictor]
    dialect = Dialect.of(source.reading)
    rows = read_rows(predictors, selected, dialect, every, options.weight, options.group, reporter)
    del selected  # `rows` may hold a copy of its table
    if isinstance(model, ScoreColumn):
        model.check_guess(rows.datasets[0], reporter)
    by_period = dict(rows_by_period(rows.times, every)) if every and rows.times is not None else {}

    measure = partial(_results, predictor, rows.table, options, rows.dialect)
    whole = measure(rows.datasets, RESAMPLES, reporter)
    if isinstance(model, Predictor) and whole.served and whole.was_served_by_others:
        reporter.warn(other_model_warning(whole.served, model))
    periods = {}
    for start, taken in by_period.items():
        parts = [each.take(taken) for each in rows.datasets]
        # Its reporter is silent, since the warnings were given for the whole table.
        periods[start] = measure(parts, _RESAMPLES_OF_ALL_PERIODS // len(by_period), Reporter())

    over_time = Periods(every, by_period, periods) if every else None
    verdict = judge_evaluation(whole, rows.refusals, rows.without_outcome, over_time)
    blank = dict(rows_by_period(rows.unlabelled_times, every)) if every else {}
    alone = {
        start: judge_evaluation(each, rows.refusals.within(start), len(blank.get(start, ())))
        for start, each in periods.items()
    }
    if rows.counts and any(each.check == "outcomes" for each in verdict.problems):
        alone = dict.fromkeys(periods, verdict)  # a join does not say which periods lack them
    result = Evaluation(whole, every, periods, rows.counts, rows.refusals, verdict, alone)
    if options.report:
        # Imported here, since matplotlib is slow to load.
        from lifebelt.monitoring.report.evaluation_page import render_evaluation

        page = render_evaluation(predictor, result, rows.table.name, reporter.warnings)
        with write_atomically(options.report) as stream:
            stream.write(page.encode())
    return result


def _results(
    predictor: AnyModel,
    table: Table,
    options: EvaluationOptions,
    dialect: Dialect,
    datasets: Sequence[Dataset],
    resamples: int,
    reporter: Reporter,
) -> Results:
    """`datasets` hold the same rows of `table`: for the model, and for any other."""
    # Both models' mistakes are priced alike: by the first of them that has a cost rule.
    priced = next((each for each in datasets if each.schema.cost), datasets[0])
    segmentations = segmentations_by(options.by, table, datasets[0], dialect, reporter)
    logged = served_scores(table, datasets[0])

    def results_of(model: AnyModel, rows: Dataset) -> Results:
        measurement, scores = _measure(model, rows, priced, options.threshold, resamples, reporter)
        # Each of a log's models is judged by the answers that it gave, as a canary needs.
        judged = {
            name: (segmentation, logged if logged and name == LOGGED_MODEL else scores)
            for name, segmentation in segmentations.items()
        }
        training = model.file.metrics if isinstance(model, Predictor) else None
        return Results(measurement, scores, None, {}, None, training, judged)

    ours = results_of(predictor, datasets[0])
    if options.against:
        other = results_of(options.against, datasets[1])
        path = predictor.path if isinstance(predictor, Predictor) else None
        names = names_of(path, options.against.path)
        comparison = compare(ours.measurement, other.measurement, ours.scores, other.scores, names)
        ours = replace(ours, comparison=comparison, other=other)
    served = measure_served(table, logged) if logged else None
    segments = measure_segmentations(ours.segmentations, options.favourable, reporter)
    return replace(ours, segments=segments, served=served)


def _measure(
    predictor: AnyModel,
    rows: Dataset,
    priced: Dataset,
    threshold: float | None,
    resamples: int,
    reporter: Reporter,
) -> tuple[Measurement, Scores]:
    rule, schema = predictor.rule.overruled_by(threshold), predictor.schema
    if isinstance(predictor, Predictor):
        overlap, given = _overlap(predictor, rows, reporter), None
        log_odds = predictor.log_odds(rows.matrix)
        flagged = rule.flags(log_odds, rows.amounts)
    else:
        overlap, given = None, rows.matrix[:, 0]
        log_odds, flagged = finite_log_odds(given), given >= rule.threshold
    rows, cost = replace(rows, amounts=priced.amounts), priced.schema.cost
    scores = Scores(rows, log_odds, flagged, most_resamples=resamples, cost=cost, probability=given)
    measurement = Measurement.of(scores, predictor.id, rule, overlap)
    advice = f"The gains show what a lower {reporter.option('threshold')} catches."
    if problem := catches_almost_nothing(measurement, schema.positive, advice):
        reporter.warn(problem.text)
    return measurement, scores


def _overlap(predictor: Predictor, rows: Dataset, reporter: Reporter) -> float | None:
    file = predictor.file
    overlap = training_overlap(file, rows)
    if overlap and file.metrics:
        if overlap == 1:
            cause = f"This is model {predictor.id}'s own training file"
        else:
            cause = f"Model {predictor.id} was trained on about {percent(overlap)} of these rows"
        reporter.warn(
            f"{cause}, so these figures flatter it. "
            f"Its out-of-fold log-loss is {file.metrics.log_loss:.3f}."
        )
    return overlap
