"""Finds rows that are not independent, which would flatter a plain cross-validation."""

import re
from collections.abc import Collection, Mapping

import numpy as np
from scipy.special import pdtr as poisson_cdf

from lifebelt.model.records.missing import is_missing
from lifebelt.model.records.numbers import POINT
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt
from lifebelt.tables.cells import Cells
from lifebelt.tables.table import Table
from lifebelt.training.columns.column import NEARLY_ALL, Judgement
from lifebelt.training.columns.identifiers import is_named_like_a_key, is_named_like_a_person
from lifebelt.training.dataset import Dataset, Rows, row_hashes

_SHOP_NAME = re.compile("shop|store|branch|merchant|seller", re.IGNORECASE)
# The fewest values of an entity's column, by its name. Ordinary columns often have a few dozen.
_FEWEST_PEOPLE, _FEWEST_KEYS, _FEWEST_UNNAMED = 10, 30, 100
_FEW_ROWS, _VERY_FEW_ROWS = 30, 10  # for each value
# Cohen's kappa between two rows of one value. A value with many rows must be nearly pure, or else
# it is a category worth learning.
_OFTEN_AGREE, _NEARLY_ALWAYS_AGREE = 1 / 3, 0.8
_NO_COINCIDENCE = 1e-4
_LEAST_REPEATED = 0.02  # the share of rows that repeat an earlier one
_FIXED, _MOST_EQUAL_BY_CHANCE, _FEWEST_FIXED = 0.99, 0.9, 2
_ROWS_COMPARED, _MOST_SUSPECTS = 2000, 50


def find_entity(
    table: Table,
    labels: Floats,
    judgements: Mapping[str, Judgement],
    exempt: Collection[str],
    sampled: float,
) -> str | None:
    """The column, such as a customer's id, whose rows mostly share an outcome.

    `sampled` is the share of the whole table's rows that `table` holds.
    """
    features = [name for name, judgement in judgements.items() if judgement.feature]
    suspects = [
        name
        for name, judgement in judgements.items()
        if name not in exempt and not _is_measurement(table.columns[name], judgement)
    ]
    suspects.sort(key=lambda name: (_fewest_values(name), name in features))
    for name in suspects[:_MOST_SUSPECTS]:
        others = [table.columns[each] for each in features if each != name]
        if _is_entity(name, table.columns[name], labels, others, sampled):
            return name
    return None


def note_known_shops(data: Dataset, reporter: Reporter) -> None:
    for name, each in data.schema.own_inputs().items():
        is_named_so = _fewest_values(name) < _FEWEST_UNNAMED or _SHOP_NAME.search(name)
        if is_named_so and len(each.categories) >= _FEWEST_PEOPLE:
            reporter.note(
                f"The metrics hold for the values of {excerpt(name)} that training has seen. "
                f"To measure on new ones, give {reporter.option('group', name)}."
            )


def group_copies(table: Table, data: Dataset, sampled: float) -> Rows | None:
    """A group for each distinct row, if many rows are copies, and not merely equal by chance."""
    texts = [table.columns[each.name] for each in data.schema.features if each.kind == "text"]
    columns = [*data.matrix.T, *(each.factored().places[data.rows] * 1.0 for each in texts)]
    groups = np.unique(row_hashes(columns), return_inverse=True)[1]
    distinct = groups.max() + 1
    copies = len(data) - distinct
    if copies < _LEAST_REPEATED * sampled * len(data) or len(data) > _VERY_FEW_ROWS * distinct:
        return None
    if not _share_outcomes(groups, data.labels, data.labels.mean(), _NEARLY_ALWAYS_AGREE):
        return None
    # Continuous values are not equal by chance.
    if any(len(np.unique(each[each % 1 > 0])) > NEARLY_ALL * distinct for each in columns):
        return groups
    shuffled = map(np.random.default_rng(0).permutation, columns)
    by_chance = len(data) - len(np.unique(row_hashes(shuffled)))
    return groups if by_chance < copies / 10 else None


