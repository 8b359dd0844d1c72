"""The limits on a file's shape. Each is far above what real tables have."""

from collections.abc import Iterator

LONGEST_LINE = 2**24  # characters; the same for a cell, and for a record of JSON
MOST_COLUMNS = 20_000
DEEPEST = 100  # levels of JSON

TOO_LONG = f"is longer than {LONGEST_LINE:,} characters; check that the file is a table"
TOO_WIDE = f"has more than {MOST_COLUMNS:,} columns; keep only those that the model needs"
TOO_DEEP = f"is nested more than {DEEPEST} levels deep; give each record plain values"


def take_lines(lines: Iterator[str], count: int) -> list[str]:
    """The next `count` lines. Stops early once they total over LONGEST_LINE characters."""
    taken: list[str] = []
    room = LONGEST_LINE
    if count > 0:
        for line in lines:
            taken.append(line)
            room -= len(line)
            if room < 0 or len(taken) == count:
                break
    return taken
