"""Writes scored rows to a file, in the format that its extension names."""

import gzip
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, cast

from lifebelt.model.atomic import write_atomically
from lifebelt.model.errors import OptionError
from lifebelt.model.reporter import Reporter
from lifebelt.tables.results import Scored, flatten
from lifebelt.tables.writing.text import write_delimited, write_json

_GZIP_LEVEL = 6  # gzip's own default. Python's is several times slower, for little gain


def write_file(parts: Iterable[Scored], out: Path | None, reporter: Reporter) -> None:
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
        if ending in (".json", ".jsonl", ".ndjson"):
            write_json(parts, stream, as_array=ending == ".json")
        elif ending == ".parquet":
            from lifebelt.tables.writing.parquet import write_parquet  # slow to load

            write_parquet(flatten(parts, reporter), stream)
        elif ending == ".xlsx":
            from lifebelt.tables.writing.workbook import write_workbook  # slow to load

            write_workbook(flatten(parts, reporter), stream)
        else:
            write_delimited(flatten(parts, reporter), stream, "\t" if ending == ".tsv" else ",")
        file.flush()
