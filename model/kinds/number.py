"""Numbers, with or without a unit."""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import NoneType
from typing import Any, Literal

import numpy as np

from lifebelt.model.kinds.feature import Datatype, Feature, Fill, Search, Spelling, Usual
from lifebelt.model.kinds.input import Direction, Input
from lifebelt.model.records.columns import Column, Factored
from lifebelt.model.records.fields import TRUTH, Field, Invalid, category_key
from lifebelt.model.records.missing import is_missing
from lifebelt.model.records.numbers import COMMA, MARK_NAMES, POINT, read_number
from lifebelt.model.records.rounding import round_values
from lifebelt.model.records.units import Amount, same_unit, split_unit, with_unit
from lifebelt.model.values import Floats, Frozen
from lifebelt.model.wording import as_text, excerpt

_VALUE_DIGITS = 12  # significant ones, as on the page. More would show the noise of floats.


class GroupFill(Frozen):
    """A fill-in value for each category of another feature."""

    feature: str
    """The other feature."""
    label: str
    """What a warning calls that feature."""
    values: tuple[float, ...]
    """In the order of its categories."""


class NumberFeature(Feature):
    """A number. Its code is the number itself."""

    kind = "number"

    type: Literal["number", "integer"] = "number"
    """An integer refuses fractions."""
    minimum: float | None = None
    """A smaller number is refused."""
    maximum: float | None = None
    """A larger number is refused."""
    seen_minimum: float | None = None
    """The smallest number in training."""
    seen_maximum: float | None = None
    """The largest number in training."""
    fill_by: GroupFill | None = None
    """Stands in for a missing value, by the category of another feature."""
    monotone: Direction | None = None
    """The only way in which the probability may move as this number rises."""

    def field(self) -> "NumberField":
        return NumberField(self)

    def datatype(self) -> Datatype:
        return "FP64"

    def usual(self) -> Usual | None:
        low, high = self.seen_minimum, self.seen_maximum
        if low is None or high is None:
            return None
        span = f"{self.value_in_words(low)} to {self.value_in_words(high)}"
        return Usual(low, high, f"outside the range seen in training, {span}")

    def fills(self, inputs: Mapping[str, Input]) -> list[Fill]:
        if by := self.fill_by:
            groups = zip(inputs[by.feature].categories, by.values, strict=True)
            return [
                Fill(value, self._median(value, f"{by.label} {name}"), (by.feature, code))
                for code, (name, value) in enumerate(groups)
            ]
        if self.fill is None:
            return []
        return [Fill(float(self.fill), self._median(float(self.fill), "training"))]

    def inputs(self, time: str | None = None) -> list[Input]:
        return [_Quantity(self.name, monotone=self.monotone, spelling=self.spelling)]

    def search(self, split_points: Sequence[float]) -> Search:
        if not (seen := self.usual()):
            return super().search(split_points)
        is_flag = self.spelling.no_and_yes is not None  # a column of only 0 and 1
        return round_values(split_points, seen.low, seen.high, is_flag or self.type == "integer")

    def is_measurement(self) -> bool:
        return bool(self.spelling.unit)

    def value(self, code: float) -> float:
        return int(code) if self.type == "integer" else code

    def value_in_words(self, code: float) -> str:
        return _written(float(f"{code:.{_VALUE_DIGITS}g}") if code % 1 else code, self.spelling)

    def seen_in_words(self) -> str:
        if not (seen := self.usual()):
            return ""
        ends = (float(f"{end:.7g}") if end % 1 else end for end in (seen.low, seen.high))
        unit = f", in {self.spelling.unit}" if self.spelling.unit else ""
        return " to ".join(_digits(end, self.spelling) for end in ends) + unit

    def fill_in_words(self) -> str | None:
        if self.fill_by:
            return f"The median in its {self.fill_by.label}"
        if self.fill is None:
            return None
        return f"Filled in with {self.value_in_words(float(self.fill))}"

    def _median(self, number: float, where: str) -> str:
        return f"{self.value_in_words(number)}, the median in {where}"


@dataclass(frozen=True)
class _Quantity(Input):
    limit_digits = 8  # as on the page: enough for a longitude

    spelling: Spelling = Spelling()  # noqa: RUF009 (it is frozen)

    def written(self, quantity: float) -> str:
        return _written(quantity, self.spelling)


def _written(number: float, spelling: Spelling) -> str:
    """As the training table would have written it, so that its field reads it back."""
    sign, digits = "-" if number < 0 else "", _digits(abs(number), spelling)
    if layout := spelling.layout:
        return f"{sign}{layout.before}{digits}{layout.after}"
    return sign + with_unit(digits, spelling.unit)


def _digits(number: float, spelling: Spelling) -> str:
    text, mark, layout = as_text(number), spelling.decimal or POINT, spelling.layout
    if not layout or "e" in text or not math.isfinite(number):
        return text.replace(POINT, mark)
    whole, _, fraction = text.partition(POINT)
    fraction = fraction.ljust(layout.decimals, "0")
    return f"{float(whole):,.0f}".replace(COMMA, layout.thousands) + (fraction and mark + fraction)


