"""Who hears the public API's notes and warnings: Python's `warnings`, or a command's terminal."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from lifebelt.model.errors import LifebeltWarning
from lifebelt.model.reporter import Reporter

_listener: ContextVar[Reporter | None] = ContextVar("listener", default=None)

_USERS_FRAME = 4  # above `reporting`, contextlib and the public function


class _KeptWarnings(Reporter):
    def __init__(self) -> None:
        self.messages: list[str] = []

    def warn(self, message: str) -> None:
        self.messages.append(message)


@contextmanager
def reporting_to(reporter: Reporter) -> Iterator[None]:
    """For the command line: public calls inside the block speak to `reporter`."""
    token = _listener.set(reporter)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def reporting() -> Iterator[Reporter]:
    """The reporter for one public call. In Python, its warnings point at the caller's line."""
    if listener := _listener.get():
        yield listener
        return
    kept = _KeptWarnings()
    yield kept
    for message in kept.messages:
        warnings.warn(message, LifebeltWarning, stacklevel=_USERS_FRAME)
