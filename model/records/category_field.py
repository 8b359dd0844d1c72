"""The field of a category or a boolean."""

import math
from collections.abc import Callable, Hashable, Mapping
from decimal import Decimal
from typing import Any

from lifebelt.model.records.fields import EXACT_FLOATS, TRUTH, Field, Invalid, category_key
from lifebelt.model.records.numbers import is_bare_number, is_missing
from lifebelt.model.schema import UNKNOWN, Category, Feature
from lifebelt.model.wording import as_text, listing

_EXAMPLES_SHOWN = 100


class CategoryField(Field):
    """One of a feature's categories. Unless `closed`, any other text is the unknown category."""

    def __init__(self, feature: Feature, aliases: Mapping[str, Category], closed: bool) -> None:
        super().__init__(feature.name)
        self._categories = feature.categories
        self.closed = closed
        codes = {category: float(code) for code, category in enumerate(feature.categories)}
        self._exact = {as_text(category): code for category, code in codes.items()}
        self._loose: dict[Hashable, float] = {name: codes[each] for name, each in aliases.items()}
        self._loose |= _index(self._exact, category_key)
        # pandas and spreadsheets turn 007 into 7, and a long code into the nearest float.
        numeric = {text: code for text, code in self._exact.items() if is_bare_number(text)}
        if not feature.spelling.numeric_codes:
            numeric = {}
        self._by_number = _index(numeric, Decimal)
        self._by_float = _index(numeric, float)
        self._listed = listing(feature.spelling.no_and_yes or feature.categories)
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
        if code is None and self._by_number and is_bare_number(text):
            was_rounded = isinstance(value, float) and abs(value) >= EXACT_FLOATS
            code = self._by_float.get(value) if was_rounded else self._by_number.get(Decimal(text))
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
        return Invalid("category", f"must be one of {self._listed}", value)


def _index(codes: Mapping[str, float], key_of: Callable[[str], Hashable]) -> dict[Hashable, float]:
    """A key that two categories share, as when they differ in case alone, is neither of them."""
    index: dict[Hashable, float] = {}
    for text, code in codes.items():
        key = key_of(text)
        index[key] = UNKNOWN if key in index else code
    return index
