"""A saved model, measured on a labelled table."""

from typing import Any

from lifebelt.model.options import Options
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.encoder import Batch
from lifebelt.model.reporter import Reporter
from lifebelt.tables.reading import Data
from lifebelt.training.loading.labelled import load_labelled
from lifebelt.training.measuring.doubts import catches_almost_nothing
from lifebelt.training.measuring.metrics import Scores, per_class


def evaluate(
    predictor: Predictor,
    data: Data,
    decimal: str | None,
    reporter: Reporter,
    threshold: float | None = None,
) -> dict[str, Any]:
    file, schema = predictor.file, predictor.schema
    options = Options(explain="none", threshold=threshold)
    threshold = predictor.threshold if options.threshold is None else options.threshold
    rows = load_labelled(data, schema, decimal, reporter)
    if (
        file.metrics
        and not file.provenance.imported
        and rows.sha256() == file.provenance.data_sha256
    ):
        reporter.warn(
            "This is the model's own training file, so these figures flatter it. "
            f"Its out-of-fold log-loss is {file.metrics.log_loss:.3f}."
        )
    predictions = predictor.predict(Batch.of(rows.matrix), options)
    scores = Scores(rows.labels, predictions.log_odds, threshold)
    metrics = scores.metrics()
    if doubt := catches_almost_nothing(metrics, schema.positive):
        reporter.warn(
            f"{doubt} The gains show what a lower {reporter.option('threshold')} catches."
        )
    outcomes = (schema.negative, schema.positive)
    return {
        "model": predictor.id,
        "threshold": threshold,
        **metrics.model_dump(mode="json"),
        "classes": dict(zip(outcomes, per_class(metrics.confusion), strict=True)),
        "intervals": scores.intervals(),
    }
