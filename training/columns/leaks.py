"""Finds a column that could only be known once the outcome is."""

import numpy as np
from sklearn.metrics import roc_auc_score

from lifebelt.model.kinds.input import Input
from lifebelt.model.records.numbers import is_missing
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt
from lifebelt.training.dataset import Dataset

_GIVEAWAY_AUC = 0.98
_GIVEAWAY_GAP = 0.8  # between the two outcomes' shares of rows that have a value
_NO_COINCIDENCE = 1e-9
_ENOUGH_ROWS = 100_000
_FEWEST_BINS, _MOST_BINS, _ROWS_A_BIN = 4, 64, 20


def warn_of_leaks(data: Dataset, reporter: Reporter) -> None:
    codes = data.schema.codes(data.matrix)
    inputs = data.schema.own_inputs()
    for name in data.schema.names:
        if _gives_target_away(inputs[name], codes[name], data.labels):
            how = "alone gives the target away"
        elif _presence_gives_target_away(inputs[name], codes[name], data.labels):
            how = "gives the target away by whether it has a value at all"
        else:
            continue
        reporter.warn(
            f"The column {excerpt(name)} {how}. Unless it is known before the outcome is, "
            f"leave it out with {reporter.option('drop', name)}."
        )


def _presence_gives_target_away(tested: Input, codes: Floats, labels: Floats) -> bool:
    markers = [code for code, category in enumerate(tested.categories) if is_missing(category)]
    is_present = ~np.isnan(codes) & ~np.isin(codes, markers)
    if is_present.all() or not is_present.any():
        return False
    gap = abs(is_present[labels == 1].mean() - is_present[labels == 0].mean())
    # A column may also be filled in for one outcome only, such as a date of cancellation.
    outcomes = labels[is_present]
    is_exclusive = outcomes.min() == outcomes.max() and is_present.mean() < 0.5
    chance = np.mean(labels == outcomes[0]) ** len(outcomes)
    return bool(gap >= _GIVEAWAY_GAP or (is_exclusive and chance < _NO_COINCIDENCE))


def _gives_target_away(tested: Input, codes: Floats, labels: Floats) -> bool:
    """Learns each value's outcome rate on half the rows, and checks its AUC on the other half."""
    # Sorted by label, every n-th row is a stratified sample.
    sample = np.argsort(labels, kind="stable")[:: max(1, len(labels) // _ENOUGH_ROWS)]
    groups, labels = _groups(tested, codes[sample]), labels[sample]
    learnt, checked = slice(0, None, 2), slice(1, None, 2)
    if len(set(labels[checked])) < 2:
        return False
    size = groups.max() + 1
    # Each group gets one more row at the overall rate, so that an empty one has a rate too.
    hits = np.bincount(groups[learnt], labels[learnt], size) + labels.mean()
    rates = hits / (np.bincount(groups[learnt], minlength=size) + 1)
    return bool(roc_auc_score(labels[checked], rates[groups[checked]]) >= _GIVEAWAY_AUC)


def _groups(tested: Input, codes: Floats) -> np.ndarray:
    """Each row's category or quantile. Missing values have a group of their own."""
    codes = codes / 2  # so that no difference overflows
    edges = np.unique(codes)
    bins = min(_MOST_BINS, max(_FEWEST_BINS, len(codes) // _ROWS_A_BIN))
    if not tested.categories and len(edges) > bins:
        edges = np.append(np.nanquantile(codes, np.linspace(0, 1, bins + 1)), np.nan)
    return np.searchsorted(edges, codes)
