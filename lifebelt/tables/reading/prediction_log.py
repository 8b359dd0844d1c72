"""The service's prediction log as a table: each record as it was sent, and then its answer."""

import gzip
import json
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.records.names import Names
from lifebelt.tables.reading.json_records import chunks_of
from lifebelt.tables.table import Origin, Table

LOGGED_ID, LOGGED_TIME, _WHAT_IF = "logged_id", "logged_time", "logged_what_if"
LOGGED_MODEL = "logged_model"
_KEPT = ("time", "request_id", "model", "id", "probability", "threshold", "prediction", "what_if")
LOG_COLUMNS = tuple(f"logged_{key}" for key in _KEPT)

_LINE_START = (b'{"time":"', b'","request_id":"')
_ENOUGH_TO_TELL = 80  # bytes


def is_log(path: Path) -> bool:
    """Whether to read `path` as a log: any folder, or a file that starts like a log's line."""
    if not path.is_file() or path.suffix != ".jsonl":
        return path.is_dir()
    try:
        with path.open("rb") as file:
            start = file.read(_ENOUGH_TO_TELL)
    except OSError:
        return False
    return start.startswith(_LINE_START[0]) and _LINE_START[1] in start


def read_log(path: Path, expected: Collection[str]) -> Iterator[Table]:
    # The service's clients may spell a field in several ways. Merge those into one column.
    roles = expected if isinstance(expected, Mapping) else {}
    names = Names({name: roles[name] if roles.get(name) in expected else name for name in expected})
    column_of = cache(lambda key: names.find(key) or key)

    def row(line: dict[str, Any]) -> dict[str, Any]:
        cells: dict[str, Any] = {}
        for key, value in line["record"].items():
            if cells.get(column_of(key)) is None:
                cells[column_of(key)] = value
        return cells | {name: line[key] for name, key in zip(LOG_COLUMNS, _KEPT, strict=True)}

    is_empty = True
    for chunk in chunks_of(Origin(str(path), "record"), enumerate(map(row, _lines(path)), 1)):
        is_empty = False
        yield chunk
    if is_empty:
        raise LifebeltError(f"{path} is a folder with no lines of a prediction log (*.jsonl).")


def without_what_ifs(table: Table) -> Table:
    if _WHAT_IF not in table.columns:
        return table
    return table.where(np.array([cell is not True for cell in table.columns[_WHAT_IF].values()]))


def _lines(path: Path) -> Iterator[dict[str, Any]]:
    files = sorted([*path.glob("*.jsonl"), *path.glob("*.jsonl.gz")]) if path.is_dir() else [path]
    for file in files:
        try:
            with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as lines:
                for number, line in enumerate(lines, 1):
                    if line.endswith(b"\n"):  # or else a worker is still writing it
                        yield _parse(line, file, number)
        except (OSError, EOFError) as error:
            reason = getattr(error, "strerror", None) or "it is damaged"
            raise LifebeltError(f"Cannot read {file}: {reason}.") from error


def _parse(line: bytes, file: Path, number: int) -> dict[str, Any]:
    try:
        parsed: dict[str, Any] = json.loads(line)
        if parsed.keys() >= set(_KEPT) and isinstance(parsed["record"], dict):
            return parsed
    except (ValueError, LookupError, AttributeError, RecursionError):
        pass
    raise LifebeltError(
        f"{file}, line {number} is not a line of a prediction log. Remove it, or move the file."
    )
