"""Round numbers to suggest, one in each interval between the trees' split points."""

import math
from collections.abc import Callable, Sequence
from decimal import ROUND_CEILING, Context, Decimal
from itertools import pairwise

import numpy as np

from lifebelt.model.values import Floats

_MOST_DIGITS = 17  # which are enough for any float
_TINY = 1e-30  # an end this small is LightGBM's limit around 0, and not a real value


def round_values(
    split_points: Sequence[float], least: float, most: float, whole: bool
) -> Callable[[float], Floats]:
    """Gives a function from a number to one round value in each interval, the nearest first."""
    intervals = []
    for above, at_most in pairwise([-math.inf, *split_points, math.inf]):
        low, high = max(math.nextafter(above, math.inf), least), min(at_most, most)
        if low <= high and (round_low := roundest_from(low, high, whole)) is not None:
            intervals.append((low, high, round_low, roundest_from(high, low, whole)))
    lows, highs, round_lows, round_highs = np.array(intervals, np.float64).reshape(-1, 4).T

    def nearest_first(number: float) -> Floats:
        distances = np.maximum(lows - number, number - highs)
        values = np.where((lows > number) | (len(lows) == 1), round_lows, round_highs)
        return values[np.argsort(distances, kind="stable")]

    return nearest_first


def roundest_from(near: float, far: float, whole: bool) -> float | None:
    """Of the numbers from `near` to `far` with the fewest digits, the one nearest to `near`.

    Both ends count. None if the number must be `whole`, and none is.
    """
    if far < near:
        mirrored = roundest_from(-near, -far, whole)
        return None if mirrored is None else 0.0 - mirrored
    if whole:
        near, far = math.ceil(near), math.floor(far)
        if far < near:
            return None
    if abs(near) < _TINY:
        if near <= 0 <= far:
            return 0.0
        if far >= _TINY:
            return float(10.0 ** math.floor(math.log10(min(far, 1))))
    for digits in range(1, _MOST_DIGITS + 1):
        number = float(Context(digits, ROUND_CEILING).plus(Decimal(repr(near))))
        if number <= far:
            return number
    return float(near)
