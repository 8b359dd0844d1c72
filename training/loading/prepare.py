"""Encodes a table, or one partition of it, as a `Dataset`. Every job that needs one calls this."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from lifebelt.model.kinds.feature import Spelling
from lifebelt.model.presets import encoder_for
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.parsing import blanked
from lifebelt.tables.records import RefusedRows, TableEncoder, WarningCounts
from lifebelt.tables.table import Table
from lifebelt.training.columns.column import TrainingColumn
from lifebelt.training.dataset import Dataset
from lifebelt.training.loading.labelled import labels_for
from lifebelt.training.loading.per_row import read_groups, read_weights


@dataclass(frozen=True)
class Roles:
    """The columns that say something about a row, and are not its features."""

    target: str | None = None  # without one, every label is NaN
    weight: str | None = None
    group: str | None = None


@dataclass(frozen=True)
class Whole:
    """The totals of a table that is spread over a cluster's workers."""

    rows: int
    positives: int
    data_sha256: str


@dataclass(frozen=True)
class Encoded:
    """A table's rows, with what the reports need to know about how they were read."""

    data: Dataset
    unfilled: Floats  # the matrix, with NaN where a missing value was filled in
    warnings: WarningCounts = field(default_factory=Counter)
    dialect: Dialect = field(default_factory=Dialect)
    descriptions: Mapping[str, str] = field(default_factory=dict)  # by column: its kind, in words
    served: Floats | None = None  # the matrix as the saved model would encode it, if that differs
    whole: Whole | None = None  # set if `data` is only a sample of the rows that are fitted
    record_times: Floats | None = None  # if the schema has a time, from which ages are counted

    def as_served(self) -> Dataset:
        return self.data if self.served is None else replace(self.data, matrix=self.served)


def prepare(
    table: Table, schema: Schema, roles: Roles, dialect: Dialect, reporter: Reporter
) -> Encoded:
    """Leaves out the rows with no label, no weight or no feature. A bad cell raises."""
    table = blanked(table, schema.missing)
    labels, rows = np.full(len(table), np.nan), np.arange(len(table))
    if roles.target is not None:
        labels = labels_for(table, roles.target, schema)
        rows = np.flatnonzero(~np.isnan(labels))
    if not len(rows):
        raise RefusedRows(f"{table.name}: no row has a label.")
    counted = table.take(rows) if len(rows) < len(table) else table

    def column(name: str) -> TrainingColumn:
        return TrainingColumn(counted, counted.find_column(name), labels[rows], reporter)

    fields = encoder_for(schema)
    encoder = TableEncoder(fields, dialect, reporter)
    more_numbers = {} if roles.weight is None else {table.find_column(roles.weight): Spelling()}
    encoder.look_at(counted, more_numbers)
    encoder.dialect.check_mark(counted, reporter)
    weights = None
    try:
        if roles.weight is not None:
            weights = read_weights(column(roles.weight), encoder.dialect)
            if not weights.any():
                raise RefusedRows(f"{table.name}: every weight in {excerpt(roles.weight)} is 0.")
            counted, rows = counted.where(weights > 0), rows[weights > 0]
            weights = weights[weights > 0]
        batch = encoder.encode(counted)
        blank_rows = encoder.check(counted, batch)
    except RefusedRows as refused:
        raise RefusedRows(str(refused), rows[refused.rows].tolist()) from None
    if len(blank_rows) == len(rows):
        raise RefusedRows(f"{table.name}: no row with a label holds a feature.")

    data = Dataset(
        schema,
        batch.matrix,
        labels[rows],
        rows,
        groups=None if roles.group is None else read_groups(column(roles.group)),
        weights=weights,
        amounts=batch.sent[schema.cost.amount.name] if schema.cost else None,
    )
    unfilled = fields.unfilled(batch)
    times = None
    if time := schema.time:
        times = np.nan_to_num(batch.sent[time.name], nan=time.field().read(time.fill))
        times = np.delete(times, blank_rows)
    if blank_rows:
        reporter.warn(f"Left out {len(blank_rows):,} rows that hold no feature.")
        kept = np.delete(np.arange(len(data)), blank_rows)
        data = data.take(kept)
        unfilled = data.matrix if unfilled is batch.matrix else unfilled[kept]
    return Encoded(data, unfilled, encoder.warnings, encoder.dialect, record_times=times)