class NumberField(Field):
    def __init__(self, feature: NumberFeature) -> None:
        super().__init__(feature.name)
        self.spelling = feature.spelling
        self._feature = feature
        self._whole = feature.type == "integer"
        self._low = -sys.float_info.max if feature.minimum is None else feature.minimum
        self._high = sys.float_info.max if feature.maximum is None else feature.maximum

    def read(self, value: Any) -> float:
        if type(value) is float or type(value) is int:
            number = value
        elif self._means_missing(value):
            return math.nan
        else:
            number = self.read_written(value, None)
        if not self._low <= number <= self._high:
            raise self._out_of_range(number, value)
        if self._whole and number % 1:
            raise Invalid("whole_number", "must be a whole number", value)
        return float(number)

    def read_written(self, value: Any, mark: str | None) -> float:
        """Text or a boolean as a number. `mark` is a file's decimal mark; a request has none."""
        if self.spelling.no_and_yes and isinstance(value, str | bool):
            truth = TRUTH.get(category_key(value))
            if truth is not None:
                return float(truth)
        if not isinstance(value, str):
            raise self._not_a_number(value, mark)
        amount = split_unit(value)
        number = read_number(amount.digits, mark or self._mark_of(amount, value))
        if number is None or (amount.unit and not self.spelling.unit):
            raise self._not_a_number(value, mark)
        if amount.unit and not same_unit(amount.unit, self.spelling.unit):
            rule = f"must be in {excerpt(self.spelling.unit)}, as in training; convert it first"
            raise Invalid("unit", rule, value)
        return number

    def read_column(self, values: Column, most_refused: int) -> tuple[Floats, dict[int, Invalid]]:
        if plain := _plain_numbers(values):
            numbers, nulls = plain
            valid = (numbers >= self._low) & (numbers <= self._high)
            if self._whole:
                valid &= numbers == np.floor(numbers)
            if np.count_nonzero(valid) + nulls == len(numbers):
                return numbers, {}
        return super().read_column(values, most_refused)

    def json_schema(self) -> dict[str, Any]:
        feature = self._feature
        schema = {"type": feature.type, "minimum": feature.minimum, "maximum": feature.maximum}
        return {key: value for key, value in schema.items() if value is not None}

    def _means_missing(self, value: Any) -> bool:
        # The text "NaN" usually marks a failed calculation, so it only counts if training had it.
        if isinstance(value, str) and value.strip().lower() == "nan":
            return self.spelling.takes_nan
        return is_missing(value)

    def _mark_of(self, amount: Amount, value: str) -> str:
        """The decimal mark that training saw, unless the text can only have a point."""
        usual = self.spelling.decimal or POINT
        fitting = amount.marks_that_fit()
        if fitting == [POINT]:
            return POINT
        other = COMMA if usual == POINT else POINT
        if len(fitting) > 1 and other in amount.digits and not self.spelling.grouped:
            rule = f"must not have a {MARK_NAMES[other]} that could also be for thousands"
            raise Invalid("number_type", rule, value)
        return usual

    def _not_a_number(self, value: Any, mark: str | None) -> Invalid:
        if mark:
            gap = " or ".join(["blank", *map(excerpt, self.spelling.missing[:1])])
            rule = f"must be a number with a decimal {MARK_NAMES[mark]}, or {gap} if it is missing"
        else:
            rule = f"must be a number, such as 22 or 7{self.spelling.decimal or POINT}25"
            if self.spelling.unit:
                rule += f", with or without {excerpt(self.spelling.unit)}"
            if self.spelling.missing:
                rule += f", or {excerpt(self.spelling.missing[0])} if it is missing"
        return Invalid("number_type", rule, value)

    def _out_of_range(self, number: float, value: Any) -> Invalid:
        if self._feature.minimum is None:
            return Invalid("finite_number", "must be a finite number", value)
        span = f"from {as_text(self._low)} to {as_text(self._high)}"
        if abs(number) <= sys.float_info.max:
            return Invalid("out_of_range", f"must be {span}", value)
        return Invalid("finite_number", f"must be a finite number {span}", value)


def _plain_numbers(values: Column) -> tuple[Floats, int] | None:
    """A column of nothing but numbers and nulls as an array, and how many are null."""
    if isinstance(values, Factored):
        return None
    if isinstance(values, np.ndarray):
        numbers = values.astype(np.float64, copy=False)
        return numbers, int(np.count_nonzero(np.isnan(numbers)))
    types = set(map(type, values))
    if not types <= {int, float, NoneType}:
        return None
    try:
        numbers = np.fromiter(values, np.float64, len(values))
    except OverflowError:  # an integer of hundreds of digits
        return None
    return numbers, values.count(None) if NoneType in types else 0
