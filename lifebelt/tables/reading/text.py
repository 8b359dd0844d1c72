"""Text to lines, a block at a time."""

import io
import re
from collections.abc import Iterator

from lifebelt.model.errors import LifebeltError
from lifebelt.tables.table import LONGEST_LINE, TOO_LONG

_LINE_END = re.compile("[\r\n]")

# Undecodable bytes become lone surrogates, so that a bad line fails without stopping the rest.
UNDECODED = re.compile("[\ud800-\udfff]")
BAD_BYTES = (
    "holds bytes that are not in the encoding that the file is read in; "
    "save it all as UTF-8, or name its own with --encoding (in Python, encoding=)"
)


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
