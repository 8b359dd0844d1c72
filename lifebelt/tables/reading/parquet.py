"""Parquet."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa

from lifebelt.model.errors import LifebeltError
from lifebelt.tables.cells import Cells, holds_float32
from lifebelt.tables.reading.header import column_names
from lifebelt.tables.table import Origin, Table, chunk_rows


def read_parquet(file: IO[bytes], name: str) -> Iterator[Table]:
    from pyarrow.parquet import ParquetFile  # slow to load

    try:
        parquet = ParquetFile(file)
        names = column_names(parquet.schema_arrow.names, name)
        types = zip(names, parquet.schema_arrow.types, strict=False)
        narrow = tuple(column for column, its_type in types if holds_float32(its_type))
        origin = Origin(name, "row", is_typed=True, float32_columns=narrow)
        first = 1
        for batch in parquet.iter_batches(chunk_rows(len(names))):
            columns = dict(zip(names, map(Cells.of_arrow, batch.columns), strict=False))
            yield Table(origin, columns, range(first, first + len(batch)))
            first += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise LifebeltError(f"{name} is not a complete Parquet file. Export it again.") from error
