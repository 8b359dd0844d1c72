"""Columns of categories. Spellings that differ only in case or spacing are merged."""

import math
from collections import Counter, defaultdict

import numpy as np

from lifebelt.model.kinds.category import CategoryFeature
from lifebelt.model.kinds.feature import Spelling
from lifebelt.model.records.columns import Factored
from lifebelt.model.records.fields import category_key
from lifebelt.model.records.numbers import is_bare_number
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import Floats
from lifebelt.model.wording import as_text, excerpt
from lifebelt.tables.cells import is_blank
from lifebelt.training.columns import identifiers
from lifebelt.training.columns.column import Kind, TrainingColumn, Verdict

MOST_ONE_HOT = 8  # more categories than this get LightGBM's categorical splits

_KEPT_BY_PANDAS = ("?", "none", "\\N")
# Two spellings stay apart when each has this many rows, and their rates are this far apart.
_FEWEST_ROWS, _STANDARD_ERRORS = 10, 4


def recognise(column: TrainingColumn) -> Verdict:
    if not column.counts:
        return column.leave_out("empty")
    if not column.cells.is_declared_category and (
        reason := identifiers.kind_of_text(column.counts)
    ):
        is_sure = identifiers.is_named_like_an_id(column.name)
        return column.leave_out(reason, if_wrong=None if is_sure else "category")
    feature = _feature(column)
    if len(feature.categories) == 1 and not column.has_blanks:
        return column.leave_out("constant")
    return _verdict(feature)


def build(column: TrainingColumn) -> Verdict:
    return _verdict(_feature(column))


def _verdict(feature: CategoryFeature) -> Verdict:
    count = len(feature.categories)
    how = "one-hot" if feature.encoding == "one_hot" else "categorical splits"
    return Verdict(f"category ({count:,} {'value' if count == 1 else 'values'}, {how})", feature)


def _feature(column: TrainingColumn) -> CategoryFeature:
    categories = _find_categories(column.name, column.factored, column.labels, column.reporter)
    # pandas turns the category "NA" into null. If training had no blanks, null must mean that word.
    words = () if column.has_blanks else tuple(w for w in column.missing_words if w in categories)
    nulled_by_pandas = sorted(words, key=lambda word: word in _KEPT_BY_PANDAS)
    return CategoryFeature(
        name=column.name,
        categories=categories,
        encoding="one_hot" if len(categories) <= MOST_ONE_HOT else "native",
        fill=next(iter(nulled_by_pandas), None),
        spelling=Spelling(missing=words, numeric_codes=any(map(is_bare_number, categories))),
    )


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


KIND = Kind(recognise, build, keeps_missing_words=True)
