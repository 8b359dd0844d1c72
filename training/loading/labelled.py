"""A table's labels, and whether there are enough of them to train on."""

from collections.abc import Sequence

import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.outcomes import with_outcome_values, with_types
from lifebelt.model.presets import preset_for
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt
from lifebelt.tables.parsing import blanked
from lifebelt.tables.table import Table
from lifebelt.training.columns.column import missing_note
from lifebelt.training.columns.labels import read_labels

FEWEST_ROWS, FEWEST_OF_EACH = 20, 5


def labels_for(table: Table, target: str, schema: Schema) -> Floats:
    """The column `target` as 1 for the schema's positive outcome, 0 for the other, or NaN."""
    negative, positive = preset_for(schema).written_outcomes(schema)
    positives, negatives = [positive, schema.positive], [negative, schema.negative]
    name = table.find_column(target)
    return read_labels(blanked(table.only(name), schema.missing), name, positives, negatives)


def without_missing_words(table: Table, words: Sequence[str], reporter: Reporter) -> Table:
    """Blanks the words of `--missing`, and says how many cells held one."""
    result = blanked(table, words)
    for name, cells in table.columns.items() if words else ():
        if count := result.columns[name].nulls - cells.nulls:
            reporter.note(missing_note(name, words, count))
    return result


def keep_labelled(table: Table, schema: Schema, reporter: Reporter) -> tuple[Table, Floats]:
    target = table.find_column(schema.target)
    labels = labels_for(table, target, schema)
    labelled = ~np.isnan(labels)
    if not labelled.any():
        raise LifebeltError(f"{table.name}: no row has a label in {excerpt(target)}.")
    if not labelled.all():
        reporter.warn(f"Left out {(~labelled).sum():,} rows with no label in {excerpt(target)}.")
    return table.where(labelled), labels[labelled]


def with_typed_outcomes(schema: Schema, table: Table, labels: Floats) -> Schema:
    """Notes each outcome's most common cell. In a text file, its type is inferred."""
    column = table.columns[table.find_column(schema.target)].factored()
    sides = [column.places[labels == label] for label in (0, 1)]
    cells = [column.distinct[int(np.bincount(places).argmax())] for places in sides if len(places)]
    is_text = not table.origin.is_typed and all(isinstance(cell, str) for cell in cells)
    return with_outcome_values(schema, with_types([c.strip() for c in cells]) if is_text else cells)


def check_size(labels: Floats, name: str) -> None:
    rarer = int(min(labels.sum(), (1 - labels).sum()))
    if len(labels) < FEWEST_ROWS or rarer < FEWEST_OF_EACH:
        balance = f"{rarer} of them of the rarer outcome" if rarer else "all of one outcome"
        raise LifebeltError(
            f"{name} has too few rows: {len(labels):,} with a label, {balance}. "
            f"Training needs at least {FEWEST_ROWS}, and {FEWEST_OF_EACH} of each outcome."
        )
