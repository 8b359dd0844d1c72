"""The roundest number in an interval."""

import math
from decimal import ROUND_CEILING, Context, Decimal

_MOST_DIGITS = 17  # which are enough for any float
_TINY = 1e-30  # an end this near 0 is only the edge of 0's own interval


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
