"""Turns the warnings of a call to the Python API into Python's own warnings."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from lifebelt.model.errors import LifebeltWarning
from lifebelt.model.reporter import Reporter

_USERS_FRAME = 4  # counting `reporting`, contextlib, the public function and its caller


class _KeptWarnings(Reporter):
    def __init__(self) -> None:
        self.messages: list[str] = []

    def warn(self, message: str) -> None:
        self.messages.append(message)


@contextmanager
def reporting() -> Iterator[Reporter]:
    """The reporter for one public call. Its warnings point at the user's own line."""
    kept = _KeptWarnings()
    yield kept
    for message in kept.messages:
        warnings.warn(message, LifebeltWarning, stacklevel=_USERS_FRAME)
