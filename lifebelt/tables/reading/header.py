"""Finds the header among the first rows of a sheet or text file, and lines rows up under it."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from lifebelt.model.errors import LifebeltError
from lifebelt.model.records.names import squash
from lifebelt.model.wording import as_text, excerpt
from lifebelt.tables.cells import Cell, is_blank
from lifebelt.tables.table import MOST_COLUMNS, TOO_WIDE

SAMPLE_ROWS = 50  # the header is looked for in this many


class Header(NamedTuple):
    row: int
    cells: Sequence[Cell]
    likeness: tuple[int, int]  # (expected names, filled cells); the greatest is the header


def find_header(rows: Sequence[Sequence[Cell]], expected: Collection[str]) -> Header:
    """Picks the row with the most `expected` names, and then with the most filled cells."""
    if not rows:
        return Header(0, (), (0, 0))
    keys = set(map(squash, expected))
    candidates = []
    for index, row in enumerate(rows):
        names = [squash(as_text(cell)) for cell in row[:MOST_COLUMNS] if not is_blank(cell)]
        candidates.append(Header(index, row, (len(keys.intersection(names)), len(names))))
    best = max(candidates, key=lambda header: header.likeness)
    # A header can have blank cells, as above a row index, and so lose to a fuller row below it.
    # Prefer an earlier row with as many expected names, unless it is as short as a title.
    least_reach = max(2, len(without_trailing_blanks(best.cells)) - 1)
    for header in candidates[: best.row]:
        has_the_names = header.likeness[0] == best.likeness[0] > 0
        if has_the_names and len(without_trailing_blanks(header.cells)) >= least_reach:
            return header
    return best


def without_trailing_blanks(cells: Sequence[Cell]) -> Sequence[Cell]:
    end = len(cells)
    while end and is_blank(cells[end - 1]):
        end -= 1
    return cells[:end]


def column_names(cells: Sequence[Cell], place: str) -> list[str]:
    """`place` says where the header is, for an error."""
    if len(without_trailing_blanks(cells)) > MOST_COLUMNS:
        raise LifebeltError(f"{place}: {TOO_WIDE}.")
    names = [
        f"Unnamed: {index}" if is_blank(cell) else as_text(cell).strip()
        for index, cell in enumerate(without_trailing_blanks(cells))
    ]
    for name, count in Counter(names).items():
        if count > 1:
            raise LifebeltError(
                f"{place}: the header names {count} columns {excerpt(name)}. "
                "Give each column its own name. If that row is data, add a header above it."
            )
    return names


def misfit(row: Sequence[Cell], width: int, may_end_early: bool = True) -> str | None:
    """Why a row does not line up with a header of `width` names, if it does not."""
    # Some programs omit a row's empty last cells. A single cell, though, is a note and not a row.
    is_long_enough = len(row) >= width or (may_end_early and len(row) > 1)
    if is_long_enough and all(map(is_blank, row[width:])):
        return None
    cells = "1 cell" if len(row) == 1 else f"{len(row)} cells"
    return (
        f"has {cells} where the header has {width}; look for a missing cell, "
        "a column with no name, or a separator in a value that is not quoted"
    )
