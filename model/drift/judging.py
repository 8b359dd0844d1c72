"""Judges a tally: what has drifted, and what that means for the model's answers."""

import math
import time

import numpy as np

from lifebelt.model.drift import statistics
from lifebelt.model.drift.distributions import MISSING
from lifebelt.model.drift.reference import MOST_PAIRED
from lifebelt.model.drift.result import (
    FEATURES_NAMED,
    FEWEST_ROWS,
    LARGE_PSI,
    PAIRS_NAMED,
    SMALL_PSI,
    Drift,
    Estimated,
    FeatureDrift,
    ProbabilityDrift,
    Watched,
)
from lifebelt.model.drift.shifts import Shift, measure_shift
from lifebelt.model.drift.tally import Tally
from lifebelt.model.drift.words import describe_shift
from lifebelt.model.wording import excerpt, listing, told_apart

_LEAST_ASSOCIATION_LOSS = 0.4
# Each list's family-wise error rate, which Bonferroni's correction shares among its tests.
_DRIFT_ALPHA, _SHIFT_ALPHA, _PAIR_ALPHA = 0.01, 0.025, 0.01
_STEADY_STANDARD_ERRORS = 3
_SCORE_ODDS_RATIO, _SCORE_STANDARD_ERRORS = 2, 3


def judge(tally: Tally) -> Drift:
    features, drifted, shifted = _judge_features(tally)
    pairs = _broken_pairs(tally, drifted) if tally.rows >= FEWEST_ROWS else []
    training = tally.training
    scores = [] if drifted or pairs else _moved_scores(tally)
    return Drift(
        summary=" ".join(
            [
                _summary(tally.rows, drifted, shifted, pairs),
                *(_describe_scores(tally, name) for name in scores),
            ]
        ),
        rows=tally.rows,
        drifted=drifted,
        shifted=shifted,
        drifted_pairs=pairs,
        features=features,
        probability=_probability_drift(tally),
        flag_rate=_ratio(tally.flagged, tally.weight) if tally.rows_by_score.any() else None,
        training_flag_rate=training.flag_rate,
        estimated=_estimated(tally),
        notes=_notes(tally),
        moved_scores=scores,
    )


def _probability_drift(tally: Tally) -> ProbabilityDrift | None:
    then, mean = tally.training.probability, tally.training.mean_probability
    if then is None or mean is None:
        return None
    return ProbabilityDrift(
        psi=statistics.psi(tally.probability_counts, np.array(then.counts)),
        mean=_ratio(tally.positives_by_score.sum(), tally.weight),
        training_mean=mean,
    )


def _mean_scores(tally: Tally) -> dict[str, tuple[float, float]]:
    """The mean now and in the reference, of scores that a table supplies beside its features.

    Unlike a model file's, they can go wrong alone. Their PSI is no test of that: it is also large
    when the reference has the scores of rows that the model was fitted on.
    """
    name, then = tally.predictor.score, tally.training.mean_probability
    if name is None or name in tally.watched or then is None or tally.rows < FEWEST_ROWS:
        return {}
    return {name: (float(tally.positives_by_score.sum() / tally.weight), then)}


def _is_far(now: float, then: float) -> bool:
    smaller, larger = sorted([now * (1 - then), then * (1 - now)])
    return larger > _SCORE_ODDS_RATIO * smaller


def _score_margin(tally: Tally, mean: float) -> float:
    """Scores from 0 to 1 vary no more than yes/no outcomes with the same mean."""
    rows = tally.weight * tally.to_effective_rows
    return _SCORE_STANDARD_ERRORS * math.sqrt(max(mean * (1 - mean), 0) / rows)


def _moved_scores(tally: Tally) -> list[str]:
    return [
        name
        for name, (now, then) in _mean_scores(tally).items()
        if _is_far(now, then)
        and abs(now - then) > max(_score_margin(tally, x) for x in (now, then))
    ]


def _describe_scores(tally: Tally, name: str) -> str:
    now, then = told_apart(*_mean_scores(tally)[name])
    return (
        f"But the scores in {excerpt(name)} average {now}, against {then} in the reference. Check "
        "what wrote them, and that the reference's are of rows that the model was not fitted on."
    )


def steady(tally: Tally) -> set[Watched]:
    """What these rows show not to have drifted. Finding no drift in a few rows shows nothing."""
    if tally.rows < FEWEST_ROWS:
        return set()
    # The root of a PSI has a standard error of about 1 over the root of the rows.
    margin = _STEADY_STANDARD_ERRORS / math.sqrt(tally.weight * tally.to_effective_rows)
    found: set[Watched] = {
        name
        for name, shift in _shifts(tally).items()
        if math.sqrt(shift.psi) + margin < math.sqrt(LARGE_PSI)
    }
    found |= {
        name
        for name, (now, then) in _mean_scores(tally).items()
        if not any(_is_far(now + side * _score_margin(tally, now), then) for side in (-1, 1))
    }
    return found | {
        pair
        for pair, (lost, error) in _association_losses(tally).items()
        if lost + _STEADY_STANDARD_ERRORS * error < _LEAST_ASSOCIATION_LOSS
    }


