"""Reads and encodes the labelled rows of an evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.errors import LifebeltError
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.names import Names
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt
from lifebelt.monitoring.served import (
    LoggedModels,
)
from lifebelt.tables.reading import DataSource
from lifebelt.tables.records import report_warnings
from lifebelt.tables.table import Table
from lifebelt.training.columns.column import TrainingColumn
from lifebelt.training.dataset import Dataset
from lifebelt.training.loading.labelled import encode_rows, keep_labelled, labels_for
from lifebelt.training.loading.late_labels import JoinCounts
from lifebelt.training.loading.per_row import read_groups, read_weights
from lifebelt.training.loading.selection import Selection, select_rows


@dataclass(frozen=True)
class LabelledRows:
    table: Table
    datasets: Sequence[Dataset]  # the same rows of `table`, as each model encodes them
    times: Floats | None  # of those rows
    counts: JoinCounts | None  # if the outcomes came from a table of their own


def read_rows(
    predictors: Sequence[Predictor],
    source: DataSource,
    selection: Selection,
    weight: str | None,
    group: str | None,
    reporter: Reporter,
) -> LabelledRows:
    schema, expected = predictors[0].schema, predictors[0].encoder.roles.meanings
    selected = select_rows(source, expected, schema.target, schema, selection, reporter)
    models = LoggedModels()
    models.add(selected.table)
    for note in models.notes(schema):
        reporter.warn(note)

    table, labels = keep_labelled(selected.table, schema, reporter)
    datasets = _same_rows(table, labels, predictors, weight, group, source.decimal, reporter)
    times = None
    if selected.times is not None:
        has_label = ~np.isnan(labels_for(selected.table, schema.target, schema))
        times = selected.times[has_label][datasets[0].rows]
    return LabelledRows(table, datasets, times, selected.counts)


def _same_rows(
    table: Table,
    labels: Floats,
    predictors: Sequence[Predictor],
    weight: str | None,
    group: str | None,
    decimal: str | None,
    reporter: Reporter,
) -> list[Dataset]:
    """The rows that every model can score, as each one encodes them."""
    first = predictors[0].schema
    for other in predictors[1:]:
        if not np.array_equal(labels_for(table, first.target, other.schema), labels):
            raise LifebeltError(
                f"One model predicts {excerpt(first.positive)} and the other "
                f"{excerpt(other.schema.positive)}. Train them with the same positive outcome."
            )
    encoded = [
        encode_rows(table.widened(each.exact_float32), labels, each.schema, decimal, reporter)
        for each in predictors
    ]
    report_warnings(encoded[0].warnings, reporter)
    shared = np.intersect1d(encoded[0].data.rows, encoded[-1].data.rows)
    schemas = [each.schema for each in predictors]
    weights, groups = _weights_and_groups(table, labels, schemas, weight, group, decimal, reporter)
    if weights is not None:
        shared = shared[weights[shared] > 0]
    if not len(shared):
        raise LifebeltError(f"{table.name} has no row that both models can score.")
    return [
        replace(
            each.data.take(np.isin(each.data.rows, shared)),
            weights=None if weights is None else weights[shared],
            groups=None if groups is None else groups[shared],
        )
        for each in encoded
    ]


def _weights_and_groups(
    table: Table,
    labels: Floats,
    schemas: Sequence[Schema],
    weight: str | None,
    group: str | None,
    decimal: str | None,
    reporter: Reporter,
) -> tuple[Floats | None, NDArray[np.intp] | None]:
    """Groups default to the models' own. Weights do not, since these rows may be unsampled."""
    present = Names({name: name for name in table.columns})

    def column(name: str) -> TrainingColumn:
        return TrainingColumn(table, table.find_column(name), labels, reporter)

    own_weight = present.find(schemas[0].weight or "")
    if own_weight and weight is None:
        reporter.warn(
            f"Training weighted its rows by {excerpt(own_weight)}, but here each row counts "
            f"once. If these rows were sampled too, give {reporter.option('weight', own_weight)}."
        )
    own_groups = (present.find(each.group or "") for each in schemas)
    group = group if group is not None else next(filter(None, own_groups), None)
    return (
        None if weight is None else read_weights(column(weight), decimal),
        None if group is None else read_groups(column(group)),
    )
