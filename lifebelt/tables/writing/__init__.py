"""Writes scored rows to a file, in the format that its extension names."""

import gzip
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, cast

from lifebelt.model.atomic import write_atomically
from lifebelt.model.errors import OptionError
from lifebelt.model.wording import excerpt
from lifebelt.tables.results import Scored, flatten
from lifebelt.tables.writing.text import write_delimited, write_json

_ENDINGS = (".csv", ".txt", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")
_GZIP_LEVEL = 6  # gzip's own default. Python's is several times slower, for little gain


def write_file(
    parts: Iterable[Scored], out: Path | None, holds_numbers: Callable[[str], bool]
) -> None:
    """Writes to `out` atomically or, if `out` is None, as CSV to standard output.

    `holds_numbers` says whether a column of that name is known to hold quantities, not codes.
    """
    name = out.name.lower() if out else ""
    ending = Path(name.removesuffix(".gz")).suffix
    is_gzipped = name.endswith(".gz")
    if ending and ending not in _ENDINGS:
        rule = f"ends in {excerpt(ending)}, which Lifebelt does not write"
        raise OptionError("out", f"{rule}; end it in one of {', '.join(_ENDINGS)}")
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

            write_parquet(flatten(parts), stream)
        elif ending == ".xlsx":
            from lifebelt.tables.writing.workbook import write_workbook  # slow to load

            write_workbook(flatten(parts), stream, holds_numbers)
        else:
            write_delimited(flatten(parts), stream, "\t" if ending == ".tsv" else ",")
        file.flush()
