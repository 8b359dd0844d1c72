"""Bytes to text and text to lines, a block at a time."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO

from charset_normalizer import from_bytes

from lifebelt.model.errors import LifebeltError
from lifebelt.model.reporter import Reporter
from lifebelt.tables.table import LONGEST_LINE, TOO_LONG

_BLOCK = 2**18
_LINE_END = re.compile("[\r\n]")
_ONE_BYTE_UNITS = ["utf_8", "cp1252"]
_WIDER_UNITS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_MOST_CHAOS = 1.0  # bytes with this "chaos" score from charset-normalizer are not text

# Undecodable bytes become lone surrogates, so that a bad line fails without stopping the rest.
UNDECODED = re.compile("[\ud800-\udfff]")
BAD_BYTES = "holds bytes that are not in the encoding of the other lines; save it all as UTF-8"


def decode(stream: IO[bytes], name: str, reporter: Reporter) -> Iterator[str]:
    """Yields the text in blocks. The first block that is not plain ASCII decides the encoding."""
    blocks = iter(partial(stream.read, _BLOCK), b"")
    for block in blocks:
        if block.isascii() and b"\0" not in block:
            yield block.decode()
            continue
        if b"\0" not in block:
            block += stream.readline(_BLOCK)  # so that it does not end inside a character
        encoding = _encoding_of(block, name)
        if encoding == "cp1252":
            reporter.note("The file is not UTF-8, so it is read as Windows-1252.")
        texts = codecs.iterdecode(chain([block], blocks), encoding, "surrogateescape")
        yield next(texts, "").removeprefix("\ufeff")
        yield from texts


def _encoding_of(block: bytes, name: str) -> str:
    if b"\0" in block:
        candidates = [*_WIDER_UNITS, "utf_8"]
        match = from_bytes(block, cp_isolation=candidates, threshold=_MOST_CHAOS).best()
    else:
        # One line decides, so that a later, damaged one cannot turn the whole file into mojibake.
        line = next(line for line in block.splitlines() if not line.isascii())
        matches = from_bytes(line, cp_isolation=_ONE_BYTE_UNITS, threshold=float("inf"))
        match = min(matches, key=lambda each: each.encoding != "utf_8", default=None)
    if match is None or (b"\0" in block and match.chaos >= _MOST_CHAOS):
        raise LifebeltError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. "
            "Give CSV, TSV, xlsx, Parquet, JSON or JSON Lines."
        )
    return match.encoding


def split_lines(blocks: Iterator[str], name: str) -> Iterator[str]:
    """Yields lines with their endings kept, whether those are LF, CRLF or CR."""
    unfinished = ""
    number = 1  # of the unfinished line
    for block in blocks:
        if _LINE_END.search(unfinished[-1:] + block):
            lines = io.StringIO(unfinished + block, newline="").readlines()
        else:  # splitting a long line anew for each block would take seconds
            lines = [unfinished + block]
        if lines and len(lines[0]) > LONGEST_LINE:
            raise LifebeltError(f"{name}, line {number}: {TOO_LONG}.")
        unfinished = lines.pop() if lines else ""
        number += len(lines)
        yield from lines
    if unfinished:
        yield unfinished
