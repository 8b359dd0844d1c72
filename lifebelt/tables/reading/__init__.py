"""Reads a file, a folder or a frame into a `Table`. Arrow and pandas load on first use."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from lifebelt.model.reporter import Reporter
from lifebelt.tables.options import ReadingOptions
from lifebelt.tables.periods import ALWAYS, Window

if TYPE_CHECKING:
    from lifebelt.any_frame import Frame
    from lifebelt.tables.table import Table

Data: TypeAlias = "str | os.PathLike[str] | Frame"


@dataclass(frozen=True)
class DataSource:
    """Where a job's rows come from, and how to read them."""

    data: Data
    reading: ReadingOptions = field(default_factory=ReadingOptions)
    window: Window = ALWAYS  # a log may skip its files that have no record in it

    def chunks(self, expected: Collection[str], reporter: Reporter) -> "Iterator[Table]":
        """`expected` holds column names that help to find a file's header, separator and sheet."""
        from lifebelt.tables.reading.files import check_cell_lengths, read_file
        from lifebelt.tables.reading.parquet_folder import parquet_files, read_parts
        from lifebelt.tables.reading.prediction_log import log_files, read_log_folder

        if not isinstance(self.data, str | os.PathLike):
            from lifebelt.tables.reading.frames import read_frame

            return iter([read_frame(self.data)])
        if Path(self.data).is_dir():
            if not log_files(Path(self.data)) and (parts := parquet_files(Path(self.data))):
                return map(check_cell_lengths, read_parts(Path(self.data), parts, reporter))
            return read_log_folder(Path(self.data), expected, self.window)
        return read_file(os.fspath(self.data), self.reading.encoding, expected, reporter)

    def read(self, expected: Collection[str], reporter: Reporter) -> "Table":
        """The whole table, for work that must see every row. Stops at the first unreadable one."""
        from lifebelt.tables.table import concatenate

        chunks = []
        for chunk in self.chunks(expected, reporter):
            for row, fault in chunk.faults.items():
                raise chunk.error(row, None, fault)
            chunks.append(chunk)
        return concatenate(chunks)
