"""What the evaluation report says first: whether anything calls for action."""

import math
from dataclasses import dataclass

import numpy as np

from lifebelt.model.file import ModelFile
from lifebelt.model.wording import percent
from lifebelt.training.measuring.doubts import catches_almost_nothing
from lifebelt.training.measuring.evaluation import UNFAIR_OVERLAP, Evaluation, Measurement
from lifebelt.training.measuring.metrics import Scores

_FEWEST_OF_EACH = 10  # rows of each outcome
_STANDARD_ERRORS = 3
_LEAST_AUC_DROP = 0.02
_LEAST_RATE_GAP = 0.1  # as a share of the rarer outcome's rate


@dataclass(frozen=True)
class Conclusion:
    title: str
    reasons: list[str]
    is_good: bool = False


def conclude(file: ModelFile, result: Evaluation, scores: Scores) -> Conclusion:
    ours = result.measurement
    if unfit := _why_rows_cannot_judge(ours, scores):
        return Conclusion("These rows cannot judge the model", [unfit])
    found = (
        _ranks_badly(file, ours),
        _misjudges_the_rate(ours, scores),
        _decides_badly(ours, file.record_schema.positive),
        _is_beaten(result),
    )
    if problems := [each for each in found if each]:
        return Conclusion("The model needs attention", problems)
    passed = "It ranks records better than chance, with no clear bias in its mean probability."
    return Conclusion("No problem found in the overall results", [passed], is_good=True)


def _why_rows_cannot_judge(ours: Measurement, scores: Scores) -> str | None:
    if (overlap := ours.training_overlap or 0) >= UNFAIR_OVERLAP:
        return (
            f"It was trained on about {percent(overlap)} of them, so the figures flatter it. "
            "Evaluate it on rows that it has not seen."
        )
    positives = int(scores.data.labels.sum())
    if (rarer := min(positives, ours.rows - positives)) < _FEWEST_OF_EACH:
        return f"The rarer outcome is in {rarer} of them. Collect at least {_FEWEST_OF_EACH}."
    if ours.intervals["auc"] is None:
        return "They all belong to one group. Collect rows from more groups."
    return None


def _ranks_badly(file: ModelFile, ours: Measurement) -> str | None:
    interval, then = ours.intervals["auc"], file.metrics
    assert interval and ours.auc is not None, "the rows hold both outcomes"
    low, high = interval
    if low <= 0.5:
        return (
            f"These rows do not show that it ranks records better than chance (AUC {ours.auc:.2f})."
            " Do not rely on it yet."
        )
    if then is None or then.auc is None:
        return None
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
    if not is_large or abs(errors.sum()) <= _STANDARD_ERRORS * np.linalg.norm(errors):
        return None
    return (
        f"Its probabilities are too {'high' if expected > observed else 'low'}: it expected a rate "
        f"of {percent(expected)}, and {percent(observed)} was observed. If these rows are a sample "
        "of one outcome, weight them. Otherwise train again on recent rows."
    )


def _decides_badly(ours: Measurement, positive: str) -> str | None:
    if ours.cost:
        is_loss = ours.cost.total > ours.cost.flagging_none
        return "Acting on its flags costs more than flagging nothing." if is_loss else None
    doubt = catches_almost_nothing(ours, positive)
    return doubt and f"{doubt} Choose a lower threshold from the gains."


def _is_beaten(result: Evaluation) -> str | None:
    if not (comparison := result.comparison):
        return None
    low, _ = comparison.differences["log_loss"].interval or (0, 0)
    if low <= 0 or (comparison.against.training_overlap or 0) >= UNFAIR_OVERLAP:
        return None
    return f"Model {comparison.against.model} does better on the same rows. Prefer that one."
