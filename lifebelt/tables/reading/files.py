"""Opens a file and detects its format by content: a name may be wrong, and a pipe has none."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from lifebelt.model.errors import LifebeltError
from lifebelt.model.reporter import Reporter
from lifebelt.tables.reading.delimited import read_delimited
from lifebelt.tables.reading.json_records import read_json
from lifebelt.tables.reading.parquet import MAGIC as PARQUET
from lifebelt.tables.reading.parquet import read_parquet
from lifebelt.tables.reading.prediction_log import read_log, starts_like_a_log
from lifebelt.tables.reading.text import detect_encoding
from lifebelt.tables.table import LONGEST_LINE, TOO_LONG, UTF_8, Origin, Table

STDIN = "-"

_HEAD = 80  # bytes, enough to tell the format
_SAMPLE = 2**20  # bytes from which the encoding is detected
_GZIP, _XLSX, _OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_BOM = "\ufeff"
_JSON_START = re.compile(r'\s*(\[\s*[{\[\]]|\{\s*["}])')
_COMMENTS = re.compile(r"(\s*+(```|//|#).*+)++")


def read_file(
    path: str, encoding: str | None, expected: Collection[str], reporter: Reporter
) -> Iterator[Table]:
    name = "Standard input" if path == STDIN else path
    if path == STDIN and sys.stdin is None:
        raise LifebeltError("Standard input is closed. Pipe the table in, or name its file.")
    with _explained(name, reporter), ExitStack() as stack:
        file = sys.stdin.buffer if path == STDIN else stack.enter_context(Path(path).open("rb"))
        # xlsx and Parquet are read by seeking, so the file position does not show progress.
        is_in_order = not _head(file).startswith((_XLSX, PARQUET))
        has_size = path != STDIN and file.seekable() and is_in_order
        size = Path(path).stat().st_size if has_size else None
        advance = stack.enter_context(reporter.progress("Reading", size))
        position = 0
        chunk = None
        for chunk in _read_bytes(file, name, encoding, expected, reporter):
            yield chunk
            if size and file.tell() > position:
                advance(file.tell() - position)
                position = file.tell()
        if chunk is None:
            raise LifebeltError(f"{name} has no rows of data.")


def _read_bytes(
    file: IO[bytes], name: str, encoding: str | None, expected: Collection[str], reporter: Reporter
) -> Iterator[Table]:
    stream = file
    if _head(stream).startswith(_GZIP):
        stream = gzip.GzipFile(fileobj=file)  # type: ignore[assignment]
    if _head(stream).startswith(_OLD_EXCEL):
        raise LifebeltError(f"{name} is an old or encrypted Excel file. Save it as xlsx or CSV.")
    if starts_like_a_log(_head(stream)):
        return read_log(stream, name, expected)
    is_workbook = _head(stream).startswith(_XLSX)
    if not is_workbook and not _head(stream).startswith(PARQUET):
        return _read_text(stream, name, encoding, expected, reporter)

    # xlsx and Parquet need to seek, so a pipe or a gzip stream is first read into memory.
    if stream is not file or not file.seekable():
        stream = io.BytesIO(stream.read())
    if is_workbook:
        from lifebelt.tables.reading.workbook import read_workbook  # slow to load

        chunks = read_workbook(stream, name, expected, reporter)
    else:
        chunks = read_parquet(stream, name)
    return map(check_cell_lengths, chunks)


def check_cell_lengths(chunk: Table) -> Table:
    """Limits a cell's length in xlsx and Parquet. In text formats the line limit does that."""
    for name, cells in chunk.columns.items():
        too_long = cells.rows_longer_than(LONGEST_LINE)
        if len(too_long):
            raise chunk.error(too_long[0], name, TOO_LONG)
    return chunk


def _head(stream: IO[bytes]) -> bytes:
    """The next bytes, which stay unread."""
    head: bytes = stream.peek(_HEAD)  # type: ignore[attr-defined]
    return head


def _read_text(
    stream: IO[bytes],
    name: str,
    encoding: str | None,
    expected: Collection[str],
    reporter: Reporter,
) -> Iterator[Table]:
    buffered = io.BufferedReader(stream, _SAMPLE)  # type: ignore[type-var]
    try:
        sample = buffered.peek()
        encoding = codecs.lookup(encoding or _detected(sample, name, reporter)).name
        text = io.TextIOWrapper(buffered, encoding, "surrogateescape", newline="")
        head = sample.decode(encoding, "replace")
        if head.startswith(_BOM):
            head = head.removeprefix(text.read(1))
        origin = Origin(name, "line", encoding=encoding)
        if _is_json(head, name):
            yield from read_json(text, head, origin)
        else:
            yield from read_delimited(text, origin, expected, reporter)
    finally:
        if not stream.closed:
            buffered.detach()  # or the wrappers would close the stream, which may be stdin


def _detected(sample: bytes, name: str, reporter: Reporter) -> str:
    encoding, option = detect_encoding(sample), reporter.option("encoding")
    if encoding is None:
        raise LifebeltError(
            f"{name} is not text. Give CSV, TSV, xlsx, Parquet, JSON or JSON Lines. "
            f"If it is text, name its encoding with {option}."
        )
    if encoding != UTF_8:
        reporter.note(
            f"{name} is not UTF-8, so it is read as {encoding}. If that is wrong, give {option}."
        )
    return encoding


def _is_json(head: str, name: str) -> bool:
    if not head.strip():
        raise LifebeltError(f"{name} is empty.")
    comments = _COMMENTS.match(head)
    if comments and _JSON_START.match(head, comments.end()):
        raise LifebeltError(f"{name} has a comment or a code fence before its JSON. Remove it.")
    return bool(_JSON_START.match(head))


@contextmanager
def _explained(name: str, reporter: Reporter) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        message = f"{name} is a damaged or incomplete gzip file. Copy it again."
        raise LifebeltError(message) from error
    except UnicodeError as error:
        advice = f"Save it again as UTF-8, or name its encoding with {reporter.option('encoding')}"
        raise LifebeltError(f"{name} has broken characters. {advice}.") from error
    except OSError as error:
        raise LifebeltError(f"Cannot read {name}: {error.strerror}. Check the path.") from error
