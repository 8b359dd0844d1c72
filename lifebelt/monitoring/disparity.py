"""Whether a model flags one segment more than another, and breaks the four-fifths rule."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from lifebelt.model.wording import excerpt, percent, told_apart
from lifebelt.training.measuring.segments import FOUR_FIFTHS, JudgedSegment, Segment, ratio_in_words

_ALPHA = 0.01


def widest_gap(column: str, segments: Sequence[Segment]) -> str:
    """A sentence on the lowest and the highest rate, of the segments that are large enough."""
    large = sorted((each for each in segments if not each.too_small), key=lambda each: each.rate)
    if len(large) < 2:
        return f"By {excerpt(column)}, fewer than two segments are large enough to judge."
    low, high = large[0], large[-1]
    if low.rate == high.rate:
        return f"By {excerpt(column)}, the segments are flagged equally often."
    least, most = told_apart(low.rate, high.rate)
    gap = f"{least} of {excerpt(low.value)} and {most} of {excerpt(high.value)}"
    if isinstance(low, JudgedSegment) and isinstance(high, JudgedSegment):
        ratio = ratio_in_words(low.favourable_rate_ratio)
        rule = "is under" if is_under_four_fifths(low) else "meets"
        found = (
            f"predicts {excerpt(low.favourable)} for {gap}. The ratio, {ratio}, {rule} four fifths"
        )
        found += f". Their observed rates of {excerpt(low.favourable)}"
        observed = low.observed_favourable_rate, high.observed_favourable_rate
    else:
        found = f"flags {gap}. Their observed rates"
        observed = low.observed_rate, high.observed_rate
    chance = "" if _flag_rates_differ(large) else " Chance could explain this gap."
    rates = " and ".join(map(percent, observed))
    return f"By {excerpt(column)}, the model {found} are {rates}.{chance}"


def is_uneven(segments: Sequence[Segment]) -> bool:
    """Whether a segment breaks the four-fifths rule, and not by chance."""
    large = [each for each in segments if not each.too_small]
    return any(map(is_under_four_fifths, large)) and _flag_rates_differ(large)


def is_under_four_fifths(segment: Segment) -> bool:
    ratio = segment.favourable_rate_ratio if isinstance(segment, JudgedSegment) else None
    return ratio is not None and ratio < FOUR_FIFTHS


def _flag_rates_differ(segments: Sequence[Segment]) -> bool:
    """Pearson's chi-squared test of equal flag rates. They must not all be 0, or all be 1."""
    rows, rates = np.array([(each.effective_rows, each.flag_rate) for each in segments]).T
    overall = np.average(rates, weights=rows)
    statistic = (rows * (rates - overall) ** 2).sum() / (overall * (1 - overall))
    return bool(chdtrc(len(segments) - 1, statistic) < _ALPHA)
