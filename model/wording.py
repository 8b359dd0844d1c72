"""How users' values are quoted back to them."""

import math
from collections.abc import Callable, Iterable

EXCERPT_LENGTH = 40
_MOST_DECIMALS = 8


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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def figure(value: float | None, more_decimals: int = 0) -> str:
    return "n/a" if value is None else f"{value:.{3 + more_decimals}f}"


def percent(share: float, more_decimals: int = 0) -> str:
    """With decimals only where a whole percent would hide most of it: 40%, 4.2%, 0.04%."""
    decimals = int(0 < share < 0.0995 or 0.9905 < share < 1)
    if 0 < share < 0.0005:
        decimals = min(_MOST_DECIMALS, -math.floor(math.log10(100 * share)))
    return f"{share:.{decimals + more_decimals}%}"


def probability_in_words(value: float) -> str:
    """To three digits, after any leading nines: a threshold of 0.9996 must not read as 1."""
    nines = int(-math.log10(1 - value)) if value < 1 else 0
    return f"{value:.{3 + nines}g}"


def told_apart(
    one: float, other: float, write: Callable[[float, int], str] = percent
) -> tuple[str, str]:
    """Two numbers that a sentence compares, with as many more decimals as show that they differ."""
    for more in range(_MOST_DECIMALS):
        texts = write(one, more), write(other, more)
        if len({float(text.replace(",", "").removesuffix("%")) for text in texts}) == 2:
            return texts
    return write(one, 0), write(other, 0)
