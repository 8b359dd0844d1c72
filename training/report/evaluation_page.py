"""The evaluation report: a model's results on one labelled table."""

from collections.abc import Sequence

from lifebelt.model.predictor import Predictor
from lifebelt.training.measuring.evaluation import Evaluation
from lifebelt.training.measuring.metrics import Scores
from lifebelt.training.measuring.segments import is_uneven, widest_gap
from lifebelt.training.report import plots, render
from lifebelt.training.report.findings import conclude


def render_evaluation(
    model: Predictor, result: Evaluation, scores: Scores, table_name: str, warnings: Sequence[str]
) -> str:
    return render(
        "evaluation.html",
        file=model.file,
        schema=model.schema,
        result=result,
        ours=result.measurement,
        conclusion=conclude(model.file, result, scores),
        gaps=[widest_gap(column, segments) for column, segments in result.segments.items()],
        uneven=[column for column, segments in result.segments.items() if is_uneven(segments)],
        table_name=table_name,
        is_weighted=scores.data.weights is not None,
        is_grouped=scores.data.groups is not None,
        warnings=warnings,
        calibration=plots.calibration(scores),
        gains=plots.gains(scores),
    )
