"""Whether an evaluation calls for action. docs/reports.md lists the checks."""

import math
from collections.abc import Mapping

from lifebelt.model.metrics import Metrics
from lifebelt.model.wording import percent, told_apart
from lifebelt.monitoring.evaluation_result import Measurement, Results
from lifebelt.tables.periods import Every, period_in_words
from lifebelt.training.measuring import checks
from lifebelt.training.measuring.verdict import Problem, Verdict

_STANDARD_ERRORS = 3
_LEAST_AUC_DROP = 0.02


def judge_evaluation(
    whole: Results, every: Every | None, periods: Mapping[float, Results], training: Metrics | None
) -> Verdict:
    """`training` has the model's held-out metrics, if there are any."""
    if obstacle := _cannot_judge(whole):
        return Verdict("unknown", "These rows cannot judge the model", [obstacle])
    ours, positive = whole.measurement, whole.scores.data.schema.positive
    found = (
        checks.ranks_by_chance(ours, ours.intervals["auc"]) or _ranks_worse(ours, training),
        _misjudges_the_rate(whole),
        checks.catches_almost_nothing(ours, positive, "Choose a lower threshold from the gains."),
        checks.loses_money(ours),
        _is_beaten(whole),
    )
    if problems := [each for each in found if each]:
        return Verdict("attention", "The model needs attention", problems)
    if every and (lately := _is_worse_lately(every, periods, training)):
        return Verdict("attention", "The model needs attention", [lately])
    passed = "It ranks records better than chance, with no clear bias in its mean probability."
    return Verdict("ok", "No problem found in the overall results", remarks=[passed])


def _cannot_judge(results: Results) -> Problem | None:
    ours = results.measurement
    if ours.is_flattered:
        return Problem(
            "overlap",
            f"It was trained on about {percent(ours.training_overlap or 0)} of them, so the "
            "figures flatter it. Evaluate it on rows that it has not seen.",
        )
    return checks.too_few_rows(results.scores.data.labels, ours.intervals["auc"])


def _ranks_worse(ours: Measurement, training: Metrics | None) -> Problem | None:
    interval = ours.intervals["auc"]
    assert interval and ours.auc is not None, "the rows hold both outcomes"
    if training is None or training.auc is None:
        return None
    low, high = interval
    # The standard error of the difference. Training's own is taken to scale with its rows.
    standard_error = (high - low) / (2 * 1.96) * math.sqrt(1 + ours.rows / training.rows)
    if training.auc - ours.auc <= max(_LEAST_AUC_DROP, _STANDARD_ERRORS * standard_error):
        return None
    return Problem(
        "ranking",
        f"It ranks records worse than in training: its AUC fell from {training.auc:.2f} to "
        f"{ours.auc:.2f}. Check the data for drift, or train again on recent rows.",
    )


def _misjudges_the_rate(results: Results) -> Problem | None:
    rows, ours = results.scores.data, results.measurement
    if not checks.is_miscalibrated(rows, results.scores.probability, _STANDARD_ERRORS):
        return None
    direction = "high" if ours.mean_probability > ours.observed_rate else "low"
    mean, rate = told_apart(ours.mean_probability, ours.observed_rate)
    remedy = "weight them" if rows.weights is None else "check their weights"
    return Problem(
        "rate",
        f"Its probabilities are too {direction}: it expected a rate of {mean}, and {rate} was "
        f"observed. If these rows are a sample of one outcome, {remedy}. "
        "Otherwise train again on recent rows.",
    )


def _is_beaten(results: Results) -> Problem | None:
    comparison = results.comparison
    if not comparison or comparison.winner != "against":
        return None
    text = f"Model {comparison.against.model} does better on the same rows. Prefer that one."
    return Problem("comparison", text)


def _is_worse_lately(
    every: Every, periods: Mapping[float, Results], training: Metrics | None
) -> Problem | None:
    """Good early periods can hide a bad last one in the overall figures."""
    judged = [start for start, each in periods.items() if not _cannot_judge(each)]
    if len(periods) < 2 or not judged:
        return None
    last, name = periods[judged[-1]], period_in_words(judged[-1], every)
    if found := _ranks_worse(last.measurement, training) or _misjudges_the_rate(last):
        return Problem("last_period", f"In {name}, the last with enough rows: {found.text}")
    return None
