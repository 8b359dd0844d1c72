"""Parquet."""

from collections.abc import Iterator
from itertools import chain, starmap
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from lifebelt.tables.results import Arrays, Flat
from lifebelt.tables.table import Table


def write_parquet(parts: Iterator[Flat], stream: BinaryIO) -> None:
    tables = starmap(_to_arrow, parts)
    first = next(tables)
    with ParquetWriter(stream, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _to_arrow(rows: Table, added: Arrays) -> Any:
    # Columns with no declared type are written as text: a later row might not fit a guess.
    inputs = {
        name: cells.to_arrow() if rows.origin.is_typed else cells.to_arrow_text()
        for name, cells in rows.columns.items()
    }
    return pa.table(inputs | added)
