"""Splits lines whose quotes may not follow RFC 4180."""

import csv
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_BACKSLASHED = re.compile(r'\\(["\\])')


def has_regular_quotes(data: bytes, separator: str) -> bool:
    """Whether each cell that starts with a quote ends with one."""
    if b'"' not in data or _are_pairs_at_edges(data, separator):
        return True
    ends = rf"{separator}\r\n"
    cell = rf'(?:"(?:[^"\r\n]|"")*" *| *[^" {ends}][^{ends}]*| *)'
    return bool(pc.match_substring_regex(pa.scalar(data), f"^{cell}(?:[{ends}]{cell})*$").as_py())


def _are_pairs_at_edges(data: bytes, separator: str) -> bool:
    """A shortcut for files whose quotes all open or close a cell, or are doubled inside one."""
    padded = np.frombuffer(b"\n" + data + b"\n", np.uint8)
    before, own, after = padded[:-2], padded[1:-1], padded[2:]
    quotes = np.flatnonzero(own == ord('"'))
    outside = before.take(quotes[::2]).tobytes() + after.take(quotes[1::2]).tobytes()
    return len(quotes) % 2 == 0 and not outside.translate(None, f'"\r\n{separator}'.encode())


def split_line(line: str, separator: str, width: int) -> list[str] | None:
    """A line's cells, or None if it ends inside quotes."""
    regular = _strictly(line, separator)
    if '\\"' in line and (regular is None or len(regular) != width):
        # Spark and MySQL write a quote inside quotes with a backslash.
        doubled = _BACKSLASHED.sub(lambda found: found[1].replace('"', '""'), line)
        escaped = _strictly(doubled, separator)
        if escaped and len(escaped) >= width and not any(escaped[width:]):
            return escaped
    if regular is not None:
        return regular
    if len(list(csv.reader([line, "\n"], delimiter=separator, skipinitialspace=True))) == 1:
        return None
    # A cell such as `"Gold" offer` is not quoted: it only starts with a quote.
    cell = f'[{separator}] *+(?:"((?:[^"]|"")*+)"( *+)(?![^{separator}])|([^{separator}]*))'
    cells = re.findall(cell, separator + line.rstrip("\r\n"))
    return [quoted.replace('""', '"') + spaces + bare for quoted, spaces, bare in cells]


def _strictly(line: str, separator: str) -> list[str] | None:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None
