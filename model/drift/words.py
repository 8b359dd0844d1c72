"""A distribution's bins, and a shift between them, in words."""

from itertools import pairwise

import numpy as np

from lifebelt.model.drift.distributions import Distribution
from lifebelt.model.kinds.input import Input
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt, listing, percent

_NAMED_IN_A_BIN = 2  # categories


def bin_names(watched: Input, distribution: Distribution) -> list[str]:
    edges = [watched.limit_in_words(edge) for edge in distribution.edges]
    if distribution.bins:
        members: list[list[object]] = [[] for _ in range(max(distribution.bins) + 1)]
        for category, place in zip(watched.categories, distribution.bins, strict=True):
            members[place].append(category)
        names = [listing(each, _NAMED_IN_A_BIN) for each in members]
    elif edges:
        between = (f"over {low}, up to {high}" for low, high in pairwise(edges))
        names = [f"up to {edges[0]}", *between, f"over {edges[-1]}"]
    else:
        names = ["given"]
    unseen = "unseen in training" if distribution.bins else "far outside training's range"
    return [*names, unseen, "missing"]


def describe_shift(watched: Input, distribution: Distribution, now: Floats, then: Floats) -> str:
    """Names where the share of rows has grown most. `now` and `then` are shares by bin."""
    places = [[place] for place in range(len(now))]
    names = bin_names(watched, distribution)
    # A number mostly moves as a whole, so its bins are also tried from either end.
    for count, edge in enumerate(distribution.edges, 1):
        places += [list(range(count)), list(range(count, len(distribution.edges) + 1))]
        names += [f"{side} {watched.limit_in_words(edge)}" for side in ("up to", "over")]
    best = int(np.argmax([now[each].sum() - then[each].sum() for each in places]))
    return (
        f"{excerpt(watched.name)} is {names[best]} in {percent(now[places[best]].sum())} "
        f"of rows, against {percent(then[places[best]].sum())} in training."
    )
