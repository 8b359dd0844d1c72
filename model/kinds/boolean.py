"""Booleans: yes or no, in any of the usual spellings."""

from typing import Literal

from lifebelt.model.kinds.category import CategoryField, ListedFeature
from lifebelt.model.records.fields import TRUTH
from lifebelt.model.values import Category


class BooleanFeature(ListedFeature):
    """Yes or no. Any other value is refused."""

    kind = "boolean"

    type: Literal["boolean"] = "boolean"
    """Its kind."""
    categories: tuple[Category, ...] = (False, True)
    """Its values."""

    def field(self) -> CategoryField:
        return CategoryField(self, TRUTH, closed=True)

    def value_in_words(self, code: float) -> str:
        return (self.spelling.no_and_yes or ("false", "true"))[int(code)]
