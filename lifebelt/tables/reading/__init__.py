"""Reads any supported file or DataFrame into a `Table`. Arrow and pandas load on first use."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from lifebelt.model.reporter import Reporter

if TYPE_CHECKING:
    import pandas

    from lifebelt.tables.table import Table

Data: TypeAlias = "str | os.PathLike[str] | pandas.DataFrame"


@dataclass(frozen=True)
class DataSource:
    """Where a job's rows come from, and how to read them."""

    data: Data
    decimal: str | None = None  # the decimal mark, if the user gave it

    def chunks(self, expected: Collection[str], reporter: Reporter) -> "Iterator[Table]":
        """`expected` holds column names that help to find a file's header, separator and sheet."""
        from lifebelt.tables.reading.files import read_file
        from lifebelt.tables.reading.prediction_log import is_log, read_log

        if not isinstance(self.data, str | os.PathLike):
            from lifebelt.tables.reading.frames import read_frame

            return iter([read_frame(self.data)])
        if is_log(Path(self.data)):
            return read_log(Path(self.data), expected)
        return read_file(os.fspath(self.data), expected, reporter)

    def read(self, expected: Collection[str], reporter: Reporter) -> "Table":
        """The whole table, for work that must see every row. Stops at the first unreadable one."""
        from lifebelt.tables.table import concatenate

        chunks = []
        for chunk in self.chunks(expected, reporter):
            for row, fault in chunk.faults.items():
                raise chunk.error(row, None, fault)
            chunks.append(chunk)
        return concatenate(chunks)
