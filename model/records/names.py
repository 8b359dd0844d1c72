"""How a name is matched, whether it is a field's, a tensor's or a column's."""

import difflib
import heapq
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import Self

LIKELY_SLIP = 0.8  # how alike two names are, from 0 to 1, when one is probably a typo of the other

_LONGEST_NAME = 128
_SHORTLIST = 10  # names that difflib compares, since it is too slow for thousands
_SEPARATORS = re.compile("[ _-]")


def normalise(text: str) -> str:
    """Applies NFKC, except to long text, on which it can take quadratic time."""
    if text.isascii() or len(text) > _LONGEST_NAME:
        return text
    return unicodedata.normalize("NFKC", text)


def fold(text: str) -> str:
    """A key under which spellings that differ in case, spacing or Unicode form are equal."""
    text = text.strip()
    if len(text) > _LONGEST_NAME:
        return text.lower()
    return " ".join(normalise(text).split()).casefold()


def squash(name: str) -> str:
    """The loosest form of a name, in which "Sib Sp", "sib_sp" and "SibSp" are equal."""
    return _SEPARATORS.sub("", fold(name))


def free_names(wanted: Iterable[str], taken: Iterable[str], key: Callable[[str], str]) -> list[str]:
    """For columns that Lifebelt adds: each name, prefixed until its `key` is none of `taken`'s."""
    used = set(map(key, taken))
    names = []
    for name in wanted:
        while key(name) in used:
            name = f"lifebelt_{name}"
        names.append(name)
    return names


class NameIndex:
    """Looks up what a name stands for: by exact match, then by `fold`, then by `squash`."""

    def __init__(self, meanings: Mapping[str, str]) -> None:
        self.meanings = meanings
        self._folded = _index(meanings, fold)
        self._squashed = _index(meanings, squash)

    @classmethod
    def of(cls, names: Iterable[str]) -> Self:
        """Names that each stand for themselves."""
        return cls({name: name for name in names})

    def find(self, name: str) -> str | None:
        """What `name` stands for. None if it is unknown, or fits two names equally well."""
        return (
            self.meanings.get(name)
            or self._folded.get(fold(name))
            or self._squashed.get(squash(name))
        )

    def nearest(self, name: str) -> str | None:
        """The known name most like `name`."""
        wanted, pairs = _letter_pairs(name), self._pairs

        def likeness(known: str) -> float:
            return len(wanted & pairs[known]) / (len(wanted) + len(pairs[known]))

        return nearest(name, heapq.nlargest(_SHORTLIST, pairs, key=likeness))

    @cached_property
    def _pairs(self) -> dict[str, set[str]]:
        return {name: _letter_pairs(name) for name in self.meanings}


def _letter_pairs(name: str) -> set[str]:
    return set(map("".join, pairwise(f" {fold(name[:_LONGEST_NAME])} ")))


def _index(meanings: Mapping[str, str], form: Callable[[str], str]) -> dict[str, str | None]:
    index: dict[str, str | None] = {}
    for name, meaning in meanings.items():
        key = form(name)
        is_ambiguous = index.get(key, meaning) != meaning
        index[key] = None if is_ambiguous else meaning
    return index


def nearest(name: str, known: Iterable[str], likeness: float = 0.0) -> str | None:
    """The known name most like `name`, if any reaches `likeness` (0 to 1)."""
    folded = {fold(candidate): candidate for candidate in known}
    wanted = fold(name[:_LONGEST_NAME])[:_LONGEST_NAME]
    matches = difflib.get_close_matches(wanted, folded, n=1, cutoff=likeness)
    return folded[matches[0]] if matches else None
