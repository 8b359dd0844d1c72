"""Parquet."""

from contextlib import ExitStack
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet

from lifebelt.model.reporter import Reporter
from lifebelt.tables.writing.rows import FixedColumns, Rows


class ParquetWriter:
    def __init__(self, stream: BinaryIO, stack: ExitStack, reporter: Reporter) -> None:
        self._stream = stream
        self._stack = stack
        self._columns = FixedColumns(reporter)
        self._writer: Any = None

    def write(self, rows: Rows) -> None:
        inputs, added = self._columns.of(rows)
        # Columns with no declared type are written as text: a later row might not fit a guess.
        arrays = {
            name: cells.to_arrow() if rows.has_fixed_types else pa.array(cells.texts(), pa.string())
            for name, cells in inputs.items()
        }
        table = pa.table(arrays | added)
        if self._writer is None:
            writer = pyarrow.parquet.ParquetWriter(self._stream, table.schema)
            self._writer = self._stack.enter_context(writer)
        self._writer.write_table(table)

    def finish(self) -> None:
        self._writer.close()
