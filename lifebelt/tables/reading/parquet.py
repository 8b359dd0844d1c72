"""Reads Parquet files as the parts of one table. A single file is a table of one part."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from lifebelt.any_frame import is_stored_index, plain_type
from lifebelt.model.errors import LifebeltError
from lifebelt.model.wording import excerpt, listing
from lifebelt.tables.cells import Cells
from lifebelt.tables.reading.header import column_names
from lifebelt.tables.table import Origin, Table, chunk_rows

MAGIC = b"PAR1"

PartReader = Callable[[], Iterator[Table]]


@dataclass(frozen=True)
class Part:
    file: IO[bytes] | Path
    full_name: str
    rows: int
    types: Mapping[str, Any]  # by column
    name: str = ""  # its path inside a folder
    partition: Mapping[str, Any] = field(default_factory=dict)  # constant columns, as Arrow scalars


def read_parquet(file: IO[bytes], name: str) -> Iterator[Table]:
    [read] = readers_of([read_footer(file, name)], name)
    return read()


def read_footer(file: IO[bytes] | Path, name: str) -> Part:
    with _opened(file, name) as parquet:
        schema, rows = parquet.schema_arrow, parquet.metadata.num_rows
    named = zip(column_names(schema.names, name), schema.types, strict=False)
    types = {column: its_type for column, its_type in named if not is_stored_index(column)}
    return Part(file, name, rows, types)


def readers_of(parts: Sequence[Part], name: str) -> list[PartReader]:
    """Checks that the parts have one schema. Each can then be read alone, in any process."""
    parts = [part for part in parts if part.rows]
    if not parts:
        raise LifebeltError(f"{name} has no rows of data.")
    for part in parts:
        _check_same_columns(name, parts[0], part)
    types = {column: _common_type(name, column, parts) for column in parts[0].types}
    keys = list(parts[0].partition)
    categories = {
        column for part in parts for column in types if pa.types.is_dictionary(part.types[column])
    }
    starts = list(accumulate((part.rows for part in parts[:-1]), initial=0))
    placed = list(zip(starts, parts, strict=True))
    origin = Origin(
        name,
        "row",
        is_typed=True,
        float32_columns=tuple(column for column in types if types[column] == pa.float32()),
        parts=tuple((start, part.name) for start, part in placed if part.name),
    )

    def read(part: Part, first: int) -> Iterator[Table]:
        with _opened(part.file, part.full_name) as parquet:
            stored = column_names(parquet.schema_arrow.names, part.full_name)
            unlisted = _without_dictionary(parquet, categories) if categories else set()
            for batch in parquet.iter_batches(chunk_rows(len(stored))):
                arrays = dict(zip(stored, batch.columns, strict=False))
                columns = {each: _cast(arrays[each], types[each], part, each) for each in types}
                for column in categories:
                    order = columns[column].declared if column not in unlisted else None
                    columns[column].declared = order or ()
                for key in keys:
                    columns[key] = Cells(pa.repeat(part.partition[key], len(batch)))
                yield Table(origin, columns, range(first, first + len(batch)))
                first += len(batch)

    return [partial(read, part, start + 1) for start, part in placed]


@contextmanager
def _opened(file: IO[bytes] | Path, name: str) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile  # slow to load

    try:
        # Spark stores times as INT96. As nanoseconds, those after the year 2262 would overflow.
        with ParquetFile(file, coerce_int96_timestamp_unit="us") as parquet:
            yield parquet
    except (pa.ArrowException, OSError) as error:
        raise LifebeltError(f"{name} is not a complete Parquet file. Export it again.") from error


def _without_dictionary(parquet: Any, columns: set[str]) -> set[str]:
    """Arrow lists such a column's categories as they first appear, and still calls them ordered."""
    groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
    chunks = (group.column(place) for group in groups for place in range(group.num_columns))
    return columns & {
        each.path_in_schema.strip() for each in chunks if not each.has_dictionary_page
    }


def _check_same_columns(name: str, first: Part, second: Part) -> None:
    for one, other in ((first, second), (second, first)):
        if keys := sorted(one.partition.keys() - other.partition.keys()):
            fault = f"{one.name} is partitioned by {listing(keys)}, but {other.name} is not"
            raise _disagreement(name, fault)
        if columns := sorted(one.types.keys() - other.types.keys()):
            fault = f"{other.name} lacks {listing(columns)}, which {one.name} has"
            raise _disagreement(name, fault)


def _common_type(name: str, column: str, parts: Sequence[Part]) -> Any:
    """The type that holds every part's values, such as a float for integers and floats."""
    common, example = pa.null(), parts[0]
    for part in parts:
        its_type = plain_type(part.types[column])
        if common == pa.null():
            common, example = its_type, part
        elif its_type != common:
            schemas = [pa.schema([(column, each)]) for each in (common, its_type)]
            try:
                [common] = pa.unify_schemas(schemas, promote_options="permissive").types
            except pa.ArrowException:
                earlier = f"{plain_type(example.types[column])} in {example.name}"
                fault = f"{excerpt(column)} is {earlier}, but {its_type} in {part.name}"
                raise _disagreement(name, fault) from None
    return common


def _cast(array: Any, common: Any, part: Part, column: str) -> Cells:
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


def _disagreement(name: str, fault: str) -> LifebeltError:
    return LifebeltError(f"The parts of {name} disagree: {fault}. Write them with one schema.")
