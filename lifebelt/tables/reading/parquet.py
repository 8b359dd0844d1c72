"""Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from lifebelt.model.errors import LifebeltError
from lifebelt.tables.cells import Cells, holds_float32
from lifebelt.tables.reading.header import column_names
from lifebelt.tables.table import Origin, Table, chunk_rows

MAGIC = b"PAR1"


@contextmanager
def opened(file: IO[bytes] | Path, name: str) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile  # slow to load

    try:
        # Spark stores times as INT96. As nanoseconds, those after the year 2262 would wrap round.
        with ParquetFile(file, coerce_int96_timestamp_unit="us") as parquet:
            yield parquet
    except (pa.ArrowException, OSError) as error:
        raise LifebeltError(f"{name} is not a complete Parquet file. Export it again.") from error


def read_parquet(file: IO[bytes], name: str) -> Iterator[Table]:
    with opened(file, name) as parquet:
        names = column_names(parquet.schema_arrow.names, name)
        types = zip(names, parquet.schema_arrow.types, strict=False)
        narrow = tuple(column for column, its_type in types if holds_float32(its_type))
        origin = Origin(name, "row", is_typed=True, float32_columns=narrow)
        first = 1
        for batch in parquet.iter_batches(chunk_rows(len(names))):
            columns = dict(zip(names, map(Cells.of_arrow, batch.columns), strict=False))
            yield Table(origin, columns, range(first, first + len(batch)))
            first += len(batch)
