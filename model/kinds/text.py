"""Free text, which the trees read as one number: a score of its words."""

import math
import re
from collections.abc import Mapping
from typing import Any, Literal, Self

from lifebelt.model.kinds.feature import Feature, Fill
from lifebelt.model.kinds.input import Input
from lifebelt.model.records.fields import Field, Invalid
from lifebelt.model.records.missing import is_missing_text
from lifebelt.model.records.words import LONGEST_TEXT, words_in
from lifebelt.model.wording import as_text, excerpt

_WORDS_NAMED = 3
_EXAMPLE_WORDS = 5
_COMMON_WORDS = 100  # that an example is made from
_STRAY = re.compile(r"[\d_]|^[a-z]$")  # a number, a code, or the t of "don't"


class TextFeature(Feature):
    """Free text. Its code is the sum of its known words' weights, over the root of their count."""

    kind = "text"

    type: Literal["text"] = "text"
    """Its kind."""
    words: dict[str, float] = {}  # noqa: RUF012 (pydantic copies it)
    """Each known word's weight, the commonest first. Only the model file has them."""

    def field(self) -> "TextField":
        return TextField(self)

    def fills(self, inputs: Mapping[str, Input]) -> list[Fill]:
        return [] if self.fill is None else [Fill(0.0, "a text with no known word")]

    def inputs(self, time: str | None = None) -> list[Input]:
        return [_WordScore(self.name)]

    def described(self) -> Self:
        return self.model_copy(update={"words": {}})

    def is_measurement(self) -> bool:
        return True

    def value(self, code: float) -> str | None:
        """A few common words that together score about `code`. It is nobody's real text."""
        if not self.words:
            return None
        common = [word for word in self.words if not _STRAY.search(word)][:_COMMON_WORDS]

        def text_of(count: int) -> str:
            weight = code / math.sqrt(count)
            nearest = sorted(common or self.words, key=lambda word: abs(self.words[word] - weight))
            return ", ".join(nearest[:count])

        texts, score = map(text_of, range(_EXAMPLE_WORDS, 0, -1)), self.field().read
        # Rounded, so that the longest of the texts that come close is taken.
        return min(texts, key=lambda text: round(2 * abs(score(text) - code)))

    def evidence(self, given: object, upwards: bool) -> tuple[str | None, str]:
        if is_missing_text(given):
            return None, "is missing"
        text, sign = as_text(given), 1 if upwards else -1
        telling = [word for word in words_in(text) if sign * self.words.get(word, 0) > 0]
        strongest = sorted(telling, key=lambda word: -sign * self.words[word])[:_WORDS_NAMED]
        named = ", ".join(map(excerpt, strongest))
        return text[:LONGEST_TEXT], f"contains {named}" if named else "has no telling word"

    def seen_in_words(self) -> str:
        return f"{len(self.words):,} different words"

    def fill_in_words(self) -> str | None:
        return None if self.fill is None else "Read as a text with no known word"


class _WordScore(Input):
    @property
    def title(self) -> str:
        return f"word score of {self.name}"

    def limit_in_words(self, limit: float) -> str:
        return f"{limit:.3g} in word score"


class TextField(Field):
    def __init__(self, feature: TextFeature) -> None:
        super().__init__(feature.name)
        self._weights = feature.words

    def read(self, value: Any) -> float:
        if is_missing_text(value):
            return math.nan
        if isinstance(value, list | dict):
            raise Invalid("string_type", "must be text", value)
        words = words_in(as_text(value)) if self._weights else ()
        known = [self._weights[word] for word in words if word in self._weights]
        return math.fsum(known) / math.sqrt(len(known)) if known else 0.0

    def json_schema(self) -> dict[str, Any]:
        return {"type": "string", "description": f"Its first {LONGEST_TEXT:,} characters are read."}
