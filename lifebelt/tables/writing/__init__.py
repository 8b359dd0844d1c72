"""Writes scored rows to a file, in the format that its extension names."""

import gzip
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, Protocol, cast

from lifebelt.model.atomic import write_atomically
from lifebelt.model.errors import OptionError
from lifebelt.model.reporter import Reporter
from lifebelt.tables.writing.rows import Rows
from lifebelt.tables.writing.text import DelimitedWriter, JsonWriter

_GZIP_LEVEL = 6  # gzip's own default. Python's is several times slower, for little gain


class Writer(Protocol):
    def write(self, rows: Rows) -> None: ...

    def finish(self) -> None: ...


@contextmanager
def open_writer(out: Path | None, reporter: Reporter) -> Iterator[Writer]:
    """Writes to `out` atomically or, if `out` is None, as CSV to standard output."""
    name = out.name.lower() if out else ""
    ending = Path(name.removesuffix(".gz")).suffix
    is_gzipped = name.endswith(".gz")
    if is_gzipped and ending in (".parquet", ".xlsx"):
        raise OptionError("out", f"names a format that is compressed already; end it in {ending}")
    with ExitStack() as stack:
        file = stream = stack.enter_context(write_atomically(out)) if out else sys.stdout.buffer
        if is_gzipped:
            packed = gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0)
            stream = cast(BinaryIO, stack.enter_context(packed))
        writer = _writer_for(ending, stream, stack, reporter)
        yield writer
        writer.finish()
        file.flush()


def _writer_for(ending: str, stream: BinaryIO, stack: ExitStack, reporter: Reporter) -> Writer:
    if ending in (".json", ".jsonl", ".ndjson"):
        return JsonWriter(stream, as_array=ending == ".json")
    if ending == ".parquet":
        from lifebelt.tables.writing.parquet import ParquetWriter  # slow to load

        return ParquetWriter(stream, stack, reporter)
    if ending == ".xlsx":
        from lifebelt.tables.writing.workbook import WorkbookWriter  # slow to load

        return WorkbookWriter(stream, stack, reporter)
    return DelimitedWriter(stream, "\t" if ending == ".tsv" else ",", reporter)
