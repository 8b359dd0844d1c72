"""Checks that each argument of a public call is of a type that the call can use.

A keyword means the same in every call, so each has one rule here. Ranges and names are checked
where the value is read: in `Options`, `TrainingOptions` and the tables' readers.
"""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

from lifebelt.model.errors import OptionError

_LONGEST_NAME, _LONGEST_PATH = 255, 4095  # bytes; past these, the system refuses even to look
_LONGEST_TIMEOUT = 1e9  # seconds; a socket refuses much more


def _is_path(value: Any) -> bool:
    path = os.fspath(value).encode(errors="surrogateescape")
    longest = max(map(len, path.replace(b"\\", b"/").split(b"/")))
    return b"\0" not in path and longest <= _LONGEST_NAME and len(path) <= _LONGEST_PATH


def _is_path_or_object(value: Any) -> bool:
    """The call's reader refuses an object that it does not know, and says what it takes."""
    if isinstance(value, str | os.PathLike):
        return _is_path(value)
    return getattr(value, "ndim", 2) in (1, 2)


def _is_model_or_path(value: Any) -> bool:
    return value is None or hasattr(value, "_predictor") or _is_path(value)


def _is_one_or_several(value: Any) -> bool:
    return not hasattr(value, "__iter__") or iter(value) is not None


def _is_timeout(value: Any) -> bool:
    import httpx

    parts = httpx.Timeout(value).as_dict().values()
    return all(
        each is None or (isinstance(each, Real) and 0 <= float(each) <= _LONGEST_TIMEOUT)
        for each in parts
    )


# Keywords, what they must be, and a test of it. A test that raises counts as failed.
_RULES: tuple[tuple[str, str, Callable[[Any], bool]], ...] = (
    ("path", "a valid path", _is_path),
    ("out report", "a valid path, or None", lambda value: not value or _is_path(value)),
    ("data labels", "a DataFrame or a valid path", _is_path_or_object),
    ("model", "an LGBMClassifier, a Booster or a valid path", _is_path_or_object),
    ("against", "a Model or a valid path", _is_model_or_path),
    ("records", "a record, several, or a DataFrame", lambda value: iter(value) is not None),
    ("explain vary by drop increasing decreasing", "a name or a list of names", _is_one_or_several),
    ("decimal", "text, or None", lambda value: value is None or isinstance(value, str)),
    ("name api_key", "text, or None", lambda value: not value or isinstance(value, str)),
    ("strict tune what_if", "True or False", lambda value: bool(value) in (True, False)),
    ("timeout", "a number of seconds from 0, or None", _is_timeout),
    ("retries", "a number", lambda value: isinstance(value, Real) and value == value),
)
_BY_KEYWORD = {name: (rule, test) for names, rule, test in _RULES for name in names.split()}


def check_arguments(arguments: Mapping[str, Any]) -> None:
    """Takes a call's `locals()`. The error gives only a value's type, since it may be a secret."""
    for keyword, value in arguments.items():
        if keyword in _BY_KEYWORD:
            rule, test = _BY_KEYWORD[keyword]
            with suppress(Exception):
                if test(value):
                    continue
            raise OptionError(keyword, f"must be {rule}; got {type(value).__name__}")
