"""Bytes to text, in the encoding that the user names, or else Unicode or Windows-1252."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import IO

import chardet

from lifebelt.model.errors import LifebeltError
from lifebelt.model.reporter import Reporter

_BLOCK = 2**18
_WORD = re.compile(rb"[A-Za-z\x80-\xff]++")
# Signs say nothing of the language, except in places where they may be another encoding's letters.
_SIGNS = re.compile(
    r"(?!(.)(?!\1)[^\x00-\x7f]{3})"  # not in a jumble, as which Korean or Chinese would appear
    r"(?:[€§©®™°²µºª·…\xa0\xb4\xd7\u2013\u2014\u2018\u2019]"
    r"|(?<![A-Za-zÀ-ÿ])[¿¡«»“”„•]"  # not after a letter
    r"|[£¥¢³±¼½¾«»“”•](?![A-Za-zÀ-ÿ]))"  # not before one
)
_WESTERN = re.compile("(?:[ A-Za-z]|õe|ÕE|[À-ÏÑ-ÔÖØ-Üß-ïñ-ôöø-üŒœ](?![À-ÿ]{2}))*+")
# chardet is unsure of a few short words. If they have only Western letters, Windows-1252 needs only
# this share of the best guess's confidence.
_NEARLY_AS_LIKELY = 0.25


def decode(stream: IO[bytes], name: str, encoding: str | None, reporter: Reporter) -> Iterator[str]:
    """Yields the text in blocks. With no `encoding`, the first that is not ASCII decides it."""
    blocks = iter(partial(stream.read, _BLOCK), b"")
    for block in blocks:
        if not encoding and block.isascii() and b"\0" not in block:
            yield block.decode()
            continue
        if b"\0" not in block:
            block += stream.readline(_BLOCK)  # so that it does not end inside a character
        encoding = encoding or _detect(block, name, reporter)
        texts = codecs.iterdecode(chain([block], blocks), encoding, "surrogateescape")
        yield next(texts, "").removeprefix("\ufeff")
        yield from texts


def _detect(block: bytes, name: str, reporter: Reporter) -> str:
    """Any other encoding stops the run: a table has too few words to guess it safely."""
    if b"\0" in block:
        guess = (chardet.detect(block)["encoding"] or "").lower().replace("ascii", "utf-8")
        if guess.startswith("utf"):
            return guess
        raise LifebeltError(
            f"{name} is not text. Give CSV, TSV, xlsx, Parquet, JSON or JSON Lines. "
            f"If it is text, name its encoding with {reporter.option('encoding')}."
        )
    with suppress(UnicodeError):
        # One line decides, so that a later, damaged one cannot turn the whole file into mojibake.
        next(line for line in block.splitlines() if not line.isascii()).decode()
        return "utf-8"
    if other := _likelier_than_1252(block):
        raise LifebeltError(
            f"{name} is not UTF-8, and does not look like Windows-1252. Name its encoding, such "
            f"as {reporter.option('encoding', other)} (a guess), or save it as UTF-8."
        )
    reporter.note(
        "The file is not UTF-8, so it is read as Windows-1252. "
        f"If it is in another encoding, give {reporter.option('encoding')}."
    )
    return "cp1252"


def _likelier_than_1252(block: bytes) -> str | None:
    """Asks chardet about the words with accents alone, since digits and codes would drown them."""
    distinct = dict.fromkeys(_WORD.findall(block))
    words = {word: _SIGNS.sub("", word.decode("cp1252", "replace")) for word in distinct}
    sample = b" ".join(word for word, letters in words.items() if not letters.isascii())
    if not sample:
        return None
    is_western = _WESTERN.fullmatch(" ".join(words.values()))
    era = chardet.EncodingEra.MODERN_WEB if is_western else chardet.EncodingEra.ALL
    guesses = chardet.detect_all(sample, ignore_threshold=True, encoding_era=era)
    least = guesses[0]["confidence"] * (_NEARLY_AS_LIKELY if is_western else 1)
    names = [each["encoding"] or "cp1251" for each in guesses if each["confidence"] >= least]
    as_1252 = sample.decode("cp1252", "replace")
    return None if any(sample.decode(n, "ignore") == as_1252 for n in names) else names[0].lower()
