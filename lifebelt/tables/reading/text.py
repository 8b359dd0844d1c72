"""Bytes to text, and text to lines."""

import io
import re
from collections.abc import Iterator
from typing import IO

import chardet

from lifebelt.model.errors import LifebeltError
from lifebelt.tables.table import LONGEST_LINE, TOO_LONG, UTF_8

_BLOCK = 2**18  # characters to read at a time
_NOT_ASCII = bytes(range(128, 256))

# A table has too few words for chardet to choose well among all the encodings that it knows.
_CANDIDATES = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "gb18030", "cp932", "cp949"),
)

# Undecodable bytes become lone surrogates, so that a bad line fails without stopping the rest.
UNDECODED = re.compile("[\ud800-\udfff]")
BAD_BYTES = (
    "holds bytes that are not in the encoding that the file is read in; "
    "save it all as UTF-8, or name its own with --encoding (in Python, encoding=)"
)


def detect_encoding(sample: bytes) -> str | None:
    """The encoding of a file that starts with `sample`, or None if it is not text."""
    # chardet would be misled by half a character at the end, or by a cell's <meta charset>.
    sample = sample.rstrip(_NOT_ASCII).replace(b"<", b" ")
    guess = chardet.detect(
        sample, max_bytes=len(sample) or 1, include_encodings=_CANDIDATES, compat_names=False
    )["encoding"]
    return UTF_8 if guess in ("ascii", "utf-8-sig") else guess


def read_lines(text: IO[str], name: str) -> Iterator[str]:
    """Yields lines with their endings. A line that is too long is never read whole."""
    count = 0
    # By blocks, since a call of `readline` for each line would be much slower.
    while block := text.read(_BLOCK) + text.readline(LONGEST_LINE + 1):
        *lines, last = io.StringIO(block, newline="").readlines()
        yield from lines
        count += len(lines) + 1
        if len(last) > LONGEST_LINE:
            raise LifebeltError(f"{name}, line {count}: {TOO_LONG}.")
        yield last
