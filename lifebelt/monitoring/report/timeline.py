"""Figures by period, drawn as a timeline. It is narrow, so that its text is legible on a phone."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from lifebelt.model.records.dates import DAY
from lifebelt.tables.periods import Every, period_name
from lifebelt.training.report.plots import GREY, STYLES, Plot, distinct_labels

_LONGEST_DAYS = {"day": 1, "week": 7, "month": 31}
_MOST_TICKS, _MOST_MARKERS = 3, 40

Series = Sequence[float | None]  # by period


def timeline(
    starts: Sequence[float],
    every: Every,
    title: str,
    lines: Mapping[str, Series],
    level: tuple[str, float | None] = ("", None),
    band: Sequence[Sequence[float] | None] = (),
    from_zero: bool = True,
) -> str:
    """`level` is a named value to compare with, and `band` each period's interval.

    However long a run of empty periods is, it takes one place, where the lines break.
    """
    steps = [1 + (b - a > _LONGEST_DAYS[every] * DAY) for a, b in pairwise(starts)]
    places = np.cumsum([0, *steps])

    def spread(values: Series) -> list[float]:
        by_place = dict(zip(places.tolist(), values, strict=True))
        found = (by_place.get(place) for place in range(places[-1] + 1))
        return [np.nan if value is None else value for value in found]

    size = 5 if len(starts) <= _MOST_MARKERS else 2
    height = 2.5 + 0.2 * len(lines)
    with (plot := Plot()).draw(f"Start of the {every}", title, height, width=4.2) as axes:
        drawn = [
            axes.plot(spread(values), color=colour, marker=marker, markersize=size)[0]
            for values, (colour, marker) in zip(lines.values(), STYLES, strict=False)
        ]
        labels = distinct_labels(list(lines))
        for place, ends in zip(places, band, strict=False):
            if ends:
                axes.vlines(place, ends[0], ends[1], color=STYLES[0][0], alpha=0.3, linewidth=size)
        if level[1] is not None:
            drawn.append(axes.axhline(level[1], color=GREY, linestyle="--"))
            labels.append(level[0])
        ticks = np.unique(np.linspace(0, len(starts) - 1, _MOST_TICKS).round().astype(int))
        axes.set_xticks(places[ticks], [period_name(starts[tick]) for tick in ticks])
        axes.set_xticks(places, minor=True)
        if from_zero:
            axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
        columns = 2 if max(map(len, labels)) <= 18 else 1
        axes.figure.legend(drawn, labels, loc="outside upper left", ncols=columns)
    return plot.svg
