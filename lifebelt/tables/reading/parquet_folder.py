"""Finds the parts of a Parquet folder, and the columns that its Hive partitions give."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote

import pyarrow as pa

from lifebelt.model.errors import LifebeltError
from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import listing
from lifebelt.tables.reading.parquet import MAGIC, Part, PartReader, read_footer, readers_of
from lifebelt.tables.table import Table

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# Such a table keeps the files of its earlier versions, and only its log says which are current.
_VERSIONED = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


def parquet_files(folder: Path) -> list[Path]:
    """A folder's parts, in order."""
    try:
        files = sorted(_visible_files(folder), key=_natural_order)
        parts = list(filter(_is_parquet, files))
        others = (
            [each for each in set(files).difference(parts) if each.stat().st_size] if parts else []
        )
    except OSError as error:
        raise LifebeltError(f"Cannot read {error.filename}: {error.strerror}.") from error
    if others:
        part, other = (each.relative_to(folder) for each in (parts[0], min(others)))
        raise LifebeltError(
            f"{folder} mixes Parquet, such as {part}, with other files, such as {other}. "
            "Keep only the parts of one table in it. Or name one file."
        )
    return parts


def read_parts(folder: Path, files: Sequence[Path], reporter: Reporter) -> Iterator[Table]:
    readers = part_readers(folder, files, reporter)
    with reporter.progress("Reading", len(readers)) as advance:
        for read in readers:
            yield from read()
            advance(1)


def part_readers(folder: Path, files: Sequence[Path], reporter: Reporter) -> list[PartReader]:
    if blank := {file for file in files if not file.stat().st_size}:
        names = sorted(str(file.relative_to(folder)) for file in blank)
        reporter.warn(f"{folder}: left out these parts, which have 0 bytes: {listing(names)}.")
    parts = [_read_part_footer(folder, file) for file in files if file not in blank]
    return readers_of(_with_partitions([part for part in parts if part.rows]), str(folder))


def _visible_files(folder: Path) -> Iterator[Path]:
    def fail(error: OSError) -> NoReturn:
        raise error

    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        for name in _VERSIONED.keys() & folders:
            raise LifebeltError(
                f"{parent} is a {_VERSIONED[name]} table, whose files may hold deleted rows. "
                "Export it as plain Parquet."
            )
        folders[:] = filter(_is_visible, folders)
        yield from (Path(parent, name) for name in files if _is_visible(name))


def _is_visible(name: str) -> bool:
    """Spark's rule, which hides _SUCCESS and _temporary, but not the partition _year=2024."""
    is_marker = name.startswith("_") and "=" not in name
    return not (is_marker or name.startswith(".") or name.endswith(".crc"))


def _natural_order(path: Path) -> list[str | int]:
    """Puts part.2 before part.10."""
    pieces = re.split(r"([0-9]+)", str(path))
    return [*(int(each) if place % 2 else each for place, each in enumerate(pieces)), str(path)]


def _is_parquet(path: Path) -> bool:
    """By suffix, so that a damaged part is reported, or by content, since Hive writes none."""
    if path.suffix == ".parquet" and path.stat():
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def _read_part_footer(folder: Path, file: Path) -> Part:
    return replace(read_footer(file, str(file)), name=file.relative_to(folder).as_posix())


def _with_partitions(parts: Sequence[Part]) -> list[Part]:
    """Each key gets one type, from its values in all the parts."""
    texts = list(map(_partition_texts, parts))
    columns = {key: _typed([each.get(key) for each in texts]) for key in set().union(*texts)}
    return [
        replace(part, partition={key: columns[key][index] for key in texts[index]})
        for index, part in enumerate(parts)
    ]


def _partition_texts(part: Part) -> dict[str, str | None]:
    texts = {}
    for key, equals, value in (name.partition("=") for name in part.name.split("/")[:-1]):
        # Polars writes a partition's column into its files as well.
        if equals and (column := unquote(key).strip()) not in part.types:
            texts[column] = None if value == _NULL_PARTITION else unquote(value)
    return texts


def _typed(texts: Sequence[str | None]) -> Any:
    """Numbers or booleans if every text survives the round trip, so that 007 stays text."""
    try:
        values = [None if text is None else json.loads(text) for text in texts]
        pairs = [pair for pair in zip(values, texts, strict=True) if pair[1] is not None]
        if all(
            isinstance(value, int | float) and json.dumps(value) == text for value, text in pairs
        ):
            return pa.array(values)
    except (ValueError, OverflowError, RecursionError, pa.ArrowException):
        pass
    return pa.array(texts, pa.string())
