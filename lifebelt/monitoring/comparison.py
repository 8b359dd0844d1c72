"""Two models' results on the same rows, compared by a paired bootstrap."""

import numpy as np

from lifebelt.model.metrics import HEADLINE
from lifebelt.monitoring.evaluation_result import Comparison, Difference, Measurement, Winner
from lifebelt.training.measuring.metrics import Scores, interval_of


def compare(ours: Measurement, theirs: Measurement, a: Scores, b: Scores) -> Comparison:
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
    winner, verdict = _winner(ours, theirs, differences)
    return Comparison(
        against=theirs,
        differences=differences,
        decisions_changed=float(np.mean(a.flagged != b.flagged)),
        verdict=verdict,
        winner=winner,
    )


def _winner(
    ours: Measurement, theirs: Measurement, differences: dict[str, Difference]
) -> tuple[Winner, str]:
    """Goes by money, or else by log-loss, which judges the probabilities with no threshold."""
    key, measure = ("cost", "cost") if "cost" in differences else ("log_loss", "log-loss")
    low, high = differences[key].interval or (0.0, 0.0)
    undecided = "Cannot tell which model is better"
    if low <= 0 <= high:
        return None, f"{undecided}: the difference in {measure} is within chance."
    better, worse = (ours, theirs) if high < 0 else (theirs, ours)
    if better.is_flattered:
        return None, (
            f"{undecided}: model {better.model} has the lower {measure}, "
            "but was trained on some of these rows. Compare them on rows that neither has seen."
        )
    return "model" if better is ours else "against", (
        f"Model {better.model} is better than model {worse.model}: "
        f"its {measure} is lower, beyond chance."
    )
