"""Reads any supported file or DataFrame into a `Table`."""

import os
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from lifebelt.model.reporter import Reporter
from lifebelt.tables.reading.files import read_file
from lifebelt.tables.reading.prediction_log import is_log, read_log
from lifebelt.tables.table import Table, concatenate

if TYPE_CHECKING:
    import pandas

Data: TypeAlias = "str | os.PathLike[str] | pandas.DataFrame"


def read_chunks(data: Data, expected: Collection[str], reporter: Reporter) -> Iterator[Table]:
    """`expected` holds column names that help to find a file's header, separator and sheet."""
    if isinstance(data, str | os.PathLike) and is_log(Path(data)):
        yield from read_log(Path(data), expected)
    elif isinstance(data, str | os.PathLike):
        with closing(read_file(os.fspath(data), expected, reporter)) as chunks:
            yield from chunks
    else:
        from lifebelt.tables.reading.frames import read_frame  # a file needs no pandas

        yield read_frame(data)


def read_table(data: Data, expected: Collection[str], reporter: Reporter) -> Table:
    """The whole table, for work that must see every row. Stops at the first unreadable one."""
    chunks = []
    for chunk in read_chunks(data, expected, reporter):
        for row, fault in chunk.faults.items():
            raise chunk.error(row, None, fault)
        chunks.append(chunk)
    return concatenate(chunks)
