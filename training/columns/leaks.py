"""Finds columns that, alone or in pairs, could only be known once the outcome is."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.kinds.input import Input
from lifebelt.model.metrics import Metrics
from lifebelt.model.records.missing import is_missing
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt
from lifebelt.training.dataset import Dataset
from lifebelt.training.measuring.metrics import auc_of_counts

_GIVEAWAY_AUC = 0.98
_GIVEAWAY_GAP = 0.8  # between the two outcomes' shares of rows that have a value
_NO_COINCIDENCE = 1e-9
_ENOUGH_ROWS = 100_000
_FEWEST_BINS, _MOST_BINS, _ROWS_A_BIN = 4, 64, 20

_FEATURES_PAIRED = 12
_PAIRED_ROWS = 2_500  # of each outcome
_FEWEST_PAIRED_ROWS = 20  # of each outcome; with fewer, one of so many pairs may fit by chance
_PAIR_ERROR = 1 / 3  # a pair's 1 - AUC is at most this share of its better column's
_NEAR_PERFECT_AUC, _NEAR_PERFECT_PRECISION = 0.99, 0.9

Groups = NDArray[np.intp]  # each row's category or quantile


def warn_of_leaks(data: Dataset, reporter: Reporter) -> None:
    for name, how in _lone_leaks(data, data.schema.names).items():
        reporter.warn(
            f"The column {excerpt(name)} {how}. Unless it is known before the outcome is, "
            f"leave it out with {reporter.option('drop', name)}."
        )


def joint_leaks(
    data: Dataset, ranked: Sequence[str], metrics: Metrics, reporter: Reporter
) -> list[str]:
    """A warning of a leak that no one column explains. `ranked` has the most used feature first."""
    names = ranked[:_FEATURES_PAIRED]
    lone = _lone_leaks(data, names)
    if pair := _telling_pair(data, [name for name in names if name not in lone]):
        return [
            f"The columns {excerpt(pair[0])} and {excerpt(pair[1])} together give the target away. "
            "Unless both are known before the outcome is, leave out the later one with "
            f"{reporter.option('drop')}."
        ]
    auc, precision = metrics.auc or 0, metrics.average_precision or 0
    if lone or auc < _NEAR_PERFECT_AUC or precision < _NEAR_PERFECT_PRECISION:
        return []
    return [
        f"The metrics are near perfect, with an out-of-fold AUC of {auc:.3f}. Check that every "
        "column is known before the outcome is, starting with the most used: "
        f"{', '.join(map(excerpt, ranked[:3]))}."
    ]


def _lone_leaks(data: Dataset, names: Sequence[str]) -> dict[str, str]:
    """By column: how it gives the target away."""
    inputs, codes = data.schema.own_inputs(), data.schema.codes(data.matrix)
    # Sorted by label, every n-th row is a stratified sample.
    rows = np.argsort(data.labels, kind="stable")[:: max(1, len(data) // _ENOUGH_ROWS)]
    found = {}
    for name in names:
        groups = _groups(codes[name][rows], bool(inputs[name].categories))
        if _held_out_auc(groups, data.labels[rows]) >= _GIVEAWAY_AUC:
            found[name] = "alone gives the target away"
        elif _presence_gives_target_away(inputs[name], codes[name], data.labels):
            found[name] = "gives the target away by whether it has a value at all"
    return found


def _telling_pair(data: Dataset, names: Sequence[str]) -> tuple[str, str] | None:
    """The two columns that best give the target away, and do so far better than either alone."""
    random = np.random.default_rng(0)
    by_outcome = [random.permutation(np.flatnonzero(data.labels == label)) for label in (0, 1)]
    if min(map(len, by_outcome)) < _FEWEST_PAIRED_ROWS:
        return None
    sample = data.take(np.concatenate([rows[:_PAIRED_ROWS] for rows in by_outcome]))
    inputs, codes = data.schema.own_inputs(), data.schema.codes(sample.matrix)
    alone = {
        name: _held_out_auc(_groups(codes[name], bool(inputs[name].categories)), sample.labels)
        for name in names
    }
    found = {}
    for a, b in combinations(names, 2):
        ways = _combined(inputs[a], codes[a], inputs[b], codes[b])
        auc = max(_lesser_auc(groups, sample.labels) for groups in ways)
        if auc >= _GIVEAWAY_AUC and 1 - auc < _PAIR_ERROR * (1 - max(alone[a], alone[b])):
            found[a, b] = auc
    return max(found, key=found.__getitem__, default=None)


def _combined(first: Input, a: Floats, second: Input, b: Floats) -> Iterator[Groups]:
    """The rows, grouped by each way in which two columns may decide an outcome."""
    side = max(_FEWEST_BINS, math.isqrt(len(a) // _ROWS_A_BIN))
    rows = _groups(a, bool(first.categories), side)
    columns = _groups(b, bool(second.categories), side)
    yield np.unique(rows * (columns.max() + 1) + columns, return_inverse=True)[1]
    if first.categories and second.categories:
        code_of = {category: code for code, category in enumerate(first.categories)}
        as_first = np.array([*(code_of.get(each, np.nan) for each in second.categories), np.nan])
        yield (a == as_first[np.where(b >= 0, b, -1).astype(np.intp)]).astype(np.intp)
    elif not first.categories and not second.categories:
        with np.errstate(all="ignore"):
            results = np.sign(a - b), a - b, a / b, a + b, a * b
        for values in results:
            yield _groups(np.where(np.isfinite(values), values, np.nan), False)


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


def _lesser_auc(groups: Groups, labels: Floats) -> float:
    """Checks each half in turn, since in a small table one of many pairs may fit a half by luck."""
    auc = _held_out_auc(groups, labels)
    return auc if auc < _GIVEAWAY_AUC else min(auc, _held_out_auc(groups[1:], labels[1:]))


def _held_out_auc(groups: Groups, labels: Floats) -> float:
    """Learns each group's outcome rate on half the rows, and checks its AUC on the other half."""
    learnt, checked = slice(0, None, 2), slice(1, None, 2)
    if labels[checked].min() == labels[checked].max():
        return 0.5
    size = groups.max() + 1
    # Each group gets one more row at the overall rate, so that an empty one has a rate too.
    hits = np.bincount(groups[learnt], labels[learnt], size) + labels.mean()
    rates = hits / (np.bincount(groups[learnt], minlength=size) + 1)
    ranks = np.unique(-rates, return_inverse=True)[1][groups[checked]]
    positives = np.bincount(ranks, labels[checked])
    return auc_of_counts(positives, np.bincount(ranks) - positives)


def _groups(codes: Floats, is_category: bool, most_bins: int = _MOST_BINS) -> Groups:
    """Missing values have a group of their own."""
    codes = codes / 2  # so that no difference overflows
    edges = np.unique(codes)
    bins = min(most_bins, max(_FEWEST_BINS, len(codes) // _ROWS_A_BIN))
    if not is_category and len(edges) > bins:
        edges = np.append(np.nanquantile(codes, np.linspace(0, 1, bins + 1)), np.nan)
    return np.searchsorted(edges, codes)
