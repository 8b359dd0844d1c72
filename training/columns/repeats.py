"""Finds rows that are not independent, which would flatter a plain cross-validation."""

import re
from collections.abc import Collection

import numpy as np

from lifebelt.model.reporter import Reporter
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt
from lifebelt.tables.table import Table
from lifebelt.training.columns.identifiers import is_named_like_an_id
from lifebelt.training.dataset import Dataset, row_hashes

_ENTITY_NAME = re.compile(
    r"(customer|client|user|patient|person|subject|member|account|borrower|household|firm)",
    re.IGNORECASE,
)
_FEWEST_ENTITIES = 30
# Ordinary columns, such as a loan's term, often have a few dozen values. So with fewer than this
# many, only a name such as `customer` or `store_id` marks an entity.
_MANY_VALUES = 100
_SURE_NAME = re.compile(
    rf"(?i:^{_ENTITY_NAME.pattern}([ _]?(no|nr|num|number))?$|(^|[\W_])(id|uuid|key)$)|[a-z]I[Dd]$"
)
_LEAST_REPEATED = 0.1  # the share of rows that are not their entity's first
# A column whose name does not mark it as an entity must have few rows for each value, and some
# other features must stay the same within those rows.
_MOST_ROWS_EACH, _FEWEST_FIXED_FEATURES = 30, 2
_FIXED, _MOST_EQUAL_BY_CHANCE = 0.99, 0.9  # shares of rows that equal another
_ROWS_COMPARED, _MOST_SUSPECTS = 2000, 50

_WIDE = 8  # features; on fewer, equal rows occur by chance
_MANY_DUPLICATES = 0.1  # of the rows, beyond those expected by chance


def warn_of_repeats(
    table: Table, data: Dataset, skipped: Collection[str], reporter: Reporter
) -> None:
    if entity := _repeated_entity(table, data, skipped):
        name, count = entity
        reporter.warn(
            f"The column {excerpt(name)} looks like a repeated entity: {count:,} of them share "
            f"{len(data):,} rows. The model may learn who is who, and do worse on new ones than "
            f"its metrics say. To measure on new ones, give {reporter.option('group', name)}."
        )
    elif duplicates := _excess_duplicates(data):
        reporter.warn(
            f"{duplicates:,} of the {len(data):,} rows are exact copies of another, which flatters "
            f"the metrics. Remove them, or name what they share with {reporter.option('group')}."
        )


def _repeated_entity(
    table: Table, data: Dataset, skipped: Collection[str]
) -> tuple[str, int] | None:
    codes = data.schema.codes(data.matrix)
    measures = {f.name for f in data.schema.features if f.is_measurement()}
    measures |= {name for name, column in codes.items() if (column[:_ROWS_COMPARED] % 1 > 0).any()}
    suspects = [name for name in table.columns if name not in {*skipped, *measures}]
    suspects.sort(key=lambda name: not _has_an_entitys_name(name))
    for name in suspects[:_MOST_SUSPECTS]:
        places = table.columns[name].factored().places[data.rows]
        _, firsts, entity_of_row = np.unique(places, return_index=True, return_inverse=True)
        if not _FEWEST_ENTITIES <= len(firsts) <= (1 - _LEAST_REPEATED) * len(data):
            continue
        if len(firsts) < _MANY_VALUES and not _SURE_NAME.search(name):
            continue
        has_few_rows_each = len(data) <= _MOST_ROWS_EACH * len(firsts)
        others = [column for other, column in codes.items() if other != name]
        if _has_an_entitys_name(name) or (
            has_few_rows_each
            and _fixed_features(others, firsts[entity_of_row]) >= _FEWEST_FIXED_FEATURES
        ):
            return name, len(firsts)
    return None


def _has_an_entitys_name(name: str) -> bool:
    return is_named_like_an_id(name) or bool(_ENTITY_NAME.fullmatch(name))


def _fixed_features(columns: list[Floats], first_row: np.ndarray) -> int:
    """How many features vary in the table, yet stay as they were in each entity's first row."""
    later = np.flatnonzero(first_row != np.arange(len(first_row)))
    later = np.random.default_rng(0).permutation(later)[:_ROWS_COMPARED]
    fixed = 0
    for codes in columns:
        values = np.nan_to_num(codes[later], nan=np.inf)
        as_first = np.mean(values == np.nan_to_num(codes[first_row[later]], nan=np.inf))
        as_random_row = np.mean(values == np.roll(values, 1))
        fixed += bool(as_first >= _FIXED and as_random_row <= _MOST_EQUAL_BY_CHANCE)
    return fixed


def _excess_duplicates(data: Dataset) -> int:
    if len(data.schema.features) < _WIDE:
        return 0
    random = np.random.default_rng(0)
    found = len(data) - len(np.unique(row_hashes(data.matrix.T)))
    if found <= _MANY_DUPLICATES * len(data):
        return 0
    by_chance = len(data) - len(np.unique(row_hashes(map(random.permutation, data.matrix.T))))
    is_excess = found - by_chance > _MANY_DUPLICATES * len(data) and by_chance < found / 10
    return found if is_excess else 0
