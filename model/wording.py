"""How users' values are quoted back to them."""

from collections.abc import Iterable

EXCERPT_LENGTH = 40


def printable(text: str) -> str:
    """`text` with control characters and broken Unicode escaped, safe in a terminal or JSON."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def shorten(text: str) -> str:
    start = printable(text[:EXCERPT_LENGTH])
    return start + "..." if len(text) > EXCERPT_LENGTH else start


def excerpt(value: object) -> str:
    """`value` as an error message shows it."""
    if isinstance(value, str):
        return f"'{shorten(value)}'"
    if isinstance(value, list | dict):
        return "an array" if isinstance(value, list) else "an object"
    return "null" if value is None else shorten(as_text(value))


def as_text(value: object) -> str:
    """A scalar as a person would type it: 3.0 is "3" and True is "true"."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    return str(value)


def listing(values: Iterable[object], most: int = 8) -> str:
    """Values joined for a sentence, cut short after `most`."""
    every = list(values)
    rest = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(shorten(as_text(value)) for value in every[:most]) + rest


def figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"


def percent(share: float) -> str:
    """With a decimal only where a whole percent would hide most of it."""
    is_near_an_end = 0 < share < 0.1 or 0.99 < share < 1
    return f"{share:.1%}" if is_near_an_end else f"{share:.0%}"
