"""Parquet."""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa

from lifebelt.model.errors import LifebeltError
from lifebelt.tables.cells import Cells
from lifebelt.tables.reading.header import column_names
from lifebelt.tables.table import Origin, Table, chunk_rows


def read_parquet(file: IO[bytes], name: str) -> Iterator[Table]:
    from pyarrow.parquet import ParquetFile  # slow to load

    try:
        parquet = ParquetFile(file)
        names = column_names(parquet.schema_arrow.names, name)
        origin, first = Origin(name, "row", is_typed=True), 1
        for batch in parquet.iter_batches(chunk_rows(len(names))):
            columns = dict(zip(names, map(_cells, batch.columns), strict=False))
            yield Table(origin, columns, range(first, first + len(batch)))
            first += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise LifebeltError(f"{name} is not a complete Parquet file. Export it again.") from error


def _cells(array: Any) -> Cells:
    if pa.types.is_float32(array.type):
        # Convert via text, so that a float32 7.925 does not become 7.925000190734863.
        array = array.cast(pa.string()).cast(pa.float64())
    return Cells.of_arrow(array)
