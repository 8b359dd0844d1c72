"""A folder of Parquet files as one table, as Spark, Hive, Dask and Arrow write it."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote

import pyarrow as pa

from lifebelt.any_frame import is_stored_index, plain_type
from lifebelt.model.errors import LifebeltError
from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import excerpt, listing
from lifebelt.tables.cells import Cells
from lifebelt.tables.reading.header import column_names
from lifebelt.tables.reading.parquet import MAGIC, opened
from lifebelt.tables.table import Origin, Table, chunk_rows

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# Such a table keeps the files of its earlier versions, and only its log says which are current.
_VERSIONED = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


@dataclass(frozen=True)
class _Part:
    path: Path
    name: str  # its path inside the folder
    rows: int
    types: Mapping[str, Any]  # by column
    partition: Mapping[str, str | None]  # the columns that only its `key=value` folders give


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


def part_readers(
    folder: Path, files: Sequence[Path], reporter: Reporter
) -> list[Callable[[], Iterator[Table]]]:
    """Checks every part's columns. Each part can then be read alone, in any process."""
    if blank := {file for file in files if not file.stat().st_size}:
        names = sorted(str(file.relative_to(folder)) for file in blank)
        reporter.warn(f"{folder}: left out these parts, which have 0 bytes: {listing(names)}.")
    described = (_describe(folder, file) for file in files if file not in blank)
    parts = [part for part in described if part.rows]
    if not parts:
        raise LifebeltError(f"{folder} has no rows of data.")
    for part in parts:
        _check_same_columns(folder, parts[0], part)
    types = {name: _common_type(folder, name, parts) for name in parts[0].types}
    keys = {key: _typed([part.partition[key] for part in parts]) for key in parts[0].partition}
    categories = {
        name for part in parts for name in types if pa.types.is_dictionary(part.types[name])
    }
    starts = list(accumulate((part.rows for part in parts), initial=0))
    origin = Origin(
        str(folder),
        "row",
        is_typed=True,
        float32_columns=tuple(name for name in types if types[name] == pa.float32()),
        parts=tuple(zip(starts, (part.name for part in parts), strict=False)),
    )

    def read(part: _Part, first: int, partition: Mapping[str, Any]) -> Iterator[Table]:
        for rows, columns in _batches(part, types):
            for name in categories:
                columns[name].is_declared_category = True
            columns |= {key: Cells(pa.repeat(value, rows)) for key, value in partition.items()}
            yield Table(origin, columns, range(first, first + rows))
            first += rows

    return [
        partial(read, part, starts[place] + 1, {key: keys[key][place] for key in keys})
        for place, part in enumerate(parts)
    ]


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
    """By name, so that a damaged part is called that, or by content, as Hive's have no suffix."""
    if path.suffix == ".parquet" and path.stat():
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def _describe(folder: Path, path: Path) -> _Part:
    with opened(path, str(path)) as parquet:
        schema, rows = parquet.schema_arrow, parquet.metadata.num_rows
    named = zip(column_names(schema.names, str(path)), schema.types, strict=False)
    types = {name: its_type for name, its_type in named if not is_stored_index(name)}
    inside = path.relative_to(folder)
    partition = {}
    for key, equals, value in (name.partition("=") for name in inside.parent.parts):
        # Polars writes a partition's column into its files as well.
        if equals and (column := unquote(key).strip()) not in types:
            partition[column] = None if value == _NULL_PARTITION else unquote(value)
    return _Part(path, inside.as_posix(), rows, types, partition)


def _check_same_columns(folder: Path, first: _Part, second: _Part) -> None:
    for one, other in ((first, second), (second, first)):
        if names := sorted(one.partition.keys() - other.partition.keys()):
            fault = f"{one.name} is partitioned by {listing(names)}, but {other.name} is not"
            raise _disagreement(folder, fault)
        if names := sorted(one.types.keys() - other.types.keys()):
            raise _disagreement(
                folder, f"{other.name} lacks {listing(names)}, which {one.name} has"
            )


def _common_type(folder: Path, column: str, parts: Sequence[_Part]) -> Any:
    """The type that holds every part's values, such as a float for integers and floats."""

    def unified(*types: Any) -> Any:
        schemas = [pa.schema([(column, each)]) for each in types]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]

    examples: dict[str, tuple[Any, str]] = {}  # by text, since an extension type has no hash
    for part in parts:
        its_type = plain_type(part.types[column])
        examples.setdefault(str(its_type), (its_type, part.name))
    common = pa.null()
    for its_type, name in examples.values():
        try:
            common = unified(common, its_type)
        except pa.ArrowException:
            other_type, other = next(each for each in examples.values() if each[0] != pa.null())
            fault = f"{excerpt(column)} is {other_type} in {other}, but {its_type} in {name}"
            raise _disagreement(folder, fault) from None
    return common


def _disagreement(folder: Path, fault: str) -> LifebeltError:
    return LifebeltError(f"The parts of {folder} disagree: {fault}. Write them with one schema.")


def _typed(texts: Sequence[str | None]) -> Any:
    """Numbers or booleans if every text is exactly how one is written, and so 007 stays text."""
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


def _batches(part: _Part, types: Mapping[str, Any]) -> Iterator[tuple[int, dict[str, Cells]]]:
    with opened(part.path, str(part.path)) as parquet:
        names = column_names(parquet.schema_arrow.names, part.name)
        for batch in parquet.iter_batches(chunk_rows(len(names))):
            arrays = dict(zip(names, batch.columns, strict=False))
            yield (
                len(batch),
                {name: _cells(arrays[name], types[name], part, name) for name in types},
            )


def _cells(array: Any, common: Any, part: _Part, column: str) -> Cells:
    cells = Cells.of_arrow(array)
    if plain_type(array.type) == common or pa.types.is_nested(array.type):
        return cells
    if array.null_count == len(array):
        return Cells.of_arrow(pa.nulls(len(array), common))
    try:
        return Cells.of_arrow(cells.to_arrow().cast(common))
    except pa.ArrowException as error:
        fault = (
            f"{excerpt(column)} has a value in {part.name} that the others' {common} cannot hold"
        )
        raise LifebeltError(f"The parts disagree: {fault}. Write them with one schema.") from error
