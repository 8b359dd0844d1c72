"""A distribution's bins, and a shift between them, in words."""

from collections import Counter
from itertools import pairwise

import numpy as np

from lifebelt.model.drift.distributions import UNSEEN, Distribution
from lifebelt.model.drift.statistics import Counts, psi_terms
from lifebelt.model.kinds.input import Input
from lifebelt.model.wording import excerpt, listing, told_apart

_NAMED_IN_A_BIN = 2  # categories
_UNSEEN_NAMED = 3
_WORTH_NAMING = 0.2  # of the largest move


def bin_names(watched: Input, training: Distribution, now: Counts) -> list[str]:
    """`now` holds today's counts by place. A bin of several categories names its commonest."""
    if training.bins:
        members: list[list[object]] = [[] for _ in training.counts]
        for place in np.argsort(-now[:UNSEEN], kind="stable").tolist():
            members[training.bins[place]].append(watched.categories[place])
        names = [listing(each, _NAMED_IN_A_BIN) for each in members[:UNSEEN]]
        return [*names, "unseen in training", "missing"]
    edges = [watched.limit_in_words(edge) for edge in training.edges]
    names = [f"over {low}, up to {high}" for low, high in pairwise(edges)]
    # A dominant value's bin starts just below it.
    names = [
        high if low == high else name
        for name, (low, high) in zip(names, pairwise(edges), strict=True)
    ]
    names = [f"up to {edges[0]}", *names, f"over {edges[-1]}"] if edges else ["given"]
    return [*names, "far outside training's range", "missing"]


def describe_shift(
    watched: Input, training: Distribution, by_place: Counts, unseen: Counter[str]
) -> str:
    """Names where the share of rows has grown most, and for a category also where it fell."""
    names = bin_names(watched, training, by_place)
    now, then = (
        each / each.sum() for each in (training.binned(by_place), np.array(training.counts))
    )
    if training.bins:
        moves = np.sign(now - then) * psi_terms(now, then)
        order = np.argsort(-moves, kind="stable")
        # The two that grew most and the one that fell most, if they matter beside the largest move.
        gaps = np.abs(now - then)
        likely = dict.fromkeys([*order[:2], order[-1]])
        named = [place for place in likely if gaps[place] >= _WORTH_NAMING * gaps[[*likely]].max()]
    else:
        # A number mostly moves as a whole, so its tails are candidates too.
        for side, direction in (("up to", 1), ("over", -1)):
            names += [
                f"{side} {watched.limit_in_words(edge)}" for edge in training.edges[::direction]
            ]
        now, then = (_with_cumulative_shares(each) for each in (now, then))
        named = [np.argmax(psi_terms(now, then) * (now > then))]
    shares = {place: told_apart(now[place], then[place]) for place in named}
    parts = [
        f"{names[at]} in {a} of rows, against {b} in training" for at, (a, b) in shares.items()
    ]
    text = f"{excerpt(watched.name)} is {'; '.join(parts)}."
    if unseen and len(now) + UNSEEN in named:
        commonest = ", ".join(f"'{value}'" for value, _ in unseen.most_common(_UNSEEN_NAMED))
        text += f" The commonest unseen values are {commonest}."
    return text


def _with_cumulative_shares(shares: Counts) -> Counts:
    ordered = shares[:UNSEEN]
    return np.concatenate([shares, ordered.cumsum()[:-1], ordered[::-1].cumsum()[:-1]])
