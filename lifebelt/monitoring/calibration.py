"""Finds the segments and the periods whose outcomes contradict their probabilities."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from lifebelt.model.wording import excerpt, figure, told_apart
from lifebelt.training.dataset import Rows
from lifebelt.training.measuring.checks import calibration_z_score
from lifebelt.training.measuring.metrics import Scores
from lifebelt.training.measuring.segments import (
    FEWEST_JUDGED,
    MISSING,
    Segmentation,
    effective_rows,
)
from lifebelt.training.measuring.verdict import Problem

_LEAST_STANDARD_ERRORS, _ALPHA = 3.5, 0.02
_LEAST_GAP = 0.25  # no model is exact in every part, so a part must miss by more than the whole
_SEGMENTS_NAMED = 3


@dataclass(frozen=True, order=True)
class Miscalibration:
    z: float
    text: str


def critical_z(tests: int) -> float:
    """Bonferroni's correction. Up to 40 tests it is fixed, so a new period clears no alarm."""
    return max(_LEAST_STANDARD_ERRORS, float(-ndtri(_ALPHA / 2 / max(tests, 1))))


def miscalibration(scores: Scores, rows: Rows, least_z: float) -> Miscalibration | None:
    """Tests the rate, and the log-loss against what the probabilities promise (Spiegelhalter)."""
    labels, p, weights = scores.data.labels[rows], scores.probability[rows], scores.weights[rows]
    if effective_rows(weights) < FEWEST_JUDGED:
        return None
    groups = None if scores.data.groups is None else scores.data.groups[rows]
    log_odds = scores.log_odds[rows]
    softplus = np.logaddexp(0, log_odds)
    by_row = [p, labels, softplus - p * log_odds, softplus - labels * log_odds]
    expected, rate, promised, loss = np.average(by_row, 1, weights)
    found = []
    if abs(expected - rate) > _LEAST_GAP * min(rate, 1 - rate):
        text = "it expected a rate of {}, and {} was observed".format(*told_apart(expected, rate))
        found.append(Miscalibration(abs(calibration_z_score(labels, p, weights, groups)), text))
    if loss > (1 + _LEAST_GAP) * promised:
        text = f"its log-loss is {figure(loss)}, where its probabilities promise {figure(promised)}"
        z = calibration_z_score(labels, p, -log_odds * weights, groups)
        found.append(Miscalibration(z, text))
    return max((each for each in found if each.z > least_z), default=None)


def worse_segments(segmentations: Mapping[str, tuple[Segmentation, Scores]]) -> list[Problem]:
    """Every value is tested, also those that the table of segments pools."""
    parts = {column: list(_segments(each)) for column, (each, _) in segmentations.items()}
    least_z = critical_z(2 * sum(map(len, parts.values())))
    problems = []
    for column, (_, scores) in segmentations.items():
        tested = (
            (miscalibration(scores, rows, least_z), name, len(rows)) for name, rows in parts[column]
        )
        found = sorted(((bad, name, rows) for bad, name, rows in tested if bad), reverse=True)
        sentences = [
            f"Where {excerpt(column)} is {excerpt(name)} ({rows:,} rows), {bad.text}."
            for bad, name, rows in found[:_SEGMENTS_NAMED]
        ]
        if more := found[_SEGMENTS_NAMED:]:
            sentences.append(f"Other segments that are worse beyond chance: {len(more):,}.")
        if sentences:
            worse = frozenset((column, name) for _, name, _ in found)
            problems.append(Problem("segment", " ".join(sentences), worse))
    return problems


def _segments(segmentation: Segmentation) -> Iterable[tuple[str, Rows]]:
    names = [MISSING, *segmentation.names]
    ends = np.bincount(segmentation.places + 1, minlength=len(names)).cumsum()
    parts = zip(names, np.split(np.argsort(segmentation.places), ends[:-1]), strict=True)
    return ((name, rows) for name, rows in parts if len(rows) >= FEWEST_JUDGED)


def change_point(
    scores: Scores, periods: Sequence[Rows], least_z: float
) -> tuple[int, Miscalibration] | None:
    """The period from which on the rows fit worst, which estimates when a change began."""
    tails = (
        miscalibration(scores, np.concatenate(periods[at:]), least_z) for at in range(len(periods))
    )
    found = [(at, bad) for at, bad in enumerate(tails) if bad]
    return max(found, key=lambda each: each[1].z, default=None)
