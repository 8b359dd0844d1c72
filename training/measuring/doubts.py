"""Reasons not to trust a model that was just trained, and the verdict on its card."""

from collections.abc import Sequence

import numpy as np

from lifebelt.model.file import ModelFile
from lifebelt.model.metrics import Metrics
from lifebelt.model.odds import sigmoid
from lifebelt.model.reporter import Reporter
from lifebelt.model.trees.parse import read_trees
from lifebelt.model.values import Floats
from lifebelt.training.dataset import Dataset
from lifebelt.training.measuring import checks
from lifebelt.training.measuring.metrics import Interval, Scores
from lifebelt.training.measuring.verdict import Problem, Verdict

_STANDARD_ERRORS = 3.5
_TIE = 0.01  # of the log-loss. On an additive table, the model is much the same as the baseline.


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
    if baseline_wins(ours, baseline):
        found.append(
            f"The logistic regression baseline wins: its out-of-fold log-loss is "
            f"{baseline.log_loss:.4f}, against {ours.log_loss:.4f}. "
            f"Try {reporter.option('tune', True)}, or more rows."
        )
    flag_rate, threshold = reporter.option("flag_rate"), reporter.option("threshold")
    advice = f"Choose a row of the gains table, and give {flag_rate} or {threshold}."
    if problem := checks.catches_almost_nothing(ours, file.record_schema.positive, advice):
        found.append(problem.text)
    return found


def baseline_wins(ours: Metrics, baseline: Metrics) -> bool:
    return baseline.log_loss < (1 - _TIE) * ours.log_loss


def miscalibration_warnings(held_out: Dataset, log_odds: Floats) -> list[str]:
    """A warning if the held-out rows' mean probability is not their observed rate."""
    probability = sigmoid(log_odds)
    if not checks.is_miscalibrated(held_out, probability, _STANDARD_ERRORS):
        return []
    mean, rate = np.average([probability, held_out.labels], 1, held_out.weights)
    cause = "The rate changes over time, so the probabilities may not hold from now on."
    if held_out.times is None:
        cause = "Either the rate differs between the folds, or a beta nearer 1 would mend it."
    return [
        f"Out of fold, the mean probability is {mean:.3g} but the observed rate is {rate:.3g}. "
        + cause
    ]


def judge_training(
    ours: Metrics, auc_interval: Interval | None, scores: Scores, warnings: Sequence[str]
) -> Verdict:
    warned = [Problem("warning", text) for text in warnings]
    if obstacle := checks.too_few_rows(scores.data.labels, auc_interval):
        title = "Too few rows were held out to judge the model"
        return Verdict("unknown", title, [obstacle, *warned])
    found = (checks.ranks_by_chance(ours, auc_interval), checks.loses_money(ours))
    if problems := [each for each in found if each]:
        return Verdict("attention", "Do not use this model yet", [*problems, *warned])
    if warned:
        return Verdict("attention", "Check these warnings before you use the model", warned)
    passed = (
        "On rows that it had not seen, it ranks records better than chance. "
        "Use it if the figures below are good enough for your purpose."
    )
    return Verdict("ok", "No problem found in training", remarks=[passed])