def _association_losses(tally: Tally) -> dict[tuple[str, str], tuple[float, float]]:
    scale = tally.to_effective_rows
    return {
        pair.features: statistics.association_loss(now * scale, np.array(pair.counts))
        for pair, now in zip(tally.training.pairs, tally.pair_counts, strict=True)
    }


def _shifts(tally: Tally) -> dict[str, Shift]:
    shifts, scale = {}, tally.to_effective_rows
    for name in tally.watched:
        sums = tally.counts[name] * scale, tally.squares[name] * scale**2
        shifts[name] = measure_shift(tally.training.features[name], *sums)
        time.sleep(0)  # gives up the GIL, or a wide model would hold up the server's event loop
    return shifts


def _judge_features(tally: Tally) -> tuple[dict[str, FeatureDrift], list[str], list[str]]:
    shifts, features = _shifts(tally), {}
    drifted: list[str] = []
    shifted: list[str] = []
    for name, shift in sorted(shifts.items(), key=lambda pair: -pair[1].psi):
        training, now = tally.training.features[name], tally.counts[name]
        text = None
        is_drift = shift.psi >= LARGE_PSI and shift.p_value < _DRIFT_ALPHA / len(shifts)
        is_significant = shift.any_test_p_value < _SHIFT_ALPHA / len(shifts)
        is_shift = shift.psi >= SMALL_PSI + shift.psi_bias and is_significant
        if tally.rows >= FEWEST_ROWS and (is_drift or is_shift):
            (drifted if is_drift else shifted).append(name)
            text = describe_shift(tally.watched[name][1], training, now, tally.unseen[name])
        features[name] = FeatureDrift(
            psi=shift.psi,
            missing_rate=now[MISSING] / (tally.weight or 1),
            training_missing_rate=training.counts[MISSING] / sum(training.counts),
            text=text,
        )
    return features, drifted, shifted


def _broken_pairs(tally: Tally, drifted: list[str]) -> list[tuple[str, str]]:
    """A feature that has drifted is left out, since that alone would explain a broken relation."""
    losses, broken = _association_losses(tally), []
    for pair, (lost, error) in losses.items():
        if lost >= _LEAST_ASSOCIATION_LOSS and set(pair).isdisjoint(drifted):
            p_value = statistics.normal_tail(lost / error)
            if p_value < _PAIR_ALPHA / len(losses):
                broken.append((p_value, pair))
    return [features for _, features in sorted(broken)]


def _estimated(tally: Tally) -> Estimated:
    """As NannyML's confidence-based performance estimation does."""
    positives = tally.positives_by_score
    negatives = tally.rows_by_score - positives
    outranked = (positives * (negatives.cumsum() - negatives / 2)).sum()
    return Estimated(
        auc=_ratio(outranked, positives.sum() * negatives.sum()),
        precision=_ratio(tally.flagged_positives, tally.flagged),
        recall=_ratio(tally.flagged_positives, positives.sum()),
    )


def _summary(
    rows: int, drifted: list[str], shifted: list[str], pairs: list[tuple[str, str]]
) -> str:
    if rows < FEWEST_ROWS:
        return f"{rows:,} rows are too few to tell drift from chance: it takes {FEWEST_ROWS}."
    found = "no feature has drifted"
    if drifted:
        found = f"these have drifted: {listing(drifted, FEATURES_NAMED)}"
    sentences = [f"In {rows:,} rows, {found}{' by itself' if pairs and not drifted else ''}."]
    if pairs:
        named = "; ".join(
            " and ".join(listing([name]) for name in pair) for pair in pairs[:PAIRS_NAMED]
        )
        sentences.append(
            f"These no longer go together as in training, as after a wrong join: {named}."
        )
    if shifted:
        sentences.append(f"These have shifted a little: {listing(shifted, FEATURES_NAMED)}.")
    return " ".join(sentences)


def _notes(tally: Tally) -> list[str]:
    notes = []
    if dates := [name for name, (_, each) in tally.watched.items() if each.always_moves]:
        notes.append(
            f"Dates always move on, so only their missing values are compared: {listing(dates)}."
        )
    if ignored := tally.predictor.schema.ignored:
        notes.append(f"Not compared, since the model does not use them: {listing(ignored)}.")
    if tally.training.caveat:
        notes.append(tally.training.caveat)
    elif len(tally.watched) > MOST_PAIRED:
        notes.append(f"Only the first {MOST_PAIRED} features are checked for a wrong join.")
    return notes


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
