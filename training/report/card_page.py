"""The model's card: gathers its figures, and fills in its template."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lifebelt.model.costs import CostRule
from lifebelt.model.file import Learnt
from lifebelt.model.metrics import Metrics
from lifebelt.model.odds import cost_threshold
from lifebelt.model.predictor import Predictor
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.mixing import Mixture
from lifebelt.training.kinds.category import MOST_ONE_HOT
from lifebelt.training.loading.prepare import Encoded
from lifebelt.training.measuring.doubts import baseline_wins, judge_training
from lifebelt.training.measuring.metrics import Interval, Scores
from lifebelt.training.measuring.segments import Segments, measure_segments, segment_codes
from lifebelt.training.report import plots, render

_EFFECTS_SHOWN = 6
_FEATURES_SHOWN = 20
_FEATURES_GROUPED = 2
_AMOUNT_QUANTILES = (0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99)


def render_card(
    model: Predictor, encoded: Encoded, validation: Mixture, scores: Scores, warnings: Sequence[str]
) -> str:
    file, schema, data = model.file, model.schema, encoded.data
    assert file.metrics and file.baseline_metrics and file.learnt, "a trained model has them"
    intervals = scores.intervals()
    sizes = file.learnt.ranked()
    codes = schema.codes(data.matrix)
    errors = round(file.metrics.confusion.fp), round(file.metrics.confusion.fn)
    return render(
        "lifebelt.training.report",
        "card.html",
        model=model,
        file=file,
        schema=schema,
        conclusion=judge_training(file.metrics, intervals["auc"], scores, warnings),
        intervals=intervals,
        baseline_is_level=_is_level(file.metrics, file.baseline_metrics, intervals),
        costs=_errors_by_threshold(model, scores, errors),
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
        effects=_effect_plots(model, file.learnt),
        ks=scores.kolmogorov_smirnov(),
        options=_options(file.options or {}),
        plots={
            "learning": plots.learning_curve([(p.curve, p.rounds) for p in validation.parts]),
            "confusion": plots.confusion_matrix(
                file.metrics.confusion, schema.negative, schema.positive
            ),
            "calibration": plots.calibration(scores, file.beta),
            "trade_off": None if schema.cost else plots.trade_off(scores, model.threshold, errors),
            "importance": plots.importance(dict(list(sizes.items())[:_FEATURES_SHOWN])),
        },
    )


def _errors_by_threshold(
    model: Predictor, scores: Scores, own: tuple[int, int]
) -> list[tuple[float, float | None, int, int]]:
    """Each threshold, its beta and its errors. The model's own threshold may be that of no beta."""
    betas = {cost_threshold(beta): beta for beta in (*plots.BETAS, model.file.beta)}
    errors = {threshold: plots.errors_at(scores, beta) for threshold, beta in betas.items()}
    errors[model.threshold] = own
    return [(at, betas.get(at), *errors[at]) for at in sorted(errors, reverse=True)]


def _is_level(ours: Metrics, baseline: Metrics, intervals: Mapping[str, Interval | None]) -> bool:
    """Whether the baseline's log-loss and AUC are both inside the model's intervals."""
    if baseline_wins(ours, baseline):  # as the verdict then says
        return False
    pairs = [(getattr(baseline, key), intervals[key]) for key in ("log_loss", "auc")]
    return all(interval and interval[0] <= value <= interval[1] for value, interval in pairs)


def _thresholds_by_amount(cost: CostRule, data: Dataset) -> dict[str, float]:
    """For amounts that the rows hold, from the small to the large."""
    amounts = np.quantile(cost.miss_costs(data.amounts), _AMOUNT_QUANTILES, method="nearest")
    names = map(cost.amount.value_in_words, amounts.tolist())
    return dict(zip(names, cost.thresholds(amounts).tolist(), strict=True))


def _effect_plots(model: Predictor, learnt: Learnt) -> dict[str, str]:
    """Of the leading features, on one scale."""
    leading = [name for name, size in learnt.ranked().items() if size][:_EFFECTS_SHOWN]
    effects = {name: learnt.effects[name] for name in leading if learnt.effects[name].values}
    top = min(1, 1.1 * max((max(each.probabilities) for each in effects.values()), default=1))
    drawn = {}
    for name, effect in effects.items():
        feature = model.schema.feature(name)
        codes = list(map(model.encoder.fields[name].read, effect.values))
        if name not in model.listed and feature.kind != "text":
            drawn[name] = plots.effect_curve(
                codes, effect.probabilities, top, feature.value_in_words
            )
        else:
            names = [model.encoder.preset.value_in_words(feature, code) for code in codes]
            drawn[name] = plots.effect_bars(names, effect.probabilities, top)
    return drawn


def _options(kept: Mapping[str, Any]) -> dict[str, str]:
    """Those that were set, as JSON. The table of features already gives every kind."""
    return {
        name: json.dumps(value, ensure_ascii=False)
        for name, value in kept.items()
        if name != "types" and value is not False and value not in (None, [], {})
    }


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
            scores, segment_codes(short[name], codes[name]), model.schema.favourable
        )
        for name in names[:_FEATURES_GROUPED]
    }
