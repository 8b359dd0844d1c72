"""Finds the header among the first rows of a sheet or text file, and lines rows up under it."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, zip_longest
from typing import NamedTuple

from lifebelt.model.errors import LifebeltError
from lifebelt.model.records.missing import is_missing
from lifebelt.model.records.names import squash
from lifebelt.model.records.numbers import read_number
from lifebelt.model.records.units import split_unit
from lifebelt.model.wording import as_text, excerpt
from lifebelt.tables.cells import Cell, is_blank
from lifebelt.tables.table import MOST_COLUMNS, TOO_WIDE, Origin

SAMPLE_ROWS = 50  # the header is looked for in this many
OPEN_QUOTE = 'opens a quote (") that does not close'
SHORT = "leaves off its last cells"  # a fault only until the row proves to be a record


class Header(NamedTuple):
    row: int
    cells: Sequence[Cell]
    likeness: tuple[int, int]  # (expected names, filled cells); the greatest is the header


@dataclass(frozen=True)
class Layout:
    """What the header of a sheet or text file says about the rows below it."""

    origin: Origin
    line: int  # of the row that `find_header` picked
    height: int  # the header's rows, from that one on
    names: list[str]
    copies: dict[str, str]  # by a stand-in in `names`: the name that its column repeats
    header_rows: list[list[str]]  # as they would look if repeated
    units_line: int | None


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


def read_layout(
    rows: Sequence[Sequence[Cell]], row: int, expected: Collection[str], origin: Origin, line: int
) -> Layout:
    """Joins `rows[row]`, which is in `line`, with any other row of the same header."""
    keys = set(map(squash, expected))
    own = texts_of(without_trailing_blanks(rows[row])) if rows else []
    above = texts_of(without_trailing_blanks(rows[row - 1])) if row else []
    names, parts, height, units_line = own, [own], 1, None
    if len(own) <= MOST_COLUMNS and _has_second_row(own, rows[row + 1 :]):
        below = texts_of(without_trailing_blanks(rows[row + 1]))
        parts, height = [own, below], 2
        pairs = list(zip_longest(own, below, fillvalue=""))
        gain = len(keys & set(map(squash, below))) - len(keys & set(map(squash, own)))
        if gain > 0 or any(lower and not upper for upper, lower in pairs[1:]):
            names = _joined(own, below)
        elif below != own:
            units_line = line + 1
    elif above and _is_upper_row(above, own, keys):
        names, parts = _joined(above, own), [above, own]
    names = _named(names, f"{origin.name}, {origin.place(line)}")
    seen, copies = set(), {}
    for index, name in enumerate(names):
        if name in seen:
            names[index] = f"{name}\n{index}\n"
            copies[names[index]] = name
        seen.add(name)
    header_rows = [(part + [""] * len(names))[: len(names)] for part in parts]
    return Layout(origin, line, height, names, copies, header_rows, units_line)


def _has_second_row(header: list[str], rows: Sequence[Sequence[Cell]]) -> bool:
    """Whether the first of `rows` holds names or units: words, unlike any record's cells."""
    if len(rows) < 3 or len(header) < 2:
        return False
    if not any(map(is_word, rows[0])):
        return set(texts_of(rows[0])) == {"", "-"}  # a dash for each number that has no unit
    if not all(math.isnan(number_in(cell)) for cell in rows[0]):
        return False
    columns = zip_longest(header, *map(texts_of, filter(any, rows)), fillvalue="")
    over_numbers, over_words, fills_a_gap, has_a_gap = set(), False, False, False
    for index, (name, text, *cells) in enumerate(columns):
        filled = [cell for cell in cells if not is_missing(cell)]
        if not is_word(text):
            has_a_gap |= bool(name) and all(cells)
            continue
        if text in cells and text != name:
            return False
        if filled and not any(map(is_word, filled)):
            over_numbers.add(text)
        else:
            over_words |= text != name and text[0] not in "(["
        fills_a_gap |= bool(index and filled and not name)
    # One word above numbers, beside other words, is more likely a stray value in a record.
    return len(over_numbers) > over_words or (fills_a_gap and has_a_gap)


def _is_upper_row(above: list[str], names: list[str], keys: set[str]) -> bool:
    """Whether `above` has names that `names` lacks, and is not just a title."""
    supplied = [upper for upper, lower in zip_longest(above, names) if upper and not lower]
    if keys.intersection(map(squash, supplied)):
        return True
    spans_the_table = sum(map(bool, above)) > 1 and len(names) / 2 < len(above) <= len(names) + 1
    return spans_the_table and (bool(supplied) or len(set(names)) < len(names))


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """The lower names. One that is blank or repeats takes the name that spans it."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    groups: Iterator[str] = accumulate((top for top, _ in pairs), lambda left, top: top or left)
    counts = Counter(lower)
    return [
        f"{group} {name}".strip() if name and counts[name] > 1 else name or top
        for group, (top, name) in zip(groups, pairs, strict=True)
    ]


def texts_of(row: Sequence[Cell]) -> list[str]:
    # Files that were joined end to end each bring a byte-order mark.
    texts = ("" if cell is None else as_text(cell).strip() for cell in row)
    return [text[1:].strip('"') if text.startswith("\N{BOM}") else text for text in texts]


def number_in(cell: Cell) -> float:
    """The cell's number or amount, with whichever decimal mark fits, or else NaN."""
    if not isinstance(cell, str):
        return math.nan if cell is None else float(cell)
    amount = split_unit(cell)
    numbers = (read_number(amount.digits, mark) for mark in amount.marks_that_fit())
    return next((number for number in numbers if number is not None), math.nan)


def is_word(cell: Cell) -> bool:
    """Whether it is text, other than a number or a mark for "no value"."""
    if not isinstance(cell, str) or is_missing(cell) or not cell.strip(" -."):
        return False
    return math.isnan(number_in(cell))


def without_trailing_blanks(cells: Sequence[Cell]) -> Sequence[Cell]:
    end = len(cells)
    while end and is_blank(cells[end - 1]):
        end -= 1
    return cells[:end]


def column_names(cells: Sequence[Cell], place: str) -> list[str]:
    """`place` says where the header is, for an error."""
    names = _named(cells, place)
    for name, count in Counter(names).items():
        if count > 1:
            raise LifebeltError(f"{place}: {doubled_name(name, count)}.")
    return names


def _named(cells: Sequence[Cell], place: str) -> list[str]:
    if len(without_trailing_blanks(cells)) > MOST_COLUMNS:
        raise LifebeltError(f"{place}: {TOO_WIDE}.")
    return [
        f"Unnamed: {index}" if is_blank(cell) else as_text(cell).strip()
        for index, cell in enumerate(without_trailing_blanks(cells))
    ]


def doubled_name(name: str, count: int, detail: str = "") -> str:
    return (
        f"the header names {count} columns {excerpt(name)}{detail}. "
        "Give each column its own name. If that row is data, add a header above it"
    )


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
