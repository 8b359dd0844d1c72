"""Cross-validation splits: stratified, by group, or forward in time."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import (
    GroupKFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    train_test_split,
)

from lifebelt.model.errors import LifebeltError
from lifebelt.model.values import Floats
from lifebelt.model.wording import percent
from lifebelt.training.dataset import Dataset, Rows

Fold = tuple[Rows, Rows]  # the training rows and the test rows

FOLDS = 5
ONE_FOLD_FROM = 100_000  # rows; from here on, one held-out fifth is enough to measure on
_ENOUGH_OF_AN_OUTCOME = 5_000  # held-out rows; more folds would add time, and little precision
_MOST_GROUPS_STRATIFIED = 500  # StratifiedGroupKFold takes a second for every 10,000 groups
_MOST_GROUPS_BALANCED = 10_000  # GroupKFold is slow with more, and so many even out by themselves
_MOST_IMBALANCE = (
    0.02  # of the rows: how much stratifying may widen the gap between the folds' sizes
)
# With a time column, each of the last three tenths is scored by a model of all earlier rows.
# Earlier periods would say less about how the model will do from now on.
_PERIOD_STARTS = (0.7, 0.8, 0.9)
_LAST_FIFTH = (0.8,)


def folds(data: Dataset, seed: int) -> list[Fold]:
    if (marks := data.is_held_out) is not None:
        if not marks.any() or len(np.unique(data.labels[~marks])) < 2:
            raise _too_few()
        return [(np.flatnonzero(~marks), np.flatnonzero(marks))]
    is_large = len(data) >= ONE_FOLD_FROM
    if data.groups is None and data.times is None:
        rarer = int(min(data.labels.sum(), (1 - data.labels).sum()))
        if rarer < 2:
            raise _too_few()
        stratified = StratifiedKFold(min(FOLDS, rarer), shuffle=True, random_state=seed)
        needed = math.ceil(FOLDS * _ENOUGH_OF_AN_OUTCOME / rarer)
        splits = list(stratified.split(data.labels, data.labels))[:needed]
    else:
        splits = _group_and_time_folds(data, _LAST_FIFTH if is_large else _PERIOD_STARTS, seed)
    return splits[:1] if is_large else splits


def held_out_fifth(data: Dataset, seed: int) -> Fold:
    if data.groups is None and data.times is None:
        rows = np.arange(len(data))
        train, test = train_test_split(rows, test_size=0.2, stratify=data.labels, random_state=seed)
        return train, test
    return _group_and_time_folds(data, _LAST_FIFTH, seed)[0]


def describe_folds(data: Dataset, seed: int) -> str:
    splits = folds(data, seed)
    if data.is_held_out is not None:
        return f"a seeded sample of {len(splits[0][1]):,} held-out rows"
    share = len(splits[0][1]) / len(data)
    part = "fifth" if abs(share - 0.2) < 0.02 else f"part ({percent(share)} of the rows)"
    if data.times is not None:
        method = f"a later {part}" if len(splits) == 1 else f"{len(splits)} later periods"
        method += " in time, after fitting on earlier rows"
    elif len(splits) == 1:
        method = f"one held-out {part}"
    elif data.groups is None and sum(len(test) for _, test in splits) < len(data):
        method = f"{len(splits)} held-out fifths"
    else:
        method = f"{len(splits)}-fold cross-validation"
    return method if data.groups is None else f"{method}, with no group on both sides"


def _group_and_time_folds(data: Dataset, period_starts: tuple[float, ...], seed: int) -> list[Fold]:
    """Folds in which no group is on both sides, and the test rows are the later ones."""
    masks: list[tuple[Any, Any]] = []  # of each fold's training rows and test rows
    fold_of_row = None if data.groups is None else _group_folds(data.groups, data.labels, seed)
    if data.times is None:
        masks = [(fold_of_row != fold, fold_of_row == fold) for fold in range(FOLDS)]
    elif data.times.min() == data.times.max():
        raise LifebeltError(
            "The rows to train on all have the same time, so no later ones can be held out. "
            "Give rows from two times or more, or train without a time column."
        )
    else:
        for fold, (before, during) in enumerate(_periods(data.times, period_starts)):
            if data.groups is not None:
                # Hold out one fold's groups, and measure only on groups that were not fitted on.
                before &= fold_of_row != fold
                during &= ~np.isin(data.groups, data.groups[before])
            masks.append((before, during))
    usable = [
        (np.flatnonzero(train), np.flatnonzero(test))
        for train, test in masks
        if test.any() and len(np.unique(data.labels[train])) == 2
    ]
    if not usable:
        raise _too_few()
    return usable


def _group_folds(groups: Rows, labels: Floats, seed: int) -> Rows:
    """Each row's fold. All the rows of a group get the same one."""
    distinct, groups = np.unique(groups, return_inverse=True)
    if len(distinct) < 2:
        raise _too_few()
    # Renumbered at random, because GroupKFold's own shuffle does not even out the folds' sizes.
    groups = np.random.default_rng(seed).permutation(len(distinct))[groups]
    if len(distinct) > _MOST_GROUPS_BALANCED:
        sizes = np.bincount(groups)
        return np.take((sizes.cumsum() - sizes) * FOLDS // len(groups), groups)
    count = min(FOLDS, len(distinct))
    fold_of_row, sizes = _split(GroupKFold(count), groups, labels)
    if len(distinct) <= _MOST_GROUPS_STRATIFIED and min(labels.sum(), (1 - labels).sum()) >= FOLDS:
        # Even sizes come first, and StratifiedGroupKFold may add a huge group to a full fold.
        stratified, new_sizes = _split(StratifiedGroupKFold(count), groups, labels)
        if np.ptp(new_sizes) <= np.ptp(sizes) + _MOST_IMBALANCE * len(groups) and new_sizes.all():
            fold_of_row, sizes = stratified, new_sizes
    # The fold nearest to a fifth of the rows goes first, since it may be the only one used.
    order = np.abs(sizes - len(groups) / FOLDS).argsort(kind="stable")
    return np.take(np.argsort(order), fold_of_row)


def _split(splitter: Any, groups: Rows, labels: Floats) -> tuple[Rows, Rows]:
    """Each row's fold, and each fold's size."""
    fold_of_row = np.empty(len(groups), np.intp)
    for fold, (_, test) in enumerate(splitter.split(labels, labels, groups)):
        fold_of_row[test] = fold
    return fold_of_row, np.bincount(fold_of_row, minlength=splitter.n_splits)


def _periods(
    times: Floats, starts: tuple[float, ...]
) -> Iterator[tuple[NDArray[np.bool_], NDArray[np.bool_]]]:
    """For each period: the rows before it, and those in it. Equal times stay together."""
    later = times[times > times.min()]
    cuts = np.unique(np.quantile(times, starts, method="higher").clip(later.min()))
    for start, end in zip(cuts, [*cuts[1:], np.inf], strict=True):
        yield times < start, (times >= start) & (times < end)


def _too_few() -> LifebeltError:
    return LifebeltError(
        "No part of the table can be held out and leave both outcomes to learn from. "
        "It needs more rows of the rarer outcome, from more groups or earlier times."
    )
