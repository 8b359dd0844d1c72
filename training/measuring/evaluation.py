"""A saved model, measured on a labelled table."""

from typing import Any

from lifebelt.model.options import Options
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.encoder import Batch
from lifebelt.model.reporter import Reporter
from lifebelt.tables.reading import Data
from lifebelt.training.loading.labelled import load_labelled
from lifebelt.training.measuring.metrics import Scores, per_class


def evaluate(
    predictor: Predictor, data: Data, decimal: str | None, reporter: Reporter
) -> dict[str, Any]:
    file, schema = predictor.file, predictor.schema
    rows = load_labelled(data, schema, decimal, reporter)
    if rows.sha256() == file.provenance.data_sha256:
        reporter.warn(
            "This is the model's own training file, so these figures flatter it. "
            f"Its out-of-fold log-loss is {file.metrics.log_loss:.3f}."
        )
    predictions = predictor.predict(Batch.of(rows.matrix), Options(explain="none"))
    scores = Scores(rows.labels, predictions.log_odds, predictor.threshold)
    metrics = scores.metrics()
    outcomes = (schema.negative, schema.positive)
    return {
        "model": predictor.id,
        "threshold": predictor.threshold,
        **metrics.model_dump(),
        "classes": dict(zip(outcomes, per_class(metrics.confusion), strict=True)),
        "intervals": scores.intervals(),
    }
