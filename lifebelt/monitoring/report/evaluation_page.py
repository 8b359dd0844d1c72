"""The evaluation report: a model's results on one labelled table."""

from collections.abc import Sequence
from functools import partial

from lifebelt.model.predictor import Predictor
from lifebelt.monitoring.disparity import is_uneven, widest_gap
from lifebelt.monitoring.evaluation_result import Evaluation
from lifebelt.monitoring.external import AnyModel
from lifebelt.monitoring.report.timeline import timeline
from lifebelt.training.measuring.segments import FEWEST_JUDGED
from lifebelt.training.report import plots, render


def render_evaluation(
    model: AnyModel, result: Evaluation, table_name: str, warnings: Sequence[str]
) -> str:
    whole, scores = result.whole, result.whole.scores
    return render(
        "lifebelt.monitoring.report",
        "evaluation.html",
        name=model.file.name if isinstance(model, Predictor) else model.id,
        schema=model.schema,
        result=result,
        whole=whole,
        ours=whole.measurement,
        gaps=[widest_gap(column, segments) for column, segments in whole.segments.items()],
        uneven=[column for column, segments in whole.segments.items() if is_uneven(segments)],
        marks=result.marks(),
        table_name=table_name,
        is_weighted=scores.data.weights is not None,
        is_grouped=scores.data.groups is not None,
        warnings=warnings,
        calibration=plots.calibration(scores),
        gains=plots.gains(scores),
        timelines=_timelines(result),
    )


def _timelines(result: Evaluation) -> tuple[str, str] | None:
    periods = {at: p for at, p in result.periods.items() if p.measurement.rows >= FEWEST_JUDGED}
    if not periods or not result.every:
        return None
    ours = [each.measurement for each in periods.values()]
    name, other = result.whole.comparison.names if result.whole.comparison else ("this model", "")
    auc = {name: [each.auc for each in ours]}
    if result.whole.was_served_by_others:
        auc["as served"] = [p.served.auc if p.served else None for p in periods.values()]
    if result.whole.comparison:
        auc[other] = [p.comparison.against.auc for p in periods.values() if p.comparison]
    rates = {
        "observed rate": [100 * each.observed_rate for each in ours],
        "mean probability": [100 * each.mean_probability for each in ours],
    }
    then = result.whole.training.auc if result.whole.training else None
    draw = partial(timeline, list(periods), result.every)
    band = [each.intervals["auc"] for each in ours]
    ranking = draw("AUC", auc, ("in training", then), band, from_zero=False)
    return ranking, draw("Positive records, %", rates)
