"""The steps that every labelled table takes: its labels are read, and its rows encoded."""

from dataclasses import replace

import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.presets import encoder_for, preset_for
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Floats, Schema
from lifebelt.model.wording import excerpt
from lifebelt.tables.reading import Data, read_table
from lifebelt.tables.records import TableEncoder, report_warnings
from lifebelt.tables.table import Table
from lifebelt.training.columns.labels import read_labels
from lifebelt.training.dataset import Dataset

FEWEST_ROWS, FEWEST_OF_EACH = 20, 5


def load_labelled(data: Data, schema: Schema, decimal: str | None, reporter: Reporter) -> Dataset:
    """Rows for a finished model, with its warnings about them."""
    table = read_table(data, encoder_for(schema).roles.meanings, reporter)
    table, labels = keep_labelled(table, schema, reporter)
    rows = encode_rows(table, labels, schema, decimal, reporter)
    report_warnings(rows.warnings, reporter)
    return rows


def keep_labelled(table: Table, schema: Schema, reporter: Reporter) -> tuple[Table, Floats]:
    preset = preset_for(schema)
    target = table.find_column(schema.target)
    positives = [*preset.positive_labels, schema.positive]
    negatives = [*preset.negative_labels, schema.negative]
    labels = read_labels(table, target, positives, negatives)
    labelled = ~np.isnan(labels)
    if not labelled.any():
        raise LifebeltError(f"{table.name}: no row has a label in {excerpt(target)}.")
    if not labelled.all():
        reporter.warn(f"Left out {(~labelled).sum():,} rows with no label in {excerpt(target)}.")
    return table.where(labelled), labels[labelled]


def check_size(labels: Floats, name: str) -> None:
    rarer = int(min(labels.sum(), (1 - labels).sum()))
    if len(labels) < FEWEST_ROWS or rarer < FEWEST_OF_EACH:
        balance = f"{rarer} of them of the rarer outcome" if rarer else "all of one outcome"
        raise LifebeltError(
            f"{name} has too few rows: {len(labels):,} with a label, {balance}. "
            f"Training needs at least {FEWEST_ROWS}, and {FEWEST_OF_EACH} of each outcome."
        )


def encode_rows(
    table: Table,
    labels: Floats,
    schema: Schema,
    decimal: str | None,
    reporter: Reporter,
) -> Dataset:
    """Stops at the first row that does not fit. A row with no feature at all is left out."""
    encoder = TableEncoder(encoder_for(schema), decimal, reporter)
    batch = encoder.encode(table).batch
    keep = np.ones(len(labels), bool)
    for problem in batch.findings.problems():
        if problem.field is not None:
            raise table.error(problem.row, encoder.column_of(problem), problem.message)
        keep[problem.row] = False
    data = Dataset(schema, batch.matrix, labels, warnings=batch.findings.warning_counts())
    if keep.all():
        return data
    if not keep.any():
        raise LifebeltError(f"{table.name}: no row with a label holds a feature.")
    reporter.warn(f"Left out {(~keep).sum():,} rows that hold no feature.")
    return replace(data.take(keep), rows=np.flatnonzero(keep))
