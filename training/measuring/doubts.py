"""Reasons not to trust a model."""

from lifebelt.model.file import ModelFile
from lifebelt.model.metrics import Metrics
from lifebelt.model.reporter import Reporter
from lifebelt.model.trees.parse import read_trees
from lifebelt.model.wording import excerpt

CALIBRATION_GAP = 0.03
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
    if abs(ours.mean_probability - ours.observed_rate) > CALIBRATION_GAP:
        found.append(
            f"Out of fold, the mean probability is {ours.mean_probability:.3f} but the observed "
            f"rate is {ours.observed_rate:.3f}. Either the rate differs between the folds, or a "
            "beta nearer 1 gives truer probabilities."
        )
    if baseline.log_loss < ours.log_loss:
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


def catches_almost_nothing(metrics: Metrics, positive: str) -> str | None:
    caught, positives = metrics.confusion.tp, metrics.confusion.tp + metrics.confusion.fn
    # With a cost for each record, catching only the few dearest positives may be right.
    if metrics.cost or caught >= _ALMOST_NOTHING * positives:
        return None
    return (
        f"The threshold catches almost nothing: {caught:,.0f} of the {positives:,.0f} rows "
        f"that are {excerpt(positive)}. Accuracy and weighted F1 hide that."
    )
