"""A saved model, measured on a labelled table, alone or against another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.atomic import check_distinct, write_atomically
from lifebelt.model.errors import LifebeltError
from lifebelt.model.metrics import HEADLINE
from lifebelt.model.odds import sigmoid
from lifebelt.model.options import Options
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.names import Names
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt, percent
from lifebelt.monitoring.results import Comparison, Difference, Evaluation, Measurement
from lifebelt.monitoring.segment_columns import segments_by
from lifebelt.monitoring.served import (
    LoggedModels,
    measure_served,
    other_model_warning,
    served_scores,
)
from lifebelt.tables.periods import rows_by_period
from lifebelt.tables.reading import DataSource
from lifebelt.tables.records import report_warnings
from lifebelt.tables.table import Table
from lifebelt.training.columns.column import TrainingColumn
from lifebelt.training.dataset import Dataset
from lifebelt.training.loading.labelled import encode_rows, keep_labelled, labels_for
from lifebelt.training.loading.per_row import read_groups, read_weights
from lifebelt.training.loading.selection import Selection, select_rows
from lifebelt.training.measuring.doubts import catches_almost_nothing
from lifebelt.training.measuring.metrics import (
    RESAMPLES,
    Scores,
    interval_of,
    per_class,
)
from lifebelt.training.measuring.overlap import training_overlap

UNFAIR_OVERLAP = 0.02  # of the rows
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


def evaluate(
    predictor: Predictor, source: DataSource, options: EvaluationOptions, reporter: Reporter
) -> Evaluation:
    options = replace(options, threshold=Options(threshold=options.threshold).threshold)
    against, schema, every = options.against, predictor.schema, options.selection.timing.every
    inputs = {
        "DATA": source.data,
        "the outcomes": options.selection.labels,
        "the model file": predictor.path,
        "the other model": against and against.path,
    }
    check_distinct({"report": options.report}, inputs)
    expected = predictor.encoder.roles.meanings
    selected = select_rows(source, expected, schema.target, schema, options.selection, reporter)
    models = LoggedModels()
    models.add(selected.table)
    for note in models.notes(schema):
        reporter.warn(note)

    table, labels = keep_labelled(selected.table, schema, reporter)
    predictors = [predictor, against] if against else [predictor]
    datasets = _same_rows(table, labels, predictors, options, source.decimal, reporter)
    measure = partial(_evaluate_rows, predictor, table, options, source.decimal)
    rows_of_period = {}
    if every and selected.times is not None:
        has_label = ~np.isnan(labels_for(selected.table, schema.target, schema))
        rows_of_period = dict(rows_by_period(selected.times[has_label][datasets[0].rows], every))
    whole, scores = measure(datasets, RESAMPLES, reporter)
    if whole.served and (warning := other_model_warning(whole.served, predictor)):
        reporter.warn(warning)

    periods, period_scores = {}, {}
    for start, rows in rows_of_period.items():
        resamples = _RESAMPLES_OF_ALL_PERIODS // len(rows_of_period)
        # Its reporter is silent, since the warnings were given for the whole table.
        parts = [each.take(rows) for each in datasets]
        periods[start], period_scores[start] = measure(parts, resamples, Reporter())
    result = replace(whole, labels=selected.counts, every=every, periods=periods)
    if options.report:
        # Imported here, since matplotlib is slow to load.
        from lifebelt.monitoring.report.evaluation_page import render_evaluation

        page = render_evaluation(
            predictor, result, scores, period_scores, table.name, reporter.warnings
        )
        with write_atomically(options.report) as stream:
            stream.write(page.encode())
    return result


def _evaluate_rows(
    predictor: Predictor,
    table: Table,
    options: EvaluationOptions,
    decimal: str | None,
    datasets: Sequence[Dataset],
    resamples: int,
    reporter: Reporter,
) -> tuple[Evaluation, Scores]:
    """`datasets` hold the same rows of `table`: for the model, and for any other."""
    ours, scores = _measure(predictor, datasets[0], options.threshold, resamples, reporter)
    logged = served_scores(table, datasets[0])
    segments = segments_by(options.by, table, scores, logged, decimal, reporter)
    comparison = None
    if other := options.against:
        theirs, their_scores = _measure(other, datasets[1], options.threshold, resamples, reporter)
        comparison = _compare(ours, theirs, scores, their_scores)
    served = measure_served(table, logged) if logged else None
    return Evaluation(ours, comparison, segments, served), scores


def _same_rows(
    table: Table,
    labels: Floats,
    predictors: Sequence[Predictor],
    options: EvaluationOptions,
    decimal: str | None,
    reporter: Reporter,
) -> list[Dataset]:
    """The rows that every model can score, as each one encodes them."""
    first = predictors[0].schema
    for other in predictors[1:]:
        if not np.array_equal(labels_for(table, first.target, other.schema), labels):
            raise LifebeltError(
                f"One model predicts {excerpt(first.positive)} and the other "
                f"{excerpt(other.schema.positive)}. Train them with the same positive outcome."
            )
    encoded = [
        encode_rows(table.widened(each.exact_float32), labels, each.schema, decimal, reporter)
        for each in predictors
    ]
    report_warnings(encoded[0].warnings, reporter)
    shared = np.intersect1d(encoded[0].data.rows, encoded[-1].data.rows)
    schemas = [each.schema for each in predictors]
    weights, groups = _weights_and_groups(table, labels, schemas, options, decimal, reporter)
    if weights is not None:
        shared = shared[weights[shared] > 0]
    if not len(shared):
        raise LifebeltError(f"{table.name} has no row that both models can score.")
    return [
        replace(
            each.data.take(np.isin(each.data.rows, shared)),
            weights=None if weights is None else weights[shared],
            groups=None if groups is None else groups[shared],
        )
        for each in encoded
    ]


def _weights_and_groups(
    table: Table,
    labels: Floats,
    schemas: Sequence[Schema],
    options: EvaluationOptions,
    decimal: str | None,
    reporter: Reporter,
) -> tuple[Floats | None, NDArray[np.intp] | None]:
    """Groups default to the models' own. Weights do not, since these rows may be unsampled."""
    present = Names({name: name for name in table.columns})

    def column(name: str) -> TrainingColumn:
        return TrainingColumn(table, table.find_column(name), labels, reporter)

    own_weight = present.find(schemas[0].weight or "")
    if own_weight and options.weight is None:
        reporter.warn(
            f"Training weighted its rows by {excerpt(own_weight)}, but here each row counts "
            f"once. If these rows were sampled too, give {reporter.option('weight', own_weight)}."
        )
    own_groups = (present.find(each.group or "") for each in schemas)
    group = options.group if options.group is not None else next(filter(None, own_groups), None)
    return (
        None if options.weight is None else read_weights(column(options.weight), decimal),
        None if group is None else read_groups(column(group)),
    )


