"""Which rows a model is fitted on, and which it is measured on."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold, train_test_split

from lifebelt.model.errors import LifebeltError
from lifebelt.model.schema import Floats
from lifebelt.training.dataset import Dataset

Rows = NDArray[np.intp]
Fold = tuple[Rows, Rows]  # to fit on, and to measure on

FOLDS = 5
ONE_FOLD_FROM = 100_000  # rows; a fifth of so many measures well enough, in a fifth of the time
# In time, each of the last three tenths is measured by a model of all the rows before it. Earlier
# periods would say less about a rule that changes.
_PERIOD_STARTS = (0.7, 0.8, 0.9)
_LAST_FIFTH = (0.8,)


def folds(data: Dataset, seed: int) -> list[Fold]:
    is_large = len(data) >= ONE_FOLD_FROM
    if data.groups is None and data.times is None:
        count = min(FOLDS, int(data.labels.sum()), int((1 - data.labels).sum()))
        if count < 2:
            raise _too_few()
        stratified = StratifiedKFold(count, shuffle=True, random_state=seed)
        splits = list(stratified.split(data.labels, data.labels))
    else:
        splits = _apart(data, _LAST_FIFTH if is_large else _PERIOD_STARTS, seed)
    return splits[:1] if is_large else splits


def held_out_fifth(data: Dataset, seed: int) -> Fold:
    if data.groups is None and data.times is None:
        rows = np.arange(len(data))
        train, test = train_test_split(rows, test_size=0.2, stratify=data.labels, random_state=seed)
        return train, test
    return _apart(data, _LAST_FIFTH, seed)[0]


def describe_folds(data: Dataset) -> str:
    is_large = len(data) >= ONE_FOLD_FROM
    if data.times is not None:
        method = "the last fifth" if is_large else "later periods"
        method += " in time, after fitting on earlier rows"
    else:
        method = "one held-out fifth" if is_large else f"{FOLDS}-fold cross-validation"
    return method if data.groups is None else f"{method}, with no group on both sides"


def _apart(data: Dataset, period_starts: tuple[float, ...], seed: int) -> list[Fold]:
    """Folds that keep groups, or times, or both, apart."""
    sides: list[tuple[Any, Any]] = []  # each marks the rows to fit on and those to measure on
    fold_of_row = None if data.groups is None else _deal_groups(data.groups, data.labels, seed)
    if data.times is None:
        sides = [(fold_of_row != fold, fold_of_row == fold) for fold in range(FOLDS)]
    else:
        for fold, (before, during) in enumerate(_periods(data.times, period_starts)):
            if data.groups is not None:
                # A group with rows on both sides is either fitted on or measured on.
                before &= fold_of_row != fold
                during &= ~np.isin(data.groups, data.groups[before])
            sides.append((before, during))
    usable = [
        (np.flatnonzero(train), np.flatnonzero(test))
        for train, test in sides
        if test.any() and len(np.unique(data.labels[train])) == 2
    ]
    if not usable:
        raise _too_few()
    return usable


def _deal_groups(groups: Rows, labels: Floats, seed: int) -> Rows:
    """Each row's fold. Groups are dealt out in order of outcome, so the folds are alike in it."""
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    positives = np.bincount(group_of_row, labels)
    ties = np.random.default_rng(seed).random(len(sizes))
    order = np.lexsort((ties, sizes, positives))
    fold_of_group = np.empty(len(sizes), np.intp)
    fold_of_group[order] = np.arange(len(sizes)) % FOLDS
    return fold_of_group.take(group_of_row)


def _periods(
    times: Floats, starts: tuple[float, ...]
) -> Iterator[tuple[NDArray[np.bool_], NDArray[np.bool_]]]:
    """For each period: the rows before it, and those in it. Equal times stay together."""
    later = times[times > times.min()]
    if not len(later):
        return
    cuts = np.unique(np.quantile(times, starts, method="higher").clip(later.min()))
    for start, end in zip(cuts, [*cuts[1:], np.inf], strict=True):
        yield times < start, (times >= start) & (times < end)


def _too_few() -> LifebeltError:
    return LifebeltError(
        "No part of the table can be held out and leave both outcomes to learn from. "
        "It needs more rows of the rarer outcome, from more groups or earlier times."
    )
