"""Finds the parts of a Parquet folder, and the columns that its Hive partitions give."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote

import pyarrow as pa

from lifebelt.model.errors import LifebeltError
from lifebelt.model.reporter import Reporter
from lifebelt.tables.cells import Cells, common_order
from lifebelt.tables.reading.parquet import MAGIC, Part, PartReader, read_footer, readers_of
from lifebelt.tables.table import Table, chunk_rows

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# Such a table keeps the files of its earlier versions, and only its log says which are current.
_VERSIONED = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}
_STREAM_LOG = "_spark_metadata"  # lists the files that a Spark stream has committed


def parquet_files(folder: Path) -> list[Path]:
    """A folder's parts, in order."""
    try:
        files = sorted(_current_files(folder), key=_natural_order)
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
    readers = part_readers(folder, files)
    waiting: list[Table] = []  # small parts are joined, since every chunk has a fixed cost
    rows = 0
    with reporter.progress("Reading", len(readers)) as advance:
        for read in readers:
            for chunk in read():
                if waiting and rows + len(chunk) > chunk_rows(len(chunk.columns)):
                    yield _joined(waiting)
                    waiting, rows = [], 0
                waiting.append(chunk)
                rows += len(chunk)
            advance(1)
    yield _joined(waiting)


def part_readers(folder: Path, files: Sequence[Path]) -> list[PartReader]:
    parts = [_read_part_footer(folder, file) for file in files]
    return readers_of(_with_partitions([part for part in parts if part.rows]), str(folder))


def _joined(chunks: Sequence[Table]) -> Table:
    first = chunks[0]
    if len(chunks) == 1:
        return first
    columns = {}
    for name in first.columns:
        arrays = [chunk.columns[name].to_arrow() for chunk in chunks]
        common = next((each.type for each in arrays if each.type != pa.null()), pa.null())
        arrays = [each if each.type == common else each.cast(common) for each in arrays]
        declared = common_order([chunk.columns[name].declared for chunk in chunks])
        columns[name] = Cells(pa.concat_arrays(arrays), declared)
    return Table(first.origin, columns, range(first.lines[0], chunks[-1].lines[-1] + 1))


def _current_files(folder: Path) -> list[Path]:
    """The folder may be one partition of a table, whose log then lies above it."""
    files = list(_visible_files(folder))
    real = folder.resolve()
    for parent in (real, *real.parents):
        _refuse_versioned(parent, [name for name in _VERSIONED if (parent / name).is_dir()])
        if (parent / _STREAM_LOG).is_dir():
            committed = _committed_names(parent / _STREAM_LOG)
            return [file for file in files if file.name in committed]
    return files


def _committed_names(log: Path) -> set[str]:
    """Each batch's file has a line for its version, and then a line of JSON for each part."""
    actions = {}
    for batch in sorted(log.glob("[0-9]*"), key=_natural_order):
        if batch.suffix not in ("", ".compact"):
            continue
        try:
            for entry in map(json.loads, batch.read_bytes().splitlines()[1:]):
                actions[unquote(entry["path"].rpartition("/")[2])] = entry.get("action", "add")
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            message = f"{batch} is not a Spark stream's log. Export the table as plain Parquet."
            raise LifebeltError(message) from error
    return {name for name, action in actions.items() if action == "add"}


def _refuse_versioned(table: Path | str, logs: Iterable[str]) -> None:
    for log in logs:
        raise LifebeltError(
            f"{table} is a {_VERSIONED[log]} table, whose files may hold deleted rows. "
            "Export it as plain Parquet."
        )


def _visible_files(folder: Path) -> Iterator[Path]:
    def fail(error: OSError) -> NoReturn:
        raise error

    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        _refuse_versioned(parent, _VERSIONED.keys() & folders)
        folders[:] = filter(_is_visible, folders)
        yield from (Path(parent, name) for name in files if _is_visible(name))


def _is_visible(name: str) -> bool:
    """Spark's rule, which hides _SUCCESS and _temporary, but not the partition _year=2024."""
    is_marker = name.startswith("_") and "=" not in name
    return not (is_marker or name.startswith(".") or name.endswith((".crc", "._COPYING_")))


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
    if not file.stat().st_size:
        raise LifebeltError(
            f"{file} has 0 bytes, so rows may be lost. Write it again, or remove it."
        )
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
