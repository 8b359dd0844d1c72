"""Two models' results on the same rows, compared by a paired bootstrap."""

from pathlib import Path

import numpy as np

from lifebelt.model.metrics import HEADLINE
from lifebelt.monitoring.evaluation_result import Comparison, Difference, Measurement, Winner
from lifebelt.training.measuring.metrics import Scores, interval_of


def names_of(ours: Path | None, theirs: Path) -> tuple[str, str]:
    """The models' files, with their folders if need be. A model in memory has no file."""
    if not (ours and ours.is_file()):
        return "this one", theirs.name if theirs.is_file() else "the other"
    if not theirs.is_file():
        return ours.name, "the other"
    return (str(ours), str(theirs)) if ours.name == theirs.name else (ours.name, theirs.name)


def compare(
    ours: Measurement, theirs: Measurement, a: Scores, b: Scores, names: tuple[str, str]
) -> Comparison:
    """Both were resampled with the same seed, so each pair of resamples has the same rows."""
    differences = {}
    for name in HEADLINE:
        one, other = getattr(ours, name), getattr(theirs, name)
        differences[name] = Difference(
            None if one is None or other is None else one - other,
            interval_of(a.resamples[name] - b.resamples[name]),
        )
    if ours.cost and theirs.cost:
        interval = interval_of(a.resamples["cost"] - b.resamples["cost"])
        differences["cost"] = Difference(ours.cost.total - theirs.cost.total, interval)
    winner, verdict = _winner(ours, theirs, differences, names)
    return Comparison(
        against=theirs,
        differences=differences,
        decisions_changed=float(np.mean(a.flagged != b.flagged)),
        verdict=verdict,
        winner=winner,
        names=names,
        on_thresholds=_on_thresholds(ours, theirs, names),
    )


def _on_thresholds(ours: Measurement, theirs: Measurement, names: tuple[str, str]) -> str | None:
    if (ours.threshold, ours.is_per_record) == (theirs.threshold, theirs.is_per_record):
        return None
    return (
        f"Their thresholds differ: {ours.threshold_in_words()} for {names[0]}, and "
        f"{theirs.threshold_in_words()} for {names[1]}. That alone changes their decisions, "
        "precision, recall, accuracy and F1. To compare those, give both one threshold."
    )


def _winner(
    ours: Measurement,
    theirs: Measurement,
    differences: dict[str, Difference],
    names: tuple[str, str],
) -> tuple[Winner, str]:
    """Goes by money, or else by log-loss, which judges the probabilities with no threshold."""
    key, measure = ("cost", "cost") if "cost" in differences else ("log_loss", "log-loss")
    low, high = differences[key].interval or (0.0, 0.0)
    undecided = "Cannot tell which model is better"
    if low <= 0 <= high:
        return None, f"{undecided}: the difference in {measure} is within chance."
    better = ours if high < 0 else theirs
    titles = [f"{each.model} ({name})" for each, name in zip((ours, theirs), names, strict=True)]
    first, second = titles if high < 0 else reversed(titles)
    if better.is_flattered:
        return None, (
            f"{undecided}: model {first} has the lower {measure}, "
            "but was trained on some of these rows. Compare them on rows that neither has seen."
        )
    return "model" if better is ours else "against", (
        f"Model {first} is better than model {second}: its {measure} is lower, beyond chance."
    )
