"""Reads a file, a folder or a frame into a `Table`. Arrow and pandas load on first use."""

import codecs
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from lifebelt.model.errors import OptionError
from lifebelt.model.reporter import Reporter
from lifebelt.model.wording import excerpt
from lifebelt.tables.periods import ALWAYS, Window

if TYPE_CHECKING:
    from lifebelt.any_frame import Frame
    from lifebelt.tables.table import Table

Data: TypeAlias = "str | os.PathLike[str] | Frame"


@dataclass(frozen=True)
class DataSource:
    """Where a job's rows come from, and how to read them."""

    data: Data
    decimal: str | None = None  # the decimal mark, if the user gave it
    encoding: str | None = None  # of a text file, if the user gave it
    window: Window = ALWAYS  # a log may skip its files that have no record in it

    def __post_init__(self) -> None:
        if self.encoding is not None and not _is_text_encoding(self.encoding):
            rule = "must name a text encoding, such as cp1251, gbk or shift_jis"
            raise OptionError("encoding", f"{rule}; got {excerpt(self.encoding)}")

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
        return read_file(os.fspath(self.data), self.encoding, expected, reporter)

    def read(self, expected: Collection[str], reporter: Reporter) -> "Table":
        """The whole table, for work that must see every row. Stops at the first unreadable one."""
        from lifebelt.tables.table import concatenate

        chunks = []
        for chunk in self.chunks(expected, reporter):
            for row, fault in chunk.faults.items():
                raise chunk.error(row, None, fault)
            chunks.append(chunk)
        return concatenate(chunks)


def _is_text_encoding(name: str) -> bool:
    """Python also has codecs that are no character sets, such as base64 and unicode_escape."""
    try:
        "text".encode(name, "surrogateescape")
    except (LookupError, TypeError, ValueError):
        return False
    return not codecs.lookup(name).name.endswith(("escape", "punycode"))
