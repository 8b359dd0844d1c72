"""`Table`, the common form into which every file format and DataFrame is read."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.errors import LifebeltError
from lifebelt.model.records.names import NameIndex, nearest
from lifebelt.model.wording import excerpt, listing
from lifebelt.tables.cells import Cells

CHUNK_CELLS = 96_000  # cells per chunk, so that memory is bounded however wide the table is
_MOST_CHUNK_ROWS, _FEWEST_CHUNK_ROWS = 4000, 100
_WORTH_SUGGESTING = 0.6  # how alike a column's name must be to the one that was asked for
COLUMNS_LISTED = 20
UTF_8 = "utf-8"

# The limits on a file's shape. Each is far above what real tables have.
LONGEST_LINE = 2**24  # characters; the same for a cell, and for a record of JSON
MOST_COLUMNS = 20_000
TOO_LONG = f"is longer than {LONGEST_LINE:,} characters; check that the file is a table"
TOO_WIDE = f"has more than {MOST_COLUMNS:,} columns; keep only those that the model needs"


def chunk_rows(columns: int) -> int:
    return max(_FEWEST_CHUNK_ROWS, min(_MOST_CHUNK_ROWS, CHUNK_CELLS // max(columns, 1)))


@dataclass(frozen=True)
class Origin:
    """Where a table came from, so that a message can point into it."""

    name: str
    unit: str  # what `Table.lines` counts: "line", "row" or "record"
    point_is_usual: bool = True  # whether to assume that the point in 1.234 is a decimal mark
    is_typed: bool = False  # whether each column has a declared type, as in Parquet or a DataFrame
    float32_columns: tuple[str, ...] = ()  # their cells hold each number's shortest decimal form
    parts: tuple[tuple[int, str], ...] = ()  # of a folder: the rows before each part, and its name
    encoding: str = UTF_8  # that a text file was read in, by its name in `codecs`
    gains_columns: bool = False  # whether a later chunk may have more columns, as in JSON

    def place(self, line: Any) -> str:
        if not self.parts:
            return f"{self.unit} {line}"
        before, part = self.parts[bisect_left(self.parts, line, key=lambda each: each[0]) - 1]
        return f"{self.unit} {line - before} of {part}"

    def error(self, line: object, message: str) -> LifebeltError:
        return LifebeltError(f"{self.name}, {self.place(line)}: {message}.")


@dataclass(frozen=True)
class Table:
    """A whole table, or one chunk of its rows."""

    origin: Origin
    columns: Mapping[str, Cells]
    lines: Sequence[Any] | NDArray[Any]  # where each row starts in a file, or its index in a frame
    faults: Mapping[int, str] = field(default_factory=dict)  # by row: why it is unreadable

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def name(self) -> str:
        return self.origin.name

    @cached_property
    def column_names(self) -> NameIndex:
        return NameIndex.of(self.columns)

    def place(self, row: int, column: str | None) -> str:
        place = self.origin.place(self.lines[row])
        return place if column is None else f"{place}, column {excerpt(column)}"

    def error(self, row: int, column: str | None, message: str) -> LifebeltError:
        return LifebeltError(f"{self.name}, {self.place(row, column)}: {message}.")

    def find_column(self, wanted: str) -> str:
        """The column that `wanted` names, ignoring case and separators. Raises if none does."""
        if found := self.column_names.find(wanted.strip()):
            return found
        if close := nearest(wanted, self.columns, _WORTH_SUGGESTING):
            hint = f"Did you mean {excerpt(close)}?"
        else:
            hint = f"Its columns are {listing(self.columns, COLUMNS_LISTED)}."
        raise LifebeltError(f"{self.name} has no column {excerpt(wanted)}. {hint}")

    def only(self, *names: str) -> "Table":
        return Table(self.origin, {name: self.columns[name] for name in names}, self.lines)

    def __getitem__(self, rows: slice) -> "Table":
        columns = {name: cells[rows] for name, cells in self.columns.items()}
        return Table(self.origin, columns, self.lines[rows])

    def widened(self, exact: bool) -> "Table":
        """If `exact`, with each float32 as it was stored: 0.10000000149, and not 0.1."""
        if not exact:
            return self
        restored = {
            name: self.columns[name].rounded_to_float32()
            for name in self.origin.float32_columns
            if name in self.columns
        }
        return replace(self, columns={**self.columns, **restored})

    def take(self, rows: NDArray[np.intp]) -> "Table":
        """For a table with no faults. A row may be taken twice."""
        columns = {name: cells.take(rows) for name, cells in self.columns.items()}
        return Table(self.origin, columns, np.asarray(self.lines)[rows])

    def where(self, keep: NDArray[np.bool_]) -> "Table":
        if keep.all():
            return self
        rows = np.flatnonzero(keep)
        faults = {int(rows.searchsorted(row)): why for row, why in self.faults.items() if keep[row]}
        return replace(self.take(rows), faults=faults)


def concatenate(chunks: Sequence[Table]) -> Table:
    if len(chunks) == 1:
        return chunks[0]
    columns = {}
    # In JSON a key may first appear in a late record, so the last chunk has every column.
    for name in chunks[-1].columns:
        parts = [
            chunk.columns.get(name) or Cells.of_values([None] * len(chunk)) for chunk in chunks
        ]
        columns[name] = Cells.concatenate(parts)
    return Table(chunks[0].origin, columns, np.concatenate([chunk.lines for chunk in chunks]))