def _fewest_values(name: str) -> int:
    if is_named_like_a_person(name):
        return _FEWEST_PEOPLE
    return _FEWEST_KEYS if is_named_like_a_key(name) else _FEWEST_UNNAMED


def _is_measurement(cells: Cells, judgement: Judgement) -> bool:
    if judgement.feature and judgement.feature.is_measurement():
        return True
    numbers = cells[:_ROWS_COMPARED].bare_numbers(POINT)
    return numbers is not None and bool((numbers[np.isfinite(numbers)] % 1).any())


def _is_entity(
    name: str, cells: Cells, labels: Floats, others: list[Cells], sampled: float
) -> bool:
    column = cells.factored()
    sizes = np.bincount(column.places)
    if len(sizes) < _fewest_values(name):
        return False
    repeated = np.flatnonzero(sizes > 1).tolist()
    blanks = [place for place in repeated if is_missing(column.distinct[place])]
    rows = np.flatnonzero(~np.isin(column.places, blanks))
    if len(rows) - (len(sizes) - len(blanks)) <= _LEAST_REPEATED * sampled * len(labels):
        return False
    groups, labels = column.places[rows].astype(np.intp), labels[rows]
    rows_each = 1 + (sizes[groups].mean() - 1) / sampled
    least_kappa = _OFTEN_AGREE if rows_each <= _FEW_ROWS else _NEARLY_ALWAYS_AGREE
    if not _share_outcomes(groups, labels, labels.mean(), least_kappa):
        return False
    if _fewest_values(name) < _FEWEST_UNNAMED:
        return True

    # With no telling name, it must also be unlike a strong predictor.
    numbers = cells.bare_numbers(POINT)
    if numbers is None and rows_each <= _VERY_FEW_ROWS:
        return True
    if numbers is not None and not _share_outcomes(
        groups, labels, _rate_of_next_value(numbers[rows], labels), least_kappa
    ):
        return False
    return _fixed_columns(others, rows, groups) >= _FEWEST_FIXED


def _share_outcomes(groups: Rows, labels: Floats, rate: Floats | float, least_kappa: float) -> bool:
    """Whether a group's rows agree well beyond chance, by which a row is positive at `rate`."""
    sizes, positives = np.bincount(groups)[groups], np.bincount(groups, labels)[groups]
    has_others = sizes > 1
    rate_of_others = (positives - labels) / np.maximum(sizes - 1, 1)
    # Halved, since both rows of a pair count their disagreement.
    found = np.abs(labels - rate_of_others)[has_others].sum() / 2
    expected = np.abs(labels - rate)[has_others].sum() / 2
    is_significant = poisson_cdf(found, expected) < _NO_COINCIDENCE
    return bool(is_significant and found <= (1 - least_kappa) * expected)


def _rate_of_next_value(numbers: Floats, labels: Floats) -> Floats:
    """A quantity's neighbouring values have like outcomes, and an id's do not."""
    ranks = np.unique(numbers, return_inverse=True)[1]
    rates = np.bincount(ranks, labels) / np.bincount(ranks)
    return np.asarray(rates.take(ranks + 1, mode="wrap"), np.float64)


def _fixed_columns(columns: list[Cells], rows: Rows, groups: Rows) -> int:
    """How many columns vary in the table, yet stay as they were in each group's first row."""
    _, firsts, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    later = np.random.default_rng(0).permutation(np.delete(np.arange(len(rows)), firsts))
    later = later[:_ROWS_COMPARED]
    pairs = rows[np.concatenate([later, firsts[group_of_row[later]]])]
    fixed = 0
    for cells in columns:
        own, first = cells.take(pairs).factored().places.reshape(2, -1)
        by_chance = np.mean(own == np.roll(own, 1))
        fixed += bool(np.mean(own == first) >= _FIXED and by_chance <= _MOST_EQUAL_BY_CHANCE)
    return fixed
