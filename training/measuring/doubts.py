"""Reasons not to trust a model."""

import numpy as np

from lifebelt.model.file import ModelFile
from lifebelt.model.metrics import Metrics
from lifebelt.model.odds import sigmoid
from lifebelt.model.reporter import Reporter
from lifebelt.model.trees.parse import read_trees
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt
from lifebelt.training.dataset import Dataset

# The mean probability is off if it misses by this share of the rarer outcome's rate, and by more
# standard errors than chance explains.
_RELATIVE_GAP, _STANDARD_ERRORS = 0.1, 3.5
_TIE = 0.01  # of the log-loss. On an additive table, the model is much the same as the baseline.
_ALMOST_NOTHING = 0.1  # of the positives


def doubts_about(file: ModelFile, reporter: Reporter) -> list[str]:
    ours, baseline = file.metrics, file.baseline_metrics
    assert ours and baseline, "a trained model has both"
    found = []
    trees = read_trees(file.booster, len(file.record_schema.owners()))
    if not any(tree.splits for tree in trees):
        found.append(
            "No tree has a split, so every record gets the same answer. "
            "The table needs more rows, or columns that vary."
        )
    if baseline.log_loss < (1 - _TIE) * ours.log_loss:
        found.append(
            f"The logistic regression baseline wins: its out-of-fold log-loss is "
            f"{baseline.log_loss:.4f}, against {ours.log_loss:.4f}. "
            f"Try {reporter.option('tune', True)}, or more rows."
        )
    if doubt := catches_almost_nothing(ours, file.record_schema.positive):
        flag_rate, threshold = reporter.option("flag_rate"), reporter.option("threshold")
        found.append(
            f"{doubt} Choose a row of the gains table, and give {flag_rate} or {threshold}."
        )
    return found


def miscalibration(held_out: Dataset, log_odds: Floats) -> list[str]:
    """A warning if the held-out rows' mean probability is not their observed rate."""
    weights = np.ones(len(held_out)) if held_out.weights is None else held_out.weights
    shares, p = weights / weights.sum(), sigmoid(log_odds)
    mean, rate = (shares * p).sum(), (shares * held_out.labels).sum()
    errors = shares * (p - held_out.labels)
    if held_out.groups is not None:
        errors = np.bincount(held_out.groups, errors)  # the rows of a group err together
    # Either estimate of the variance is too small when it rests on few positives.
    variance = max((errors**2).sum(), (shares**2 * p * (1 - p)).sum())
    allowed = max(_RELATIVE_GAP * min(rate, 1 - rate), _STANDARD_ERRORS * variance**0.5)
    if abs(mean - rate) <= allowed:
        return []
    cause = "The rate changes over time, so the probabilities may not hold from now on."
    if held_out.times is None:
        cause = "Either the rate differs between the folds, or a beta nearer 1 would mend it."
    return [
        f"Out of fold, the mean probability is {mean:.3g} but the observed rate is {rate:.3g}. "
        + cause
    ]


def catches_almost_nothing(metrics: Metrics, positive: str) -> str | None:
    caught, positives = metrics.confusion.tp, metrics.confusion.tp + metrics.confusion.fn
    # With a cost for each record, catching only the few dearest positives may be right.
    if metrics.cost or caught >= _ALMOST_NOTHING * positives:
        return None
    return (
        f"The threshold catches almost nothing: {caught:,.0f} of the {positives:,.0f} rows "
        f"that are {excerpt(positive)}. Accuracy and weighted F1 hide that."
    )
