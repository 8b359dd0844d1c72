"""What each report says first: whether anything calls for action."""

import math
from collections.abc import Mapping

import numpy as np

from lifebelt.model.drift.result import FEWEST_ROWS
from lifebelt.model.file import ModelFile
from lifebelt.model.wording import percent, told_apart
from lifebelt.monitoring.drift import DriftOverTime
from lifebelt.monitoring.evaluation import UNFAIR_OVERLAP
from lifebelt.monitoring.results import Evaluation, Measurement
from lifebelt.tables.periods import period_name
from lifebelt.training.measuring.doubts import catches_almost_nothing
from lifebelt.training.measuring.metrics import Scores
from lifebelt.training.report.findings import (
    Conclusion,
    is_one_group,
    lacks_an_outcome,
    loses_money,
    ranks_by_chance,
)

_STANDARD_ERRORS = 3
_LEAST_AUC_DROP = 0.02
_LEAST_RATE_GAP = 0.1  # as a share of the rarer outcome's rate
_FEATURES_DESCRIBED = 3


def conclude_drift(result: DriftOverTime) -> Conclusion:
    """Over time, the last period that has enough rows decides, as it does for `strict`."""
    summary, drift = result.latest() or (result.whole.summary, result.whole)
    if drift.rows < FEWEST_ROWS:
        return Conclusion("Too few rows to judge", [summary])
    if drift.is_alarming:
        moves = [drift.features[name].text or "" for name in drift.drifted[:_FEATURES_DESCRIBED]]
        advice = (
            "Check where this data comes from. If the change is real, evaluate the model on "
            "recent outcomes, and train it again if it does worse."
        )
        return Conclusion("The data has changed since training", [summary, *moves, advice])
    reasons = [summary, "This checks only the data. Real outcomes show whether the model is right."]
    if any(each.is_alarming for each in (result.whole, *result.periods.values())):
        reasons.insert(
            1, "There is drift in other periods, or in all the rows together: see below."
        )
    return Conclusion("No action needed now", reasons, is_good=True)


def conclude_evaluation(
    file: ModelFile, result: Evaluation, scores: Scores, period_scores: Mapping[float, Scores]
) -> Conclusion:
    ours = result.measurement
    if unfit := _why_rows_cannot_judge(ours, scores):
        return Conclusion("These rows cannot judge the model", [unfit])
    found = (
        ranks_by_chance(ours, ours.intervals["auc"]) or _ranks_worse(file, ours),
        _misjudges_the_rate(ours, scores),
        _decides_badly(ours, file.record_schema.positive),
        _is_beaten(result),
    )
    if problems := [each for each in found if each]:
        return Conclusion("The model needs attention", problems)
    if lately := _is_worse_lately(file, result, period_scores):
        return Conclusion("The model needs attention", [lately])
    passed = "It ranks records better than chance, with no clear bias in its mean probability."
    return Conclusion("No problem found in the overall results", [passed], is_good=True)


def _why_rows_cannot_judge(ours: Measurement, scores: Scores) -> str | None:
    if (overlap := ours.training_overlap or 0) >= UNFAIR_OVERLAP:
        return (
            f"It was trained on about {percent(overlap)} of them, so the figures flatter it. "
            "Evaluate it on rows that it has not seen."
        )
    return lacks_an_outcome(scores) or is_one_group(ours.intervals["auc"])


def _ranks_worse(file: ModelFile, ours: Measurement) -> str | None:
    interval, then = ours.intervals["auc"], file.metrics
    assert interval and ours.auc is not None, "the rows hold both outcomes"
    if then is None or then.auc is None:
        return None
    low, high = interval
    # Training's figure is uncertain too, and the more so the fewer rows it had.
    standard_error = (high - low) / (2 * 1.96) * math.sqrt(1 + ours.rows / then.rows)
    if then.auc - ours.auc <= max(_LEAST_AUC_DROP, _STANDARD_ERRORS * standard_error):
        return None
    return (
        f"It ranks records worse than in training: its AUC fell from {then.auc:.2f} to "
        f"{ours.auc:.2f}. Check the data for drift, or train again on recent rows."
    )


def _misjudges_the_rate(ours: Measurement, scores: Scores) -> str | None:
    errors = scores.weights * (scores.data.labels - scores.probability)
    if scores.data.groups is not None:  # the rows of a group are not independent
        errors = np.bincount(scores.data.groups, errors).astype(np.float64)
    expected, observed = ours.mean_probability, ours.observed_rate
    is_large = abs(expected - observed) > _LEAST_RATE_GAP * min(observed, 1 - observed)
    # Either estimate of the variance is too small when it rests on few positives.
    p = scores.probability
    variance = max((errors**2).sum(), (scores.weights**2 * p * (1 - p)).sum())
    if not is_large or abs(errors.sum()) <= _STANDARD_ERRORS * math.sqrt(variance):
        return None
    mean, rate = told_apart(expected, observed)
    remedy = "weight them" if scores.data.weights is None else "check their weights"
    return (
        f"Its probabilities are too {'high' if expected > observed else 'low'}: it expected a rate "
        f"of {mean}, and {rate} was observed. If these rows are a sample of one outcome, {remedy}. "
        "Otherwise train again on recent rows."
    )


def _decides_badly(ours: Measurement, positive: str) -> str | None:
    doubt = catches_almost_nothing(ours, positive)
    return f"{doubt} Choose a lower threshold from the gains." if doubt else loses_money(ours)


def _is_worse_lately(
    file: ModelFile, result: Evaluation, period_scores: Mapping[float, Scores]
) -> str | None:
    """Good early periods can hide a bad last one in the overall figures."""
    if len(result.periods) < 2:
        return None
    for start, period in reversed(result.periods.items()):
        ours, scores = period.measurement, period_scores[start]
        if not _why_rows_cannot_judge(ours, scores):
            problem = _ranks_worse(file, ours) or _misjudges_the_rate(ours, scores)
            name = f"the {result.every} of {period_name(start)}"
            return problem and f"In {name}, the last with enough rows: {problem}"
    return None


def _is_beaten(result: Evaluation) -> str | None:
    if not (comparison := result.comparison):
        return None
    low, _ = comparison.differences["log_loss"].interval or (0, 0)
    if low <= 0 or (comparison.against.training_overlap or 0) >= UNFAIR_OVERLAP:
        return None
    return f"Model {comparison.against.model} does better on the same rows. Prefer that one."
