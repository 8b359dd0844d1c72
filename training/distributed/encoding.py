"""Encodes the partitions where they lie, and counts what they hold."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lifebelt.model.presets import encoder_for
from lifebelt.model.records.batch import Batch
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.tables.records import TableEncoder
from lifebelt.tables.table import Table
from lifebelt.training.columns.column import TrainingColumn
from lifebelt.training.dataset import Dataset
from lifebelt.training.kinds import typical
from lifebelt.training.loading.labelled import Encoded, labels_for
from lifebelt.training.loading.per_row import read_any_weights

_ROWS_BINNED = 200_000  # at most, by LightGBM's default
_FEWEST_MISSING = 12  # expected among those rows, for it to be sure that they hold one


@dataclass(frozen=True)
class Reading:
    """How every partition is read."""

    schema: Schema
    decimal: str

    def counted_rows(self, table: Table) -> tuple[Table, Floats, Floats | None]:
        """The rows that have a label and some weight, with those."""
        labels = labels_for(table, self.schema.target, self.schema)
        table, labels = table.where(~np.isnan(labels)), labels[~np.isnan(labels)]
        if self.schema.weight is None or not len(table):
            return table, labels, None
        column = TrainingColumn(table, self.schema.weight, labels, Reporter())
        weights = read_any_weights(column, self.decimal)
        return table.where(weights > 0), labels[weights > 0], weights[weights > 0]

    def encode(self, table: Table) -> Batch:
        return TableEncoder(encoder_for(self.schema), self.decimal, Reporter()).encode(table)


@dataclass(frozen=True)
class Totals:
    """Of encoded rows. An array has the negatives' figure, and then the positives'."""

    rows: Floats
    weights: Floats
    filled: Counter[str]  # by feature: the rows in which it was filled in
    sha256: str


def with_rare_gaps_filled(sample: Dataset, rows_a_worker: float) -> Schema:
    """One worker's rows set a column's bins. If they have no gap, LightGBM reads every gap as 0."""
    schema = sample.schema
    codes, inputs = schema.codes(sample.matrix), schema.own_inputs()
    least_share = _FEWEST_MISSING / min(_ROWS_BINNED, rows_a_worker)
    features = tuple(
        each.model_copy(update={"fill": typical(each, codes[each.name])})
        if inputs[each.name].encoding == "value"
        and 0 < np.isnan(codes[each.name]).mean() < least_share
        else each
        for each in schema.features
    )
    return schema.model_copy(update={"features": features})


def encode_partition(table: Table, reading: Reading) -> Encoded | None:
    """None if no row is left. Judging has already found any cell that cannot be read."""
    table, labels, weights = reading.counted_rows(table)
    if not len(table):
        return None
    schema, batch = reading.schema, reading.encode(table)
    amounts = batch.sent[schema.cost.amount.name] if schema.cost else None
    data = Dataset(schema, batch.matrix, labels, np.arange(len(labels)), weights=weights)
    has_a_feature = np.ones(len(table), bool)
    has_a_feature[[problem.row for problem in batch.findings.problems()]] = False
    filled = {
        name: int(has_a_feature[rows].sum()) for name, rows in batch.findings.filled().items()
    }
    data = replace(data, amounts=amounts).take(has_a_feature)
    unfilled = encoder_for(schema).unfilled(batch)[has_a_feature] if filled else data.matrix
    return Encoded(data, unfilled, filled) if len(data) else None


def totals_of(part: Encoded | None) -> Totals | None:
    if part is None:
        return None
    outcomes = part.data.labels.astype(np.intp)
    return Totals(
        rows=np.bincount(outcomes, minlength=2).astype(float),
        weights=np.bincount(outcomes, part.data.weights, 2).astype(float),
        filled=Counter(part.warnings),
        sha256=part.data.sha256(),
    )


def add_up(totals: Sequence[Totals]) -> Totals:
    return Totals(
        rows=np.sum([each.rows for each in totals], axis=0),
        weights=np.sum([each.weights for each in totals], axis=0),
        filled=sum((each.filled for each in totals), Counter()),
        sha256=hashlib.sha256("".join(sorted(each.sha256 for each in totals)).encode()).hexdigest(),
    )
