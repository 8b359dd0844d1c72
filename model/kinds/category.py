"""Categories: values from a list."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, Literal, Self

import numpy as np

from lifebelt.model.kinds.feature import Datatype, Feature, Fill, Search, Usual
from lifebelt.model.kinds.input import Direction, Encoding, Input
from lifebelt.model.records.fields import EXACT_FLOATS, TRUTH, Field, Invalid, category_key
from lifebelt.model.records.missing import is_missing
from lifebelt.model.records.numbers import is_bare_number
from lifebelt.model.values import UNKNOWN, Category
from lifebelt.model.wording import as_text, listing

_EXAMPLES_SHOWN = 100  # in OpenAPI
_NAMED = 10  # in a summary
_NAMED_IN_ERRORS = 40
_DATATYPES: Mapping[type, Datatype] = {bool: "BOOL", int: "INT64", str: "BYTES"}


class ListedFeature(Feature):
    """What categories and booleans share: a value's code is its position in a list."""

    categories: tuple[Category, ...]
    """Its values."""
    encoding: Encoding = "value"
    """How LightGBM is given it."""
    codes: tuple[int, ...] = ()
    """The number that LightGBM knows each category by, if that is not its position."""
    monotone: Direction | None = None
    """The only way in which the probability may move along the list."""

    def datatype(self) -> Datatype:
        return _DATATYPES[type(self.categories[0])]

    def fills(self, inputs: Mapping[str, Input]) -> list[Fill]:
        if self.fill is None:
            return []
        code = float(self.categories.index(self.fill))
        is_guess = self.fill not in self.spelling.missing
        why = (
            "the most common in training" if is_guess else "which training had in place of a blank"
        )
        return [Fill(code, f"{self.value_in_words(code)}, {why}", is_guess=is_guess)]

    def inputs(self, time: str | None = None) -> list[Input]:
        return [Input(self.name, None, self.categories, self.encoding, self.codes, self.monotone)]

    def search(self, split_points: Sequence[float]) -> Search:
        return lambda _: np.arange(len(self.categories), dtype=np.float64)

    def value(self, code: float) -> Category | None:
        return None if code == UNKNOWN else self.categories[int(code)]

    def seen_in_words(self) -> str:
        return listing(self.categories, _NAMED)


class CategoryFeature(ListedFeature):
    """A value from a list. Any other is scored as unknown, or refused if the list is `ordered`."""

    kind = "category"

    type: Literal["category"] = "category"
    """Its kind."""
    ordered: bool = False
    """Whether its categories run from the lowest to the highest."""
    rates: tuple[float, ...] = ()
    """For the encoding `rate`: the smoothed outcome rate of an unknown value, of each category,
    and of a missing value. Only the model file has them."""
    counts: tuple[int, ...] = ()
    """How often training saw each of those, rounded down to a power of two."""

    def inputs(self, time: str | None = None) -> list[Input]:
        [own] = super().inputs()
        return [replace(own, rates=self.rates, counts=self.counts, ordered=self.ordered)]

    def search(self, split_points: Sequence[float]) -> Search:
        if not self.ordered:
            return super().search(split_points)
        codes = np.arange(len(self.categories), dtype=np.float64)
        return lambda now: codes[np.argsort(np.abs(codes - now), kind="stable")]

    def described(self) -> Self:
        return self.model_copy(update={"rates": (), "counts": ()})

    def field(self) -> "CategoryField":
        # An unknown value has no place in an order, and LightGBM would read it as the lowest.
        return CategoryField(self, {}, closed=self.ordered)

    def usual(self) -> Usual:
        return Usual(0, math.inf, "not seen in training; scored as unknown")

    def value_in_words(self, code: float) -> str:
        return "a value that training never saw" if code == UNKNOWN else as_text(self.value(code))


class CategoryField(Field):
    """One of a feature's categories. Unless `closed`, any other text is the unknown category."""

    def __init__(
        self, feature: ListedFeature, aliases: Mapping[str, Category], closed: bool
    ) -> None:
        super().__init__(feature.name)
        self._categories = feature.categories
        self.closed = closed
        codes = {category: float(code) for code, category in enumerate(feature.categories)}
        self._exact = {as_text(category): code for category, code in codes.items()}
        self._trimmed = _index(self._exact, str.strip)
        self._loose: dict[Hashable, float] = {name: codes[each] for name, each in aliases.items()}
        self._loose |= _index(self._exact, category_key)
        # pandas and spreadsheets turn 007 into 7, and a long code into the nearest float.
        numeric = {text: code for text, code in self._exact.items() if is_bare_number(text)}
        if not feature.spelling.numeric_codes:
            numeric = {}
        self._by_number = _index(numeric, Decimal)
        self._by_float = _index(numeric, float)
        self._listed = listing(feature.spelling.no_and_yes or feature.categories, _NAMED_IN_ERRORS)
        # A JSON boolean is a mistake, unless one of the categories is a word such as "true".
        self._takes_booleans = not TRUTH.keys().isdisjoint(self._loose)

    def read(self, value: Any) -> float:
        if value is None:
            return math.nan
        if isinstance(value, str):
            text = value
        elif isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            text = as_text(value)
        else:
            raise self._not_listed(value)

        # Untrimmed first, since an imported model may tell "Gold" from "Gold ".
        if (code := self._exact.get(text)) is not None:
            return code
        text = text.strip()
        code = self._trimmed.get(text)
        if code is None:
            code = self._loose.get(category_key(text))
        if code is None and self._by_number and is_bare_number(text):
            was_rounded = isinstance(value, float) and abs(value) >= EXACT_FLOATS
            code = self._by_float.get(value) if was_rounded else self._by_number.get(Decimal(text))
        if code is not None and not (self.closed and code == UNKNOWN):
            return code
        # In an open list, "NA" may be a real category that training never saw.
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
        return Invalid("category", f"must be one of {self._listed}", value)


def _index(codes: Mapping[str, float], key_of: Callable[[str], Hashable]) -> dict[Hashable, float]:
    """Codes by key. A key that two categories share, such as "a" for a and A, is unknown."""
    index: dict[Hashable, float] = {}
    for text, code in codes.items():
        key = key_of(text)
        index[key] = UNKNOWN if key in index else code
    return index
