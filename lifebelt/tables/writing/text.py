"""CSV, TSV, JSON and JSON Lines."""

from collections.abc import Iterable
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from lifebelt.cores import in_threads
from lifebelt.model.json_text import to_json
from lifebelt.tables.results import Flat, Scored, with_free_names
from lifebelt.tables.text_bytes import all_bytes
from lifebelt.tables.writing.formulas import without_formulas


def write_json(parts: Iterable[Scored], stream: BinaryIO, as_array: bool) -> None:
    """Writes one object per line, with or without an array around them."""
    before, between, end = (b"[\n", b",\n", b"\n]\n") if as_array else (b"", b"\n", b"\n")
    for rows, results in parts:
        inputs = {name: cells.values() for name, cells in rows.columns.items()}
        columns = inputs | with_free_names(results.nested() if results else {}, inputs)
        for row in zip(*columns.values(), strict=True):
            stream.write(before + to_json(dict(zip(columns, row, strict=True))))
            before = between
    stream.write(end)


def write_delimited(parts: Iterable[Flat], stream: BinaryIO, separator: str) -> None:
    def formatted(part: Flat) -> tuple[list[str], Any]:
        rows, added = part
        arrays = [*(cells.to_arrow_text() for cells in rows.columns.values()), *added.values()]
        return [*rows.columns, *added], _lines(arrays, separator)

    for index, (names, lines) in enumerate(in_threads(formatted, parts)):
        if index == 0:
            header = _fields(pa.array(names), separator)
            stream.write(f"{separator.join(header.to_pylist())}\n".encode())
        stream.write(lines)


def _lines(arrays: Iterable[Any], separator: str) -> Any:
    """The rows as one buffer. They stay in Arrow, since a row of paths may take many megabytes."""
    *fields, last = (_fields(array, separator) for array in arrays)
    last = pc.binary_join_element_wise(last, "", "\n", null_handling="replace")
    lines = pc.binary_join_element_wise(*fields, last, separator, null_handling="replace")
    return lines.buffers()[-1][: pc.sum(pc.binary_length(lines), min_count=0).as_py()]


def _fields(array: Any, separator: str) -> Any:
    """A column of text or floats, as it is written between separators."""
    if array.type == pa.float64():
        texts = array.cast(pa.string())
        # A whole number keeps its ".0", so that a reader sees a column of floats.
        has_whole = pc.equal(array, pc.floor(array)).true_count
        return pc.replace_substring_regex(texts, r"^-?\d+$", r"\0.0") if has_whole else texts
    return _quoted(without_formulas(array), separator)


def _quoted(texts: Any, separator: str) -> Any:
    special = f'"\r\n{separator}'
    # Most columns have none of these anywhere, which one search of their bytes shows.
    held = all_bytes(texts)
    if not any(byte in held for byte in special.encode()):
        return texts
    doubled = pc.replace_substring(texts, '"', '""') if b'"' in held else texts
    quoted = pc.binary_join_element_wise('"', doubled, '"', "")
    return pc.if_else(pc.match_substring_regex(texts, f"[{special}]"), quoted, texts)
