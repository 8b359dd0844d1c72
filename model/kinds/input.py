"""An input: one column of the matrix that the trees read."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.records.dates import DatePart
from lifebelt.model.records.findings import Codes, Elements
from lifebelt.model.trees.parse import BELOW_ZERO, ZERO
from lifebelt.model.values import UNKNOWN, Category, Floats
from lifebelt.model.wording import as_text

Encoding = Literal["value", "one_hot", "native", "rate"]
Direction = Literal["increasing", "decreasing"]

_ZEROS = (BELOW_ZERO, ZERO)  # LightGBM's limits on either side of zero, which read better as 0
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Input:
    """A feature's own code, or a `part` that is derived from it.

    With `categories`, a code is a position among them. Without, it is a quantity.
    """

    limit_digits: ClassVar[int] = 6  # significant ones

    name: str  # the feature's
    part: DatePart | None = None
    categories: tuple[Category, ...] = ()
    encoding: Encoding = "value"
    codes: tuple[int, ...] = ()  # LightGBM's number for each category, if not its position
    monotone: Direction | None = None
    always_moves: bool = False  # as a date does, so that drift can only compare whether it is given
    rates: tuple[float, ...] = ()  # by slot, for the encoding "rate"
    counts: tuple[int, ...] = ()
    ordered: bool = False  # whether the categories run from the lowest to the highest

    @property
    def title(self) -> str:
        return self.name

    @property
    def width(self) -> int:
        """How many of LightGBM's columns it takes."""
        return {"one_hot": len(self.categories), "rate": 2}.get(self.encoding, 1)

    @property
    def slot_count(self) -> int:
        return len(self.categories) + 2

    def slots(self, codes: Floats) -> NDArray[np.intp]:
        """0 for an unknown value, then one for each category, and the last for a missing value."""
        slots: NDArray[np.intp] = np.fmin(codes + 1, self.slot_count - 1).astype(np.intp)
        return slots

    def code(self, codes: Codes) -> Elements:
        """Its code, given every feature's own."""
        return codes[self.name]

    def columns(self, codes: Floats) -> Floats:
        """LightGBM's columns: (records,) -> (records, width)"""
        if self.encoding == "one_hot":
            return np.equal.outer(codes, np.arange(self.width)).astype(np.float64)
        if self.encoding == "rate":
            slots = self.slots(codes)
            if len(slots) < self.slot_count:  # so that one record does not pay for a long list
                pairs = [(self.rates[slot], self.counts[slot]) for slot in slots.tolist()]
                return np.reshape(pairs, (-1, self.width))
            return np.column_stack([self.rates, self.counts])[slots]
        if self.categories:
            codes = np.where(codes == UNKNOWN, np.nan, codes)
        if self.codes:
            positions = np.nan_to_num(codes).astype(np.intp)
            codes = np.where(np.isnan(codes), np.nan, np.take(self.codes, positions))
        return codes[:, None]

    def rounded(self, limit: float) -> float:
        """A split's limit, as it is shown to people."""
        is_kept = limit in _ZEROS or _just_below(limit) is not None
        return limit if is_kept else float(f"{limit:.{self.limit_digits}g}")

    def written(self, quantity: float) -> str:
        return as_text(quantity)

    def limit_in_words(self, limit: float) -> str:
        """A drift bin's edge."""
        return self.written(float(f"{limit:.6g}"))

    def range_in_words(self, above: float, at_most: float) -> str:
        """Such as "18 < age <= 30". An open end is infinite."""
        (first, is_low_in), (last, is_high_out) = _shown_end(above), _shown_end(at_most)
        low, high = self.written(first), self.written(last)
        or_equal = "=" if is_low_in else ""
        if not math.isfinite(at_most):
            return f"{self.title} " + (f">{or_equal} {low}" if math.isfinite(above) else "is known")
        upper = f"{self.title} {'<' if is_high_out else '<='} {high}"
        return f"{low} <{or_equal} {upper}" if math.isfinite(above) else upper


def _just_below(limit: float) -> float | None:
    """The round number x, if `<= limit` is XGBoost's `< x`, which it tests in float32."""
    number = float(f"{limit:.6g}")
    if not limit < number or abs(limit) >= _LARGEST_FLOAT32:
        return None
    last, first = np.float32(limit), np.float32(math.nextafter(limit, math.inf))
    return number if last < first == np.float32(number) else None


def _shown_end(limit: float) -> tuple[float, bool]:
    """The number to show for a limit, and whether that number itself is above the limit."""
    if limit in _ZEROS:
        return 0.0, limit == BELOW_ZERO
    number = _just_below(limit)
    return (limit, False) if number is None else (number, True)
