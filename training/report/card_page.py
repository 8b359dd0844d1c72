"""The model's card: gathers its figures, and fills in its template."""

from collections.abc import Mapping, Sequence

import numpy as np

from lifebelt.model.costs import CostRule
from lifebelt.model.metrics import Metrics
from lifebelt.model.odds import cost_threshold
from lifebelt.model.predictor import Predictor
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.mixing import Mixture
from lifebelt.training.kinds.category import MOST_ONE_HOT
from lifebelt.training.loading.prepare import Encoded
from lifebelt.training.measuring.doubts import judge_training
from lifebelt.training.measuring.metrics import Interval, Scores
from lifebelt.training.measuring.segments import Segments, measure_segments, split_codes
from lifebelt.training.report import plots, render

_SHAP_ROWS = 1000
_FEATURES_SHOWN = 20
_FEATURES_GROUPED = 2
_AMOUNT_QUANTILES = (0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99)


def render_card(
    model: Predictor, encoded: Encoded, validation: Mixture, scores: Scores, warnings: Sequence[str]
) -> str:
    file, schema, data = model.file, model.schema, encoded.data
    assert file.metrics and file.baseline_metrics, "a trained model has both"
    intervals = scores.intervals()
    sizes = _importance(model, data)
    codes = schema.codes(data.matrix)
    return render(
        "lifebelt.training.report",
        "card.html",
        model=model,
        file=file,
        schema=schema,
        conclusion=judge_training(file.metrics, intervals["auc"], scores, warnings),
        intervals=intervals,
        baseline_is_level=_lies_within(file.baseline_metrics, intervals),
        costs=[
            (beta, cost_threshold(beta), *plots.errors_at(scores, beta))
            for beta in sorted({*plots.BETAS, file.beta})
        ],
        filled=encoded.warnings,
        is_sample=encoded.whole is not None,
        features_shown=_FEATURES_SHOWN,
        thresholds=_thresholds_by_amount(schema.cost, data) if schema.cost else {},
        best_trees=[part.rounds for part in validation.parts],
        is_weighted=data.weights is not None,
        features=[(each, int(np.isnan(codes[each.name]).sum())) for each in schema.features],
        left_out={
            name: why for name, why in encoded.descriptions.items() if name in schema.ignored
        },
        groups=_groups(model, scores, list(sizes)),
        shap_rows=min(_SHAP_ROWS, len(data.labels)),
        plots={
            "learning": plots.learning_curve([(p.curve, p.rounds) for p in validation.parts]),
            "confusion": plots.confusion_matrix(
                file.metrics.confusion, schema.negative, schema.positive
            ),
            "calibration": plots.calibration(scores, file.beta),
            "trade_off": None if schema.cost else plots.trade_off(scores, file.beta),
            "importance": plots.importance(dict(list(sizes.items())[:_FEATURES_SHOWN])),
        },
    )


def _lies_within(baseline: Metrics, intervals: Mapping[str, Interval | None]) -> bool:
    """Whether the baseline's log-loss and AUC are both inside the model's intervals."""
    pairs = [(getattr(baseline, key), intervals[key]) for key in ("log_loss", "auc")]
    return all(interval and interval[0] <= value <= interval[1] for value, interval in pairs)


def _thresholds_by_amount(cost: CostRule, data: Dataset) -> dict[str, float]:
    """For amounts that the rows hold, from the small to the large."""
    amounts = np.quantile(cost.miss_costs(data.amounts), _AMOUNT_QUANTILES, method="nearest")
    names = map(cost.amount.value_in_words, amounts.tolist())
    return dict(zip(names, cost.thresholds(amounts).tolist(), strict=True))


def _importance(model: Predictor, data: Dataset) -> dict[str, float]:
    """Each feature's mean absolute TreeSHAP value, largest first."""
    sample = np.random.default_rng(0).permutation(len(data.labels))[:_SHAP_ROWS]
    sizes = np.abs(model.shap.values(data.matrix[sample])).mean(axis=0).tolist()
    names = [feature.name for feature in model.schema.features]
    return dict(sorted(zip(names, sizes, strict=True), key=lambda pair: -pair[1]))


def _groups(model: Predictor, scores: Scores, ranked: list[str]) -> Segments:
    """By the preset's groups, or by the most important features that have few categories."""
    short = {
        each.name: each
        for each in model.schema.features
        if 0 < len(each.inputs()[0].categories) <= MOST_ONE_HOT
    }
    names = [name for name in model.encoder.preset.report_groups or ranked if name in short]
    codes = model.schema.codes(scores.data.matrix)
    return {
        name: measure_segments(
            scores, split_codes(short[name], codes[name]), model.schema.favourable
        )
        for name in names[:_FEATURES_GROUPED]
    }
