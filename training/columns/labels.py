"""The target column: its two outcomes, and which is the positive one."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from lifebelt.model.errors import LifebeltError, OptionError
from lifebelt.model.outcomes import outcome_values, with_types
from lifebelt.model.records.columns import Factored
from lifebelt.model.records.fields import TRUTH, category_key
from lifebelt.model.records.missing import is_missing
from lifebelt.model.records.names import squash
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.model.wording import as_text, excerpt, listing
from lifebelt.tables.cells import Cell, Cells, filled_counts, is_blank
from lifebelt.tables.table import Table

_NEGATIONS = ("not", "non", "no", "didnot")
CONVENTIONS: Mapping[str, bool] = {
    **TRUTH,
    **dict.fromkeys(("+1", "positive", "pos"), True),
    **dict.fromkeys(("-1", "negative", "neg"), False),
    **dict.fromkeys(("sí", "sì", "si", "ja", "oui", "sim", "tak", "да", "是", "はい"), True),
    **dict.fromkeys(("nein", "nee", "nej", "nei", "non", "não", "nao", "nie"), False),
    **dict.fromkeys(("нет", "否", "不", "不是", "いいえ"), False),
}
NEGATIVE_MARKS = ("none", "-")  # they mean missing, but may be a real outcome, as beside "Fraud"


def choose_outcomes(
    table: Table, target: str, positive: str | None, reporter: Reporter, is_inherited: bool = False
) -> tuple[str, str]:
    """The positive outcome and the negative one. `positive` may be an earlier model's."""
    column = table.columns[target].factored()
    counts, cells = _count_outcomes(column)
    names = {key: _spelling(cells[key], key) for key, _ in counts.most_common()}
    if len(names) < 2:
        found = f"only the value {excerpt(*names.values())}" if names else "no values"
        raise LifebeltError(
            f"{table.name}: the target {excerpt(target)} has {found}. "
            "Training needs rows of both outcomes."
        )
    if len(names) > 2:
        found = listing(f"{names[key]} ({count:,})" for key, count in counts.most_common())
        third = cells[list(names)[2]]
        message = (
            f"{excerpt(third)} is a third outcome, but a target has exactly two. "
            f"Its {len(names):,} values, with their rows: {found}"
        )
        raise table.error(column.first_row(third), target, message)

    if positive is not None and is_inherited:
        chosen, reason = category_key(positive), "as in the earlier model"
        if chosen not in names:
            raise LifebeltError(
                f"The earlier model predicts {excerpt(positive)}, but {excerpt(target)} holds "
                f"{listing(names.values())}. Name one with {reporter.option('positive')}."
            )
    elif positive is not None:
        chosen, reason = category_key(positive), f"as {reporter.option('positive')} says"
        if chosen not in names:
            raise LifebeltError(
                f"{reporter.option('positive', positive)} is not a value of {excerpt(target)}, "
                f"which holds {listing(names.values())}."
            )
    elif {CONVENTIONS.get(key) for key in names} == {True, False}:
        chosen, reason = next(key for key in names if CONVENTIONS[key]), "by convention"
    elif affirmed := _affirmed(names):
        chosen, reason = affirmed, "since the other is its negation"
    else:
        chosen, reason = min(names, key=lambda key: (counts[key], key)), "as the rarer"
    reporter.note(f"The positive outcome is {excerpt(names[chosen])}, {reason}.")
    [other] = names.keys() - {chosen}
    return names[chosen], names[other]


def with_favourable(schema: Schema, wanted: str | None) -> Schema:
    """Marks the outcome that `wanted` names as the one that is good for the person."""
    if wanted is None:
        return schema
    outcomes = schema.negative, schema.positive
    for spellings in (outcomes, outcome_values(schema)):
        for outcome, spelling in zip(outcomes, spellings, strict=True):
            if category_key(wanted) == category_key(spelling):
                return schema.model_copy(update={"favourable": outcome})
    # As when an earlier model's table had 1 and 0, and this one has yes and no.
    if len(alike := [each for each in outcomes if are_synonyms(wanted, each)]) == 1:
        return schema.model_copy(update={"favourable": alike[0]})
    rule = f"must be one of the outcomes, {' or '.join(map(excerpt, outcomes))}"
    raise OptionError("favourable", f"{rule}; got {excerpt(wanted)}")


def are_synonyms(one: Cell, other: Cell) -> bool:
    """As 1, true and yes are."""
    side = CONVENTIONS.get(category_key(one))
    return side is not None and side == CONVENTIONS.get(category_key(other))


def in_earlier_words(table: Table, target: str, outcomes: Sequence[str]) -> Table:
    """Writes True as 1, say, if an earlier model did, since its callers expect that answer."""
    column, keys = table.columns[target].factored(), set(map(category_key, outcomes))
    words = with_types(outcomes) if table.origin.is_typed else outcomes
    synonyms = {
        place: word
        for place, cell in enumerate(column.distinct)
        for word in words
        if not is_blank(cell) and category_key(cell) not in keys and are_synonyms(cell, word)
    }
    if not synonyms:
        return table
    cells = Cells.of_values([synonyms.get(at, cell) for at, cell in enumerate(column.distinct)])
    columns = {**table.columns, target: cells.take(column.places.astype(np.intp))}
    return replace(table, columns=columns)


def _count_outcomes(column: Factored) -> tuple[Counter[str], dict[str, Cell]]:
    """By each outcome's key: its rows, and its most common spelling."""
    counts: Counter[str] = Counter()
    cells: dict[str, Cell] = {}
    for cell, count in filled_counts(column).most_common():
        key = category_key(cell)
        cells.setdefault(key, cell)
        counts[key] += count
    # A mark of a missing value means "no label" only if two other outcomes remain.
    for key in sorted(filter(is_missing, counts), key=lambda key: key in NEGATIVE_MARKS):
        if len(counts) > 2:
            del counts[key]
    return counts, cells


def _affirmed(outcomes: Collection[str]) -> str | None:
    """Of "churned" and "not churned", the first."""
    for outcome, other in permutations(outcomes):
        if squash(other) in [prefix + squash(outcome) for prefix in _NEGATIONS]:
            return outcome
    return None


def _spelling(cell: Cell, key: str) -> str:
    return key if key.lstrip("+-").isdigit() else as_text(cell).strip()


def read_labels(
    table: Table, target: str, positives: Sequence[str], negatives: Sequence[str]
) -> Floats:
    """1 or 0 for each row, and NaN where it has no label."""
    known = {category_key(name): 1.0 for name in positives}
    known |= {category_key(name): 0.0 for name in negatives}
    sides = {CONVENTIONS[key]: label for key, label in known.items() if key in CONVENTIONS}
    if len(sides) == 2:  # a model of 1 and 0 understands yes and no
        known = {word: sides[side] for word, side in CONVENTIONS.items()} | known
    column = table.columns[target].factored()
    labels = []
    for cell in column.distinct:
        label = None if is_blank(cell) else known.get(category_key(cell))
        if label is None and not is_missing(cell):
            rule = f"must be {excerpt(positives[0])} or {excerpt(negatives[0])}"
            raise table.error(column.first_row(cell), target, f"{rule}; got {excerpt(cell)}")
        labels.append(label)
    return np.array(labels, np.float64).take(column.places)
