"""Where a job's rows come from, and how to read them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from lifebelt.model.reporter import Reporter
from lifebelt.tables.reading import Data, read_chunks, read_table
from lifebelt.tables.table import Table


@dataclass(frozen=True)
class DataSource:
    data: Data
    decimal: str | None = None  # the decimal mark, if the user gave it

    def read(self, expected: Collection[str], reporter: Reporter) -> Table:
        """`expected` holds column names that help to find a file's header, separator and sheet."""
        return read_table(self.data, expected, reporter)

    def chunks(self, expected: Collection[str], reporter: Reporter) -> Iterator[Table]:
        return read_chunks(self.data, expected, reporter)
