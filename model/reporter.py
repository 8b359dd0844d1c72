"""Where notes, warnings and progress go. This base class shows none of them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

Advance = Callable[[float], None]


class Reporter:
    def __init__(self) -> None:
        self.warnings: list[str] = []
        self.columns: Mapping[str, str] = {}  # what each column of a training table was taken to be
        self.agrees_with: str | None = None  # the library that confirmed an import's answers

    def note(self, message: str) -> None:
        """Something that was decided on the user's behalf."""

    def warn(self, message: str) -> None:
        """Something that may make the result wrong."""
        self.warnings.append(message)

    @contextmanager
    def progress(self, label: str, total: float | None) -> Iterator[Advance]:
        """Yields a function to call with each amount done."""
        yield lambda amount: None

    def option(self, name: str, value: object = None) -> str:
        """An option as this user would type it, for a message that recommends it."""
        return f"{name}=" if value is None else f"{name}={value!r}"
