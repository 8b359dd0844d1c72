"""The records of a JSON document, one at a time, so that memory does not grow with it."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, Any

import ijson

from lifebelt.model.errors import LifebeltError
from lifebelt.tables.table import LONGEST_LINE, TOO_LONG

_BLOCK = 2**18  # characters
DEEPEST = 100  # levels of nesting
TOO_DEEP = f"is nested more than {DEEPEST} levels deep; give each record plain values"

# Python's json module writes these for floats, though JSON has no such values.
_NOT_FINITE = re.compile(r'(?<!\\)(":\s*)(NaN|-?Infinity)(?=\s*(?:[,}]|$))')
_AS_JSON = {"NaN": "null", "Infinity": "1e999", "-Infinity": "-1e999"}
_DEPTH_CHANGE = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


class JsonObject(dict[str, Any]):
    """A JSON object that remembers a key given twice, which a plain dict would hide."""

    doubled: str | None = None

    def __init__(self, pairs: Iterable[tuple[str, Any]] = ()) -> None:
        for key, value in pairs:
            self[key] = value

    def __setitem__(self, key: str, value: Any) -> None:
        if key in self:
            self.doubled = key
        super().__setitem__(key, value)


def stream_values(text: IO[str], is_array: bool, name: str) -> Iterator[Any]:
    """Yields the items of a top-level array, or else each of several top-level values."""
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=not is_array)
    builder = ijson.ObjectBuilder(JsonObject)
    depth = -1 if is_array else 0  # so that records are at depth 0
    line = 1
    size = 0  # of the record so far
    try:
        # Fed by the line, because the parser's errors do not say where they are.
        for piece in filter(None, _pieces(text)):  # an empty piece would end the parser
            size += len(piece)
            if size > LONGEST_LINE:
                raise LifebeltError(f"{name}, line {line}: a record {TOO_LONG}.")
            valid = _NOT_FINITE.sub(lambda found: found[1] + _AS_JSON[found[2]], piece)
            parser.send(valid.encode())
            for event, value in events:
                depth_before = depth
                depth += _DEPTH_CHANGE.get(event, 0)
                if depth > DEEPEST:
                    raise LifebeltError(f"{name}, line {line}: a record {TOO_DEEP}.")
                if min(depth, depth_before) < 0:
                    continue  # the brackets of the array itself
                builder.event(event, value)
                if depth == 0:
                    yield builder.value
                    builder = ijson.ObjectBuilder(JsonObject)
                    size = 0
            events.clear()
            line += piece.endswith("\n")
        parser.close()
    except (ijson.JSONError, ValueError) as error:
        cause = str(error).splitlines()[0].rpartition("error: ")[2].rstrip(".")
        raise LifebeltError(f"{name}, line {line} is not valid JSON ({cause}).") from error


def _pieces(text: IO[str]) -> Iterator[str]:
    """Yields lines. A long line is cut after a comma if possible, so that no `NaN` is split."""
    rest = ""
    for piece in iter(partial(text.readline, _BLOCK), ""):
        cut = piece.rfind(",") + 1 if len(piece) == _BLOCK else len(piece)
        yield rest + piece[:cut]
        rest = piece[cut:]
    yield rest
