"""Finds a column that could only be known once the outcome is."""

import numpy as np
from sklearn.metrics import roc_auc_score

from lifebelt.model.schema import Feature, Floats

_GIVEAWAY_AUC = 0.98
_ENOUGH_ROWS = 100_000
_FEWEST_BINS, _MOST_BINS, _ROWS_A_BIN = 4, 64, 20


def gives_target_away(feature: Feature, codes: Floats, labels: Floats) -> bool:
    """Whether the feature alone, learnt on half the rows, all but sorts the other half."""
    # Sorted by label, every n-th row is a stratified sample.
    sample = np.argsort(labels, kind="stable")[:: max(1, len(labels) // _ENOUGH_ROWS)]
    groups, labels = _groups(feature, codes[sample]), labels[sample]
    learnt, tested = slice(0, None, 2), slice(1, None, 2)
    if len(set(labels[tested])) < 2:
        return False
    size = groups.max() + 1
    # Each group gets one more row at the overall rate, so that an empty one has a rate too.
    hits = np.bincount(groups[learnt], labels[learnt], size) + labels.mean()
    rates = hits / (np.bincount(groups[learnt], minlength=size) + 1)
    return bool(roc_auc_score(labels[tested], rates[groups[tested]]) >= _GIVEAWAY_AUC)


def _groups(feature: Feature, codes: Floats) -> np.ndarray:
    """Each row's category or quantile. Missing values have a group of their own."""
    codes = codes / 2  # so that no difference overflows
    edges = np.unique(codes)
    bins = min(_MOST_BINS, max(_FEWEST_BINS, len(codes) // _ROWS_A_BIN))
    if not feature.categories and len(edges) > bins:
        edges = np.append(np.nanquantile(codes, np.linspace(0, 1, bins + 1)), np.nan)
    return np.searchsorted(edges, codes)
