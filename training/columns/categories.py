"""A text column's categories, with their stray spellings merged."""

import math
from collections import Counter, defaultdict

import numpy as np

from lifebelt.model.records.columns import Factored
from lifebelt.model.records.fields import category_key
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Floats
from lifebelt.model.wording import as_text, excerpt, listing
from lifebelt.tables.cells import is_blank

# Two spellings stay apart when each has this many rows, and their rates are this far apart.
_FEWEST_ROWS, _STANDARD_ERRORS = 10, 4


def find_categories(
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
            merged += [f"'{text}' as '{usual}'" for text in others]
    if merged:
        reporter.note(f"The column {excerpt(name)} reads {listing(merged, 3)}.")
    return tuple(categories)


def _differ(hits: int, rows: int, other_hits: int, other_rows: int) -> bool:
    """Whether two outcome rates are further apart than chance explains."""
    rate = (hits + other_hits) / (rows + other_rows)
    standard_error = math.sqrt(rate * (1 - rate) * (1 / rows + 1 / other_rows))
    gap = abs(hits / rows - other_hits / other_rows)
    return min(rows, other_rows) >= _FEWEST_ROWS and gap > _STANDARD_ERRORS * standard_error
