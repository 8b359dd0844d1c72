"""Tells a record whose outcome is missing from one that a later record of its id superseded."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from math import inf

import numpy as np

Event = tuple[str | None, float]  # an id and a time


def count_missed(unjoined: Iterable[Event], outcomes: Iterable[Event]) -> int:
    """How many of the `unjoined` records would have an outcome, if each had come when it was due.

    An id that is scored daily and has an outcome monthly misses none, unless a month is skipped.
    """
    known: dict[str | None, list[float]] = defaultdict(list)
    for key, time in sorted(outcomes, key=lambda each: each[1]):
        known[key].append(time)
    gaps = [later - earlier for times in known.values() for earlier, later in pairwise(times)]
    # Not the median, since missed outcomes lengthen the gaps.
    usual_gap = float(np.quantile(gaps, 0.25)) if gaps else inf

    missed = 0
    runs: dict[tuple[str, int], list[float]] = defaultdict(list)  # by id and next outcome
    for key, time in unjoined:
        if key is None or np.isnan(time):
            missed += 1
        else:
            runs[key, bisect_right(known[key], time)].append(time)
    for (key, following), times in runs.items():
        start = known[key][following - 1] if following else min(times)
        if following < len(known[key]):
            due = max(0, round((known[key][following] - start) / usual_gap) - 1)
        else:
            due = 1 + round((max(times) - min(times)) / usual_gap)
        missed += min(due, len(times))
    return missed
