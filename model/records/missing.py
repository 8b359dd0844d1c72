"""The ways to write "no value": the usual marks, and the words that a user names."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lifebelt.model.records.columns import Column, Factored

_WORDS = frozenset(("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "\\n"))
_MARK = re.compile(
    r"""
    \#[¡¿]?[^\W\d][\w/.]*[!?]                         # a failed formula: DIV/0!, WERT!, ЗНАЧ!
    | \#([^\W\d]/[^\W\d]|nv|yok|hiányzik|není_k_dispozici|getting_data) | err:\d{3}
    | \.[a-z_]? | \.{2,3} | … | :                     # SAS, Stata and statistical offices
    | '?-{1,3} | [\u2013\u2014]                       # dashes
    | nat | n\.a\.? | -nan | missing | \(null\) | <null> | \(blank\)
    | 0000-00-00(\ 00:00:00)?                         # MySQL
    """,
    re.VERBOSE,
)
_SPACES = "[ \t\r\n\u00a0]*"


def is_missing(value: object) -> bool:
    """Among numbers, dates or yes/no values. Among categories, only a blank is missing."""
    if not isinstance(value, str):
        return value is None
    text = value.strip().lower()
    return text in _WORDS or _MARK.fullmatch(text) is not None


def is_missing_text(value: object) -> bool:
    """In free text, a mark such as a dash is something that somebody wrote."""
    return value is None or (isinstance(value, str) and value.strip().lower() in _WORDS)


class MissingWords:
    """The words of `--missing`, which are blanks in every column, in any letter case."""

    def __init__(self, words: Sequence[str]) -> None:
        self.numbers: list[float] = []  # -999 may also arrive as a number
        forms = []
        for word in map(str.strip, words):
            with suppress(ValueError):
                self.numbers.append(float(word))
            # Not three zeros, which may be thousands.
            zeros = "(?:[.,](?:00?|0{4,}))?" if word.removeprefix("-").isdecimal() else ""
            forms.append(re.escape(word) + zeros)
        self.pattern = f"(?i)^{_SPACES}(?:{'|'.join(forms)}){_SPACES}$"  # for Arrow too
        self._regex = re.compile(self.pattern)

    def __contains__(self, value: object) -> bool:
        if isinstance(value, str):
            return self._regex.match(value) is not None
        return not isinstance(value, bool) and value in self.numbers

    def blanked(self, column: Column) -> Column:
        if isinstance(column, Factored):
            return replace(column, distinct=self._blanked(column.distinct))
        if not isinstance(column, np.ndarray):
            return self._blanked(column)
        is_named = np.isin(column, self.numbers)
        return np.where(is_named, np.nan, column) if is_named.any() else column

    def _blanked(self, values: Sequence[object]) -> list[object]:
        return [None if value in self else value for value in values]
