"""Fields: each turns what a user sent for one name into a float, its *code*, or refuses it.

`read` is the rule. `read_column` gives the same results for many values at once.
"""

import math
import re
import sys
from collections.abc import Mapping
from types import NoneType
from typing import Any

import numpy as np

from lifebelt.model.records.columns import Column, Factored, factor
from lifebelt.model.records.names import fold
from lifebelt.model.records.numbers import COMMA, POINT, is_missing, read_number
from lifebelt.model.schema import UNKNOWN, Category, Feature, Floats
from lifebelt.model.wording import as_text, excerpt, listing

Id = str | int | None

TRUTH: Mapping[str, bool] = {
    **dict.fromkeys(("true", "yes", "t", "y", "1"), True),
    **dict.fromkeys(("false", "no", "f", "n", "0"), False),
}
_WHOLE = re.compile(r"([+-]?\d+)[.,]00?")
_EXAMPLES_SHOWN = 100
_EXACT_FLOATS = 2**53  # a larger float may have been rounded from the digits that were sent


class Invalid(Exception):
    """A value that a field refuses. `kind` is the error's `type` in an HTTP answer."""

    def __init__(self, kind: str, rule: str, value: object) -> None:
        self.kind = kind
        self.rule = rule
        self.value = value

    def __str__(self) -> str:
        return f"{self.rule}; got {excerpt(self.value)}"


class Field:
    def __init__(self, name: str) -> None:
        self.name = name

    def read(self, value: Any) -> float:
        """The value's code, or NaN when it is missing. Raises `Invalid`."""
        raise NotImplementedError

    def json_schema(self) -> dict[str, Any]:
        """The plainest way to give a value, for OpenAPI."""
        raise NotImplementedError

    def read_column(self, values: Column, most_refused: int) -> tuple[Floats, dict[int, Invalid]]:
        """Codes for all values and, by row, why the first `most_refused` bad ones are refused."""
        column = factor(values)
        codes = []
        reasons = {}
        for value in column.distinct:
            try:
                codes.append(self.read(value))
            except Invalid as invalid:
                reasons[len(codes)] = invalid.with_traceback(None)
                codes.append(math.nan)
        refused = {}
        if reasons:
            rows = np.flatnonzero(np.isin(column.places, list(reasons)))[:most_refused]
            refused = {row: reasons[column.places[row]] for row in rows.tolist()}
        return np.array(codes, np.float64).take(column.places), refused


class NumberField(Field):
    def __init__(self, feature: Feature) -> None:
        super().__init__(feature.name)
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
            number = self._read_text(value)
        if not self._low <= number <= self._high:
            raise self._out_of_range(number, value)
        if self._whole and number % 1:
            raise Invalid("whole_number", "must be a whole number", value)
        return float(number)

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
        limits = self._feature.model_dump(include={"minimum", "maximum"}, exclude_none=True)
        return {"type": self._feature.type, **limits}

    def _means_missing(self, value: Any) -> bool:
        # A program that sends the text "NaN" has more likely failed to compute a value.
        return is_missing(value) and (value is None or fold(value) != "nan")

    def _read_text(self, value: Any) -> float:
        number = read_number(value, POINT) if isinstance(value, str) else None
        if number is None:
            raise Invalid("number_type", "must be a number, such as 22 or 7.25", value)
        if COMMA in value and read_number(value, COMMA) is not None:
            raise Invalid("number_type", "must be a number with no ambiguous comma", value)
        return number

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


def category_key(value: object) -> str:
    """What a category is matched by when no exact spelling matches: "3.0" is "3", "Mr." is "mr"."""
    key = fold(as_text(value))
    if whole := _WHOLE.fullmatch(key):
        return whole[1]
    return key.removesuffix(".") or key


class CategoryField(Field):
    """One of a feature's categories. Unless `closed`, any other text is the unknown category."""

    def __init__(self, feature: Feature, aliases: Mapping[str, Category], closed: bool) -> None:
        super().__init__(feature.name)
        self._categories = feature.categories
        self.closed = closed
        codes = {category: float(code) for code, category in enumerate(feature.categories)}
        self._exact = {as_text(category): code for category, code in codes.items()}
        self._loose = {alias: codes[category] for alias, category in aliases.items()}
        for category, code in codes.items():
            # Where two categories differ in case alone, a third spelling is neither of them.
            key = category_key(category)
            self._loose[key] = code if self._loose.get(key, code) == code else UNKNOWN
        # Where training saw only true, false is an unseen category. Elsewhere a boolean is a slip.
        self._takes_booleans = not TRUTH.keys().isdisjoint(self._loose)

    def read(self, value: Any) -> float:
        if value is None:
            return math.nan
        if isinstance(value, str):
            text = value.strip()
        elif isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            text = as_text(value)
        else:
            raise self._not_listed(value)

        code = self._exact.get(text)
        if code is None:
            code = self._loose.get(category_key(text))
        if code is not None:
            return code
        # Only an open set of categories can really hold one called "NA".
        if not text or (self.closed and is_missing(text)):
            return math.nan
        if self.closed or (isinstance(value, bool) and not self._takes_booleans):
            raise self._not_listed(value)
        return UNKNOWN

    def json_schema(self) -> dict[str, Any]:
        kind = {bool: "boolean", int: "integer", str: "string"}[type(self._categories[0])]
        if self.closed:
            return {"type": kind, "enum": list(self._categories)}
        return {"type": kind, "examples": list(self._categories[:_EXAMPLES_SHOWN])}

    def _not_listed(self, value: Any) -> Invalid:
        return Invalid("category", f"must be one of {listing(self._categories)}", value)


def read_id(value: Any) -> Id:
    """A record's id as it is echoed. Raises `Invalid`."""
    if value is None or isinstance(value, str):
        return value if value and not value.isspace() else None
    if type(value) is int and -(2**63) <= value < 2**64:
        return value
    if type(value) is float and value.is_integer() and abs(value) < _EXACT_FLOATS:
        return int(value)
    raise Invalid("id_type", "must be text or an integer of at most 64 bits", value)
