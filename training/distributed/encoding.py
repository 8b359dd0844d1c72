"""Encodes the partitions where they lie, and counts what they hold."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.records import FILLED, RefusedRows
from lifebelt.tables.table import Table
from lifebelt.training.dataset import Dataset, Rows
from lifebelt.training.fitting.boosting import FEWEST_MISSING, ROWS_BINNED
from lifebelt.training.kinds import typical
from lifebelt.training.loading.prepare import Encoded, Roles, prepare


@dataclass(frozen=True)
class Totals:
    """Of encoded rows. An array has the negatives' figure, and then the positives'."""

    rows: Floats
    weights: Floats
    filled: Counter[str]  # by feature: the rows in which it was filled in
    sha256: str


def with_rare_gaps_filled(sample: Dataset, rows_a_worker: float) -> Schema:
    """LightGBM bins a column by one worker's rows. If those have no gap, it reads gaps as 0."""
    schema = sample.schema
    codes, inputs = schema.codes(sample.matrix), schema.own_inputs()
    least_share = FEWEST_MISSING / min(ROWS_BINNED, rows_a_worker)
    features = tuple(
        each.model_copy(update={"fill": typical(each, codes[each.name])})
        if inputs[each.name].encoding == "value"
        and 0 < np.isnan(codes[each.name]).mean() < least_share
        else each
        for each in schema.features
    )
    return schema.model_copy(update={"features": features})


def prepare_partition(table: Table, schema: Schema, dialect: Dialect) -> Encoded | Rows:
    """The encoded rows, or else the rows that are refused, which are none if none is left."""
    try:
        return prepare(table, schema, Roles(schema.target, schema.weight), dialect, Reporter())
    except RefusedRows as refused:
        return np.array(refused.rows, np.intp)


def totals_of(part: Encoded | Rows) -> Totals | None:
    if not isinstance(part, Encoded):
        return None
    outcomes = part.data.labels.astype(np.intp)
    return Totals(
        rows=np.bincount(outcomes, minlength=2).astype(float),
        weights=np.bincount(outcomes, part.data.weights, 2).astype(float),
        filled=Counter({name: n for (name, what), n in part.warnings.items() if what == FILLED}),
        sha256=part.data.sha256(),
    )


def add_up(totals: Sequence[Totals]) -> Totals:
    return Totals(
        rows=np.sum([each.rows for each in totals], axis=0),
        weights=np.sum([each.weights for each in totals], axis=0),
        filled=sum((each.filled for each in totals), Counter()),
        sha256=hashlib.sha256("".join(sorted(each.sha256 for each in totals)).encode()).hexdigest(),
    )
