"""The service's prediction log as a table: each record as it was sent, and then its answer."""

import gzip
import hashlib
import json
import re
import shutil
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, cast

import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.records.names import NameIndex
from lifebelt.model.wording import listing
from lifebelt.tables.periods import Window, read_iso
from lifebelt.tables.reading.json_records import chunks_of
from lifebelt.tables.table import Origin, Table

LOGGED_ID, LOGGED_TIME, _WHAT_IF = "logged_id", "logged_time", "logged_what_if"
LOGGED_MODEL = "logged_model"
_KEPT = ("time", "request_id", "model", "id", "probability", "threshold", "prediction", "what_if")
LOG_COLUMNS = tuple(f"logged_{key}" for key in _KEPT)

_LINE_START = re.compile(rb'\{"time":"[^"]*","request_id":"')
_TIME = re.compile(rb'"time"\s*:\s*"([^"]*)"')
_BLOCK = 2**20  # bytes
_MOST_IN_MEMORY = 2**24  # bytes of a part that is read alone

Line = dict[str, Any]


def starts_like_a_log(head: bytes) -> bool:
    return bool(_LINE_START.match(head))


def read_log(stream: IO[bytes], name: str, expected: Collection[str]) -> Iterator[Table]:
    """One part of a log."""
    return _chunks(_part_lines(stream, name), name, expected)


def log_files(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*.jsonl"), *folder.glob("*.jsonl.gz")])


def read_log_folder(folder: Path, expected: Collection[str], window: Window) -> Iterator[Table]:
    lines = _folder_lines(folder, window)
    if not (first := next(lines, None)):
        if names := sorted({part.parent.name for part in folder.glob("*/*.jsonl*")}):
            raise LifebeltError(
                f"{folder} holds a log for each of these models: {listing(names)}. "
                f"Name one of them, such as {folder / names[0]}."
            )
        if window.has_limit:
            raise LifebeltError(f"{folder} has no record of a prediction log {window.in_words()}.")
        raise LifebeltError(
            f"{folder} is a folder with no Parquet files, and with no lines of a prediction log "
            "(*.jsonl). Name a folder of either, or one file."
        )
    return _chunks(chain([first], lines), str(folder), expected)


def _chunks(lines: Iterator[Line], name: str, expected: Collection[str]) -> Iterator[Table]:
    # The service's clients may spell a field in several ways. Merge those into one column.
    roles = expected if isinstance(expected, Mapping) else {}
    names = NameIndex(
        {name: roles[name] if roles.get(name) in expected else name for name in expected}
    )
    column_of = cache(lambda key: names.find(key) or key)

    def row(line: Line) -> dict[str, Any]:
        cells: dict[str, Any] = {}
        for key, value in line["record"].items():
            if cells.get(column_of(key)) is None:
                cells[column_of(key)] = value
        return cells | {name: line[key] for name, key in zip(LOG_COLUMNS, _KEPT, strict=True)}

    return chunks_of(Origin(name, "record"), enumerate(map(row, lines), 1))


def without_what_ifs(table: Table) -> Table:
    if _WHAT_IF not in table.columns:
        return table
    marks = table.columns[_WHAT_IF].texts()  # which are text once a log is saved as CSV
    return table.where(np.array([str(mark).lower() != "true" for mark in marks], bool))


def _part_lines(stream: IO[bytes], name: str) -> Iterator[Line]:
    with SpooledTemporaryFile(_MOST_IN_MEMORY) as copy:  # since a pipe cannot be read twice
        shutil.copyfileobj(stream, copy)
        retried = set(_retried_ids(copy))
        copy.seek(0)
        yield from _one_try_each(_lines(copy, name), retried)


def _folder_lines(folder: Path, window: Window) -> Iterator[Line]:
    """`gzip -k` leaves a part twice. The plain one is read, since it may have grown since."""
    first_lines: dict[str, bytes] = {}  # by plain part
    parts = []
    retried: set[str] = set()
    for file in log_files(folder):
        with _opened(file) as stream:
            first = stream.readline()
            if file.suffix != ".gz":
                first_lines[file.name] = first
            elif first_lines.get(file.stem) == first:
                continue
            if _overlaps(stream, window):
                parts.append(file)
                retried.update(_retried_ids(stream))
    return _one_try_each(chain.from_iterable(map(_file_lines, parts)), retried)


def _file_lines(file: Path) -> Iterator[Line]:
    with _opened(file) as stream:
        yield from _lines(stream, str(file))


@contextmanager
def _opened(file: Path) -> Iterator[IO[bytes]]:
    try:
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as stream:
            yield cast(IO[bytes], stream)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or "it is damaged"
        raise LifebeltError(f"Cannot read {file}: {reason}.") from error


def _retried_ids(stream: IO[bytes]) -> Iterator[str]:
    """Found in a pass of their own, since another worker's part may hold the earlier try."""
    stream.seek(0)
    for text in stream:
        if b'"retry"' in text:
            with suppress(LifebeltError):  # `_lines` reports a bad line, with its number
                if (line := _parse(text, "", 0)).get("retry"):
                    yield str(line["request_id"])


def _one_try_each(lines: Iterator[Line], retried: set[str]) -> Iterator[Line]:
    """Leaves out a retried request's other tries. Only such requests are remembered.

    A caller may give one id to many requests. So a try must repeat the records too, and each
    request that is not marked as a retry counts.
    """
    if not retried:
        yield from lines
        return
    only_retries: dict[bytes, bool] = {}  # by digest: whether no first try has been seen yet
    for (request_id, _), of_request in groupby(lines, itemgetter("request_id", "time")):
        if str(request_id) not in retried:
            yield from of_request
            continue
        its_lines = list(of_request)
        sent = [request_id, *((line["record"], line["what_if"]) for line in its_lines)]
        digest = hashlib.sha256(json.dumps(sent).encode()).digest()
        is_retry = bool(its_lines[0].get("retry"))
        if digest not in only_retries or not (is_retry or only_retries[digest]):
            yield from its_lines
        only_retries[digest] = is_retry and only_retries.get(digest, True)


def _overlaps(stream: IO[bytes], window: Window) -> bool:
    """Whether a part may hold a record in the window. Searches its bytes, without parsing JSON.

    Parts get renamed, copied and joined, so the name, mtime and first line cannot be trusted.
    """
    if not window.has_limit:
        return True
    stream.seek(0)
    while block := stream.read(_BLOCK) + stream.readline():
        for text in set(_TIME.findall(block)):
            with suppress(ValueError, OverflowError):  # a record's own "time" may be anything
                if window.holds(read_iso(text.decode()).timestamp()):
                    return True
    return False


def _lines(texts: Iterable[bytes], name: str) -> Iterator[Line]:
    for number, line in enumerate(texts, 1):
        if line.endswith(b"\n"):  # or else a worker is still writing it
            yield _parse(line, name, number)


def _parse(line: bytes, file: str, number: int) -> Line:
    try:
        parsed: Line = json.loads(line)
        if parsed.keys() >= set(_KEPT) and isinstance(parsed["record"], dict):
            return parsed
    except (ValueError, LookupError, AttributeError, RecursionError):
        pass
    raise LifebeltError(
        f"{file}, line {number} is not a line of a prediction log. Remove it, or move the file."
    )