def _measure(
    predictor: Predictor, rows: Dataset, threshold: float | None, resamples: int, reporter: Reporter
) -> tuple[Measurement, Scores]:
    file, schema = predictor.file, predictor.schema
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
    limits: float | Floats = predictor.threshold if threshold is None else threshold
    if schema.cost and threshold is None:
        limits = schema.cost.thresholds(rows.amounts)
    log_odds = file.base_log_odds + predictor.scorer.totals(rows.matrix)
    scores = Scores(rows, log_odds, sigmoid(log_odds) >= limits, most_resamples=resamples)
    metrics = scores.metrics()
    if doubt := catches_almost_nothing(metrics, schema.positive):
        reporter.warn(
            f"{doubt} The gains show what a lower {reporter.option('threshold')} catches."
        )
    outcomes = schema.negative, schema.positive
    return Measurement(
        **dict(metrics),
        model=predictor.id,
        threshold=predictor.threshold if threshold is None else threshold,
        is_per_record=threshold is None and schema.cost is not None,
        classes=dict(zip(outcomes, per_class(metrics.confusion), strict=True)),
        intervals=scores.intervals(),
        training_overlap=overlap,
    ), scores


def _compare(ours: Measurement, theirs: Measurement, a: Scores, b: Scores) -> Comparison:
    """Both were resampled with the same seed, so each pair of resamples has the same rows."""
    differences = {}
    for name in HEADLINE:
        one, other = getattr(ours, name), getattr(theirs, name)
        differences[name] = Difference(
            None if one is None or other is None else one - other,
            interval_of(a.resamples[name] - b.resamples[name]),
        )
    return Comparison(
        against=theirs,
        differences=differences,
        decisions_changed=float(np.mean(a.flagged != b.flagged)),
        verdict=_verdict(ours, theirs, differences["log_loss"]),
    )


def _verdict(ours: Measurement, theirs: Measurement, log_loss: Difference) -> str:
    """Goes by log-loss, which judges the probabilities themselves and needs no threshold."""
    low, high = log_loss.interval or (0.0, 0.0)
    if low <= 0 <= high:
        return "Cannot tell which model is better: the difference in log-loss is within chance."
    better, worse = (ours, theirs) if high < 0 else (theirs, ours)
    if (better.training_overlap or 0) >= UNFAIR_OVERLAP:
        return (
            f"Cannot tell which model is better: model {better.model} has the lower log-loss, "
            "but was trained on some of these rows. Compare them on rows that neither has seen."
        )
    return (
        f"Model {better.model} is better than model {worse.model}: "
        "its log-loss is lower, beyond chance."
    )
