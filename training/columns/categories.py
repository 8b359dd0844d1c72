"""A text column's categories, with their stray spellings merged."""

import math
from collections import Counter, defaultdict

import numpy as np

from lifebelt.model.records.columns import Factored
from lifebelt.model.records.fields import category_key
from lifebelt.model.records.numbers import is_bare_number
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Feature, Floats, Spelling
from lifebelt.model.wording import as_text, excerpt
from lifebelt.tables.cells import is_blank
from lifebelt.training.columns.column import TrainingColumn, Verdict

MOST_ONE_HOT = 8  # more categories than this get LightGBM's categorical splits

_KEPT_BY_PANDAS = ("?", "none", "\\N")
# Two spellings stay apart when each has this many rows, and their rates are this far apart.
_FEWEST_ROWS, _STANDARD_ERRORS = 10, 4


def as_category(column: TrainingColumn) -> Verdict:
    categories = _find_categories(column.name, column.factored, column.labels, column.reporter)
    # pandas reads NA as null. Where training had no blank, null can only have been that.
    has_blanks = column.counts.total() < len(column.cells)
    words = () if has_blanks else tuple(w for w in column.missing_words if w in categories)
    nulled_by_pandas = sorted(words, key=lambda word: word in _KEPT_BY_PANDAS)
    is_short = len(categories) <= MOST_ONE_HOT
    feature = Feature(
        name=column.name,
        type="category",
        categories=categories,
        encoding="one_hot" if is_short else "native",
        fill=next(iter(nulled_by_pandas), None),
        spelling=Spelling(missing=words, numeric_codes=any(map(is_bare_number, categories))),
    )
    how = "one-hot" if is_short else "categorical splits"
    values = "1 value" if len(categories) == 1 else f"{len(categories):,} values"
    return Verdict(f"category ({values}, {how})", feature)


def _find_categories(
    name: str, column: Factored, labels: Floats, reporter: Reporter
) -> tuple[str, ...]:
    """Spellings that differ in case or spacing are one category, unless their outcomes differ."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)  # by key: each one's rows
    positives: Counter[str] = Counter()
    positives_by_cell = np.bincount(column.places, labels, len(column.distinct)).tolist()
    for cell, rows, hits in zip(column.distinct, column.counts(), positives_by_cell, strict=True):
        if not is_blank(cell):
            text = as_text(cell).strip()
            spellings[category_key(cell)][text] += rows
            positives[text] += hits

    categories, merged = [], []
    for _, group in sorted(spellings.items()):
        usual, *others = sorted(group, key=lambda text: (-group[text], text))
        if any(_differ(positives[usual], group[usual], positives[t], group[t]) for t in others):
            categories += sorted(group)
        else:
            categories.append(usual)
            merged += [f"{excerpt(text)} as {excerpt(usual)}" for text in others]
    if merged:
        rest = f", and merges {len(merged) - 1:,} more in this way" if len(merged) > 1 else ""
        reporter.note(f"The column {excerpt(name)} reads {merged[0]}{rest}.")
    return tuple(categories)


def _differ(hits: int, rows: int, other_hits: int, other_rows: int) -> bool:
    """Whether two outcome rates are further apart than chance explains."""
    rate = (hits + other_hits) / (rows + other_rows)
    standard_error = math.sqrt(rate * (1 - rate) * (1 / rows + 1 / other_rows))
    gap = abs(hits / rows - other_hits / other_rows)
    return min(rows, other_rows) >= _FEWEST_ROWS and gap > _STANDARD_ERRORS * standard_error
