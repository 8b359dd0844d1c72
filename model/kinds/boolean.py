"""Booleans: yes or no, in any of the usual spellings."""

from dataclasses import replace
from typing import Literal

from lifebelt.model.kinds.category import CategoryField, ListedFeature
from lifebelt.model.kinds.input import Input
from lifebelt.model.records.fields import TRUTH
from lifebelt.model.values import Category
from lifebelt.model.wording import listing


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
        return self._words()[int(code)]

    def drift_input(self) -> Input:
        return replace(super().drift_input(), categories=self._words())

    def seen_in_words(self) -> str:
        return listing(self._words())

    def fill_in_words(self) -> str | None:
        return None if self.fill is None else f"Filled in with {self._words()[bool(self.fill)]}"

    def _words(self) -> tuple[str, str]:
        return self.spelling.no_and_yes or ("false", "true")
