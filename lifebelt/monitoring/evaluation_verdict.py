"""Whether an evaluation calls for action. docs/reference/monitoring.md lists the checks."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from lifebelt.model.wording import listing, percent, told_apart
from lifebelt.monitoring.calibration import change_point, critical_z, miscalibration, worse_segments
from lifebelt.monitoring.evaluation_result import Results
from lifebelt.monitoring.refusals import Refusals
from lifebelt.tables.periods import Every, period_in_words, period_name
from lifebelt.training.dataset import Rows
from lifebelt.training.measuring import checks
from lifebelt.training.measuring.verdict import Problem, Verdict

_STANDARD_ERRORS = 3
_LEAST_AUC_DROP = 0.02
_MOST_WITHOUT_OUTCOME = 0.1  # of the records
_NEVER_EXCUSED = ("chance", "cost")  # such a model is no better than none


@dataclass(frozen=True)
class Periods:
    every: Every
    rows: Mapping[float, Rows]  # by start, oldest first
    results: Mapping[float, Results]


def judge_evaluation(
    whole: Results, refusals: Refusals, without_outcome: int = 0, periods: Periods | None = None
) -> Verdict:
    problems, excused = list(filter(None, [refusals.problem()])), []
    found = (_lacks_outcomes(without_outcome, refusals.whole.seen), _cannot_judge(whole))
    obstacles = list(filter(None, found))
    if obstacles and not problems:
        return Verdict("unknown", "These rows cannot judge the model", obstacles)
    own = [] if obstacles else _problems(whole, periods)
    worse = frozenset(part for each in own for part in each.parts)
    if not obstacles:
        excused = _excused(own, whole, periods)
        problems += [each for each in own if each not in excused]
        problems += filter(None, [_is_beaten(whole)])
    remarks = [f"The other model is no better, but check this too. {each.text}" for each in excused]
    if problems:
        title = "The model needs attention"
        return Verdict("attention", title, problems + obstacles, remarks, worse)
    if excused:
        return Verdict("ok", "The model is no worse than the other", [], remarks, worse)
    passed = "It ranks records better than chance, with no clear bias in its mean probability."
    return Verdict("ok", "No problem found in the overall results", remarks=[passed])


def _problems(results: Results, periods: Periods | None) -> list[Problem]:
    ours, schema = results.measurement, results.scores.data.schema
    # Another model's cost rule is no reason for this one to catch so few.
    by_own_rule = ours if schema.cost else ours.model_copy(update={"cost": None})
    advice = "Choose a lower threshold from the gains."
    found = (
        checks.ranks_by_chance(ours, ours.intervals["auc"])
        or _ranks_worse(results, _STANDARD_ERRORS),
        _misjudges_the_rate(results),
        checks.catches_almost_nothing(by_own_rule, schema.positive, advice),
        checks.loses_money(ours),
        _worse_period(results, periods) if periods else None,
    )
    return [*filter(None, found), *worse_segments(results.segmentations)]


def _excused(problems: list[Problem], whole: Results, periods: Periods | None) -> list[Problem]:
    """Those that are no reason to keep the other model: it loses, or it ties and has them too."""
    if not (whole.comparison and whole.other) or whole.comparison.winner == "against":
        return []
    excusable = [each for each in problems if each.check not in _NEVER_EXCUSED]
    if whole.comparison.winner == "model" or not excusable:
        return excusable
    if periods:
        theirs = {start: each.other for start, each in periods.results.items() if each.other}
        periods = Periods(periods.every, periods.rows, theirs)
    shared = {each.check for each in _problems(whole.other, periods)}
    return [each for each in excusable if each.check in shared]


def _lacks_outcomes(without: int, with_outcome: int) -> Problem | None:
    if without <= _MOST_WITHOUT_OUTCOME * (without + with_outcome):
        return None
    return Problem(
        "outcomes",
        f"{without:,} of the {without + with_outcome:,} records have no outcome, and the others "
        "may not be like them. Choose a window whose outcomes are known or, if only positives "
        "are reported, say after how long a record is negative.",
    )


def _cannot_judge(results: Results) -> Problem | None:
    for who, each in (("It", results), ("The other model", results.other)):
        if each and each.measurement.is_flattered:
            return Problem(
                "overlap",
                f"{who} was trained on about {percent(each.measurement.training_overlap or 0)} of "
                "them, so the figures flatter it. Evaluate it on rows that it has not seen.",
            )
    return checks.too_few_rows(results.scores.data.labels, results.measurement.intervals["auc"])


def _ranks_worse(results: Results, least_z: float) -> Problem | None:
    ours, training = results.measurement, results.training
    interval = ours.intervals["auc"]
    assert interval and ours.auc is not None, "the rows hold both outcomes"
    if training is None or training.auc is None:
        return None
    low, high = interval
    # The standard error of the difference. Training's own is taken to scale with its rows.
    standard_error = (high - low) / (2 * 1.96) * math.sqrt(1 + ours.rows / training.rows)
    if training.auc - ours.auc <= max(_LEAST_AUC_DROP, least_z * standard_error):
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
    text = f"Model {comparison.against.model} ({comparison.names[1]}) does better on the same rows"
    if (ours := results.measurement.cost) and (theirs := comparison.against.cost):
        text += f": it loses {theirs.total:,.2f}, and this one {ours.total:,.2f}"
    return Problem("comparison", f"{text}. Prefer that one.")


def _worse_period(whole: Results, periods: Periods) -> Problem | None:
    """Good periods can hide a bad one in the overall figures. No later period clears it."""
    starts = list(periods.rows)
    if len(starts) < 2:
        return None
    least_z = critical_z(3 * len(starts))
    found = {}
    for start, each in periods.results.items():
        name = period_in_words(start, periods.every)
        if not _cannot_judge(each) and (ranking := _ranks_worse(each, least_z)):
            found[start] = f"In {name}: {ranking.text}"
        elif bad := miscalibration(whole.scores, periods.rows[start], least_z):
            found[start] = f"In {name}, {bad.text}."
    worse = set(found)
    if change := change_point(whole.scores, list(periods.rows.values()), least_z):
        at, bad = change
        name = period_in_words(starts[at], periods.every)
        if starts[at] not in found:
            found[starts[at]] = f"From {name} on, {bad.text}."
            worse.update(starts[at:])
    if not found:
        return None
    first, *later = sorted(found)
    text = found[first]
    if later:
        text += f" Later periods that are also worse: {listing(map(period_name, later), 3)}."
    return Problem("period", text, frozenset((None, period_name(start)) for start in worse))
