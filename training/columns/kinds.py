"""Judges what each column of a user's table is, from all its rows."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lifebelt.model.records.columns import Factored
from lifebelt.model.records.fields import TRUTH, category_key
from lifebelt.model.records.numbers import COMMA, POINT, is_missing, read_number
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Feature, Floats
from lifebelt.model.wording import as_text, excerpt, listing
from lifebelt.tables.cells import Cell, Cells, filled_counts
from lifebelt.tables.table import Table
from lifebelt.training.columns import identifiers
from lifebelt.training.columns.categories import find_categories

MOST_ONE_HOT = 8  # more categories than this get LightGBM's categorical splits

_NEARLY_ALL = 0.9  # of a column's rows
_SHORT_LIST = 20  # distinct values; so few may be categories, whatever they look like
_LONGEST_SCALE = 12  # distinct numbers in a scale such as 0, 1, 2, 3+
_FEWEST_MEANT_ROWS = 3  # a word in fewer rows than this is a slip
_LEAST_SCALE_SHARE = 0.01  # and in a scale, so is one in a smaller share of them
_MOST_SLIPS = 3  # distinct words that may all be slips, however many rows they fill

_LETTER_CODE = re.compile(r"[^\W\d]+-?\d[\w.]*")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}|(19|20)\d\d[-/](0\d|1[012])"
    rf"|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH}[- ](\d\d?,? )?\d{{4}}"
    r"|\d\d?:\d\d(:\d\d)?)([ T,].*)?",
    re.IGNORECASE,
)
_WITH_UNIT = re.compile(r"-?[^\w\s]\s?-?\d[\d.,]*|-?\d[\d.,]*(\s?[^\w\s]|\s[^\W\d]+)")


@dataclass(frozen=True)
class Verdict:
    """A column is a feature, or is left out for the reason in `description`."""

    description: str
    feature: Feature | None = None


def judge(table: Table, name: str, labels: Floats, reporter: Reporter) -> Verdict:
    cells: Cells = table.columns[name]
    is_coded = identifiers.has_padded_codes(cells)
    bare = None if is_coded else cells.bare_numbers(POINT)
    if bare is not None:
        return _numeric(name, bare)

    column = cells.factored()
    counts = filled_counts(column)
    present = {cell: count for cell, count in counts.items() if not is_missing(cell)}
    if _is_boolean(counts):
        return Verdict("boolean", Feature(name=name, type="boolean", categories=(False, True)))
    if present and _share(_DATE, present) >= _NEARLY_ALL:
        return Verdict("left out: dates or times")
    if not is_coded:
        numbers = {cell: _number(cell) for cell in present}
        words = {cell: present[cell] for cell, number in numbers.items() if number is None}
        if not words:
            by_place = np.array([numbers.get(cell) for cell in column.distinct], np.float64)
            return _numeric(name, by_place[column.places])
        _check_words_among_numbers(table, name, present, words, reporter)
    return _textual(name, column, labels, reporter)


def _check_words_among_numbers(
    table: Table,
    name: str,
    present: Mapping[Cell, int],
    words: Mapping[Cell, int],
    reporter: Reporter,
) -> None:
    """Stops at a stray word. Warns when a column of mostly numbers is to be read as text."""
    rows = sum(present.values())
    numeric_rows = rows - sum(words.values())
    figures = len(present) - len(words)  # distinct numbers
    if numeric_rows <= rows / 2 and figures <= max(_SHORT_LIST, 2 * len(words)):
        return

    # A scale (0, 1, 2, 3+) or a set of codes (401, V57) has words too common to be slips.
    rarest = min(words.values())
    if figures <= _LONGEST_SCALE:
        are_meant = rarest >= max(_FEWEST_MEANT_ROWS, _LEAST_SCALE_SHARE * rows)
    else:
        are_meant = rarest >= _FEWEST_MEANT_ROWS and _share(_LETTER_CODE, words) == 1
    if not are_meant and (numeric_rows >= _NEARLY_ALL * rows or len(words) <= _MOST_SLIPS):
        word = next(iter(words))
        message = (
            f"{excerpt(word)} is no number, though {numeric_rows:,} of the column's {rows:,} "
            "values are. Correct it, blank it if it is missing, or leave the column out with "
            f"{reporter.option('drop')}. If they are all codes, put a letter before each"
        )
        raise table.error(table.columns[name].factored().first_row(word), name, message)
    reporter.warn(
        f"The column {excerpt(name)} is read as text, because beside its numbers it holds "
        f"{listing(words, 3)}."
    )


def _is_boolean(counts: Counter[Cell]) -> bool:
    if len(counts) > _SHORT_LIST:
        return False
    if all(is_missing(cell) or _number(cell) is not None for cell in counts):
        return False
    # Beside yes and no, "None" is more likely a third answer than a gap.
    keys = {category_key(cell) for cell in counts}
    return {TRUTH.get(key) for key in keys if key == "none" or not is_missing(key)} == {True, False}


def _number(cell: Cell) -> float | None:
    """With either decimal mark, since the table's own is settled later."""
    if not isinstance(cell, str):
        return None if isinstance(cell, bool) else cell
    number = read_number(cell, POINT)
    return read_number(cell, COMMA) if number is None else number


def _share(pattern: re.Pattern[str], counts: Mapping[Cell, int]) -> float:
    matching = (count for cell, count in counts.items() if pattern.fullmatch(as_text(cell).strip()))
    return sum(matching) / sum(counts.values())


def _numeric(name: str, numbers: Floats) -> Verdict:
    present = numbers[~np.isnan(numbers)]
    if not len(present):
        return Verdict("left out: empty")
    if len(present) == len(numbers) and present.min() == present.max():
        return Verdict("left out: constant")
    if np.isfinite(present).all() and (present == np.floor(present)).all():
        distinct = np.unique(present)
        if _are_compact_dates(distinct):
            return Verdict("left out: dates or times")
        if reason := identifiers.kind_of_integers(name, distinct, len(numbers)):
            return Verdict(f"left out: {reason}")
    return Verdict("number", Feature(name=name, type="number"))


def _are_compact_dates(integers: Floats) -> bool:
    """Whether all are written like 20240131."""
    years, months, days = integers // 10_000, integers // 100 % 100, integers % 100
    fits = (years >= 1900) & (years < 2100) & (months >= 1) & (months <= 12) & (days <= 31)
    return bool(fits.all())


def _textual(name: str, column: Factored, labels: Floats, reporter: Reporter) -> Verdict:
    counts = filled_counts(column)
    if len(counts) > _SHORT_LIST and _share(_WITH_UNIT, counts) >= _NEARLY_ALL:
        example = excerpt(counts.most_common(1)[0][0])
        return Verdict(f"left out: numbers with a unit, such as {example}; remove the unit")
    if reason := identifiers.kind_of_text(counts):
        return Verdict(f"left out: {reason}")
    categories = find_categories(name, column, labels, reporter)
    if len(categories) == 1 and counts.total() == len(column):
        return Verdict("left out: constant")
    few = len(categories) <= MOST_ONE_HOT
    feature = Feature(
        name=name, type="category", categories=categories, encoding="one_hot" if few else "native"
    )
    how = "one-hot" if few else "categorical splits"
    return Verdict(f"category ({len(categories):,} values, {how})", feature)
