"""The steps that every labelled table takes: its labels are read, and its rows encoded."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.outcomes import with_outcome_values, with_types
from lifebelt.model.presets import encoder_for, preset_for
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt
from lifebelt.tables.records import TableEncoder
from lifebelt.tables.table import Table
from lifebelt.training.columns.labels import read_labels
from lifebelt.training.dataset import Dataset

FEWEST_ROWS, FEWEST_OF_EACH = 20, 5


@dataclass(frozen=True)
class Whole:
    """A table that is spread over several processes."""

    rows: int
    positives: int
    data_sha256: str


@dataclass(frozen=True)
class Encoded:
    """A table's rows, with what the reports need to know about how they were read."""

    data: Dataset
    unfilled: Floats  # the matrix, with NaN where a missing value was filled in
    warnings: Mapping[str, int]  # by field: how many rows were filled in or unusual
    descriptions: Mapping[str, str] = field(default_factory=dict)  # by column: its kind, in words
    served: Floats | None = None  # the matrix as the saved model would encode it, if that differs
    whole: Whole | None = None  # set if `data` is only a sample of the rows that are fitted

    def as_served(self) -> Dataset:
        return self.data if self.served is None else replace(self.data, matrix=self.served)


def labels_for(table: Table, target: str, schema: Schema) -> Floats:
    """The column `target` as 1 for the schema's positive outcome, 0 for the other, or NaN."""
    preset = preset_for(schema)
    positives = [*preset.positive_labels, schema.positive]
    negatives = [*preset.negative_labels, schema.negative]
    return read_labels(table, table.find_column(target), positives, negatives)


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


def encode_rows(
    table: Table, labels: Floats, schema: Schema, decimal: str | None, reporter: Reporter
) -> Encoded:
    """Raises on the first invalid value. A row with no feature at all is left out."""
    fields = encoder_for(schema)
    encoder = TableEncoder(fields, decimal, reporter)
    batch = encoder.encode(table)
    keep = np.ones(len(labels), bool)
    for problem in batch.findings.problems():
        if problem.field is not None:
            raise table.error(problem.row, encoder.column_of(problem), problem.message)
        keep[problem.row] = False
    if not keep.any():
        raise LifebeltError(f"{table.name}: no row with a label holds a feature.")
    amounts = batch.sent[schema.cost.amount.name] if schema.cost else None
    data = Dataset(schema, batch.matrix, labels, np.arange(len(labels)), amounts=amounts)
    unfilled = fields.unfilled(batch)
    if not keep.all():
        reporter.warn(f"Left out {(~keep).sum():,} rows that hold no feature.")
        data = data.take(keep)
        unfilled = data.matrix if unfilled is batch.matrix else unfilled[keep]
    return Encoded(data, unfilled, batch.findings.warning_counts())
