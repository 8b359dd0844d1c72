"""A saved model, measured on a labelled table, alone or against another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.metrics import HEADLINE
from lifebelt.model.options import Options
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.encoder import Batch
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Floats
from lifebelt.model.wording import excerpt, percent
from lifebelt.tables.reading import Data, read_table
from lifebelt.tables.reading.prediction_log import without_what_ifs
from lifebelt.tables.records import report_warnings
from lifebelt.tables.table import Table
from lifebelt.training.dataset import Dataset
from lifebelt.training.loading.labelled import encode_rows, keep_labelled, labels_for
from lifebelt.training.loading.late_labels import join_labels
from lifebelt.training.measuring.doubts import catches_almost_nothing
from lifebelt.training.measuring.metrics import Scores, interval_of, per_class
from lifebelt.training.measuring.overlap import training_overlap

_UNFAIR_OVERLAP = 0.02  # of the rows


@dataclass(frozen=True)
class _Measured:
    result: dict[str, Any]
    scores: Scores
    resamples: dict[str, Floats]


def evaluate(
    predictor: Predictor,
    data: Data,
    decimal: str | None,
    reporter: Reporter,
    threshold: float | None = None,
    against: Predictor | None = None,
    labels: "Data | None" = None,
) -> dict[str, Any]:
    options = Options(explain="none", threshold=threshold)
    table = without_what_ifs(read_table(data, predictor.encoder.roles.meanings, reporter))
    joined = {}
    if labels is not None:
        table, joined["labels"] = join_labels(table, labels, predictor.schema, reporter)
    predictors = [predictor, against] if against else [predictor]
    datasets = _same_rows(table, predictors, decimal, reporter)
    ours, *others = (
        _measure(each, rows, options, reporter)
        for each, rows in zip(predictors, datasets, strict=True)
    )
    return {**ours.result, **joined, **(_compare(ours, others[0]) if others else {})}


def _same_rows(
    table: Table, predictors: Sequence[Predictor], decimal: str | None, reporter: Reporter
) -> list[Dataset]:
    """The labelled rows that every model can score, as each one encodes them."""
    first = predictors[0].schema
    table, labels = keep_labelled(table, first, reporter)
    for other in predictors[1:]:
        if not np.array_equal(labels_for(table, first.target, other.schema), labels):
            raise LifebeltError(
                f"One model predicts {excerpt(first.positive)} and the other "
                f"{excerpt(other.schema.positive)}. Train them with the same positive outcome."
            )
    datasets = [encode_rows(table, labels, each.schema, decimal, reporter) for each in predictors]
    report_warnings(datasets[0].warnings, reporter)
    rows = [np.arange(len(table))[each.rows] for each in datasets]
    shared = np.intersect1d(rows[0], rows[-1])
    if not len(shared):
        raise LifebeltError(f"{table.name} has no row that both models can score.")
    return [each.take(np.isin(own, shared)) for each, own in zip(datasets, rows, strict=True)]


def _measure(
    predictor: Predictor, rows: Dataset, options: Options, reporter: Reporter
) -> _Measured:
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
    threshold = predictor.threshold_for(options)
    scores = Scores(
        rows.labels, predictor.predict(Batch.of(rows.matrix), options).log_odds, threshold
    )
    metrics = scores.metrics()
    if doubt := catches_almost_nothing(metrics, schema.positive):
        reporter.warn(
            f"{doubt} The gains show what a lower {reporter.option('threshold')} catches."
        )
    resamples = scores.resamples()
    outcomes = (schema.negative, schema.positive)
    result = {
        "model": predictor.id,
        "threshold": threshold,
        **metrics.model_dump(mode="json"),
        "classes": dict(zip(outcomes, per_class(metrics.confusion), strict=True)),
        "intervals": {name: interval_of(values) for name, values in resamples.items()},
        "training_overlap": overlap,
    }
    return _Measured(result, scores, resamples)


def _compare(ours: _Measured, theirs: _Measured) -> dict[str, Any]:
    """Both were resampled with one seed, so their resamples are paired."""
    differences = {}
    for name in HEADLINE:
        one, other = ours.result[name], theirs.result[name]
        differences[name] = {
            "value": None if one is None or other is None else one - other,
            "interval": interval_of(ours.resamples[name] - theirs.resamples[name]),
        }
    return {
        "against": theirs.result,
        "differences": differences,
        "decisions_changed": float(np.mean(ours.scores.flagged != theirs.scores.flagged)),
        "verdict": _verdict(
            ours.result, theirs.result, ours.resamples["log_loss"] - theirs.resamples["log_loss"]
        ),
    }


def _verdict(ours: dict[str, Any], theirs: dict[str, Any], differences: Floats) -> str:
    """By log-loss, which judges the whole probability and needs no threshold."""
    low, high = interval_of(differences) or (0.0, 0.0)
    if low <= 0 <= high:
        return "Cannot tell which model is better: the difference in log-loss is within chance."
    better, worse = (ours, theirs) if high < 0 else (theirs, ours)
    if (better["training_overlap"] or 0) >= _UNFAIR_OVERLAP:
        return (
            f"Cannot tell which model is better: model {better['model']} has the lower log-loss, "
            "but was trained on some of these rows. Compare them on rows that neither has seen."
        )
    return (
        f"Model {better['model']} is better than model {worse['model']}: "
        "its log-loss is lower, beyond chance."
    )
