"""Infers the schema from a seeded sample, plus the rows with values that the sample lacks.

Such a row has an unseen category, a number beyond the sample's range, a cell that cannot be read,
or a second value in a column that seemed constant.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import UNKNOWN
from lifebelt.model.wording import excerpt
from lifebelt.tables.cells import Cell
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.reading import DataSource
from lifebelt.tables.table import Table
from lifebelt.training.dataset import Dataset, Rows
from lifebelt.training.distributed.cluster import Cluster, Remote
from lifebelt.training.distributed.encoding import prepare_partition
from lifebelt.training.distributed.partitions import join
from lifebelt.training.loading import load_rows
from lifebelt.training.loading.prepare import Encoded
from lifebelt.training.options import TrainingOptions

SAMPLE_ROWS = 100_000
_FEW = 20  # rows of each outcome, and values of a column that seemed constant
_MOST_PASSES = 5
_MOST_NEW_CATEGORIES = 25_000  # of one column, in one pass


@dataclass(frozen=True)
class Sample(DataSource):
    """Rows that have already been read."""

    table: Table = field(kw_only=True)

    def chunks(self, expected: Collection[str], reporter: Reporter) -> Iterator[Table]:
        yield self.table


@dataclass(frozen=True)
class _Seen:
    """What a sample showed."""

    schema: Schema
    dialect: Dialect
    ranges: Mapping[str, tuple[float, float]]  # by feature that is a quantity
    constants: Mapping[str, set[Cell]]  # by column that is left out as constant or empty


def draw_sample(cluster: Cluster, tables: list[Remote], rows: int, seed: int) -> Table:
    drawn = [
        cluster.submit(_draw, table, SAMPLE_ROWS / rows, [seed, place])
        for place, table in enumerate(tables)
    ]
    return join(cluster.gather(drawn))


def infer_schema(
    cluster: Cluster,
    tables: list[Remote],
    source: Sample,
    options: TrainingOptions,
    reporter: Reporter,
) -> Encoded:
    """The encoded sample, whose schema and dialect read every row of the table."""
    assert options.target is not None
    sample = source.table
    target = sample.find_column(options.target)
    rows = sum(cluster.gather(cluster.map(len, tables)))
    found = cluster.submit(join, cluster.map(_each_outcome, tables, target))
    more = cluster.gather(cluster.submit(_each_outcome, found, target))
    for _ in range(_MOST_PASSES):
        sample = join([sample, more.where(~np.isin(more.lines, sample.lines))])
        deferred = _DeferredReporter(reporter)
        encoded = load_rows(replace(source, table=sample), options, deferred, len(sample) / rows)
        _check_independent(encoded.data, sample.name)
        seen = _seen_in(sample, encoded)
        found = cluster.submit(join, cluster.map(_rows_with_unseen_values, tables, seen))
        # Once more on the joined rows, since several partitions may have found the same value.
        more = cluster.gather(cluster.submit(_rows_with_unseen_values, found, seen))
        if not len(more):
            deferred.pass_on()
            return encoded
    largest = max(encoded.data.schema.inputs(), key=lambda each: len(each.categories)).name
    raise LifebeltError(
        f"{sample.name} has more distinct values than a sample can hold, most of them in "
        f"{excerpt(largest)}. Group the rare ones, or give {reporter.option('drop', largest)}."
    )


def _check_independent(data: Dataset, table_name: str) -> None:
    """The workers hold rows out at random, which would flatter the metrics of rows that repeat."""
    if data.groups is None:
        return
    found, fix = "many rows are exact copies of another", "Remove the copies"
    if group := data.schema.group:
        found = f"rows with the same {excerpt(group)} mostly share an outcome"
        fix = "Keep one row for each"
    raise LifebeltError(
        f"{table_name}: {found}, and Dask cannot keep them in one fold. "
        f"{fix}, or train on one machine."
    )


class _DeferredReporter(Reporter):
    """Defers messages, since only those about the final sample apply."""

    def __init__(self, reporter: Reporter) -> None:
        super().__init__()
        self._reporter = reporter
        self._notes: list[str] = []

    def note(self, message: str) -> None:
        self._notes.append(message)

    def option(self, name: str, value: object = None) -> str:
        return self._reporter.option(name, value)

    def pass_on(self) -> None:
        for message in self._notes:
            self._reporter.note(message)
        for message in self.warnings:
            self._reporter.warn(f"In the sample: {message}")


def _seen_in(sample: Table, encoded: Encoded) -> _Seen:
    schema = encoded.data.schema
    codes = schema.codes(encoded.data.matrix)
    return _Seen(
        schema,
        encoded.dialect,
        ranges={
            name: (np.fmin.reduce(codes[name]), np.fmax.reduce(codes[name]))
            for name, each in schema.own_inputs().items()
            if not each.categories
        },
        constants={
            name: set(sample.columns[name].take(encoded.data.rows).factored().distinct)
            for name, description in encoded.descriptions.items()
            if description in ("left out: constant", "left out: empty")
        },
    )


def _draw(table: Table, share: float, seed: list[int]) -> Table:
    return table.where(np.random.default_rng(seed).random(len(table)) < share)


def _each_outcome(table: Table, target: str) -> Table:
    """A few rows of each of the target's first values, since a sample may miss a rare outcome."""
    places = table.columns[target].factored().places
    return _rows(table, [np.flatnonzero(places == place)[:_FEW] for place in range(_FEW)])


def _rows_with_unseen_values(table: Table, seen: _Seen) -> Table:
    part = prepare_partition(table, seen.schema, seen.dialect)
    if not isinstance(part, Encoded):  # a refused cell may change its column's kind
        return _rows(table, [part[:_FEW]])
    if len(part.data) < len(table):
        table = table.take(part.data.rows)
    found = []
    for name, codes in seen.schema.codes(part.data.matrix).items():
        if name in seen.ranges:
            low, high = seen.ranges[name]
            found.append(np.flatnonzero((codes < low) & (codes == np.fmin.reduce(codes)))[:1])
            found.append(np.flatnonzero((codes > high) & (codes == np.fmax.reduce(codes)))[:1])
        else:
            unknown = np.flatnonzero(codes == UNKNOWN)
            found.append(_first_of_each(table, name, unknown)[:_MOST_NEW_CATEGORIES])
    for name, usual in seen.constants.items():
        column = table.columns[name].factored()
        is_new = np.array([cell not in usual for cell in column.distinct])
        found.append(_first_of_each(table, name, np.flatnonzero(is_new[column.places]))[:_FEW])
    return _rows(table, found)


def _first_of_each(table: Table, name: str, rows: Rows) -> Rows:
    """Among `rows`, the first that holds each value of the column."""
    if not len(rows):
        return rows
    return rows[np.unique(table.columns[name].take(rows).factored().places, return_index=True)[1]]


def _rows(table: Table, found: list[Rows]) -> Table:
    keep = np.zeros(len(table), bool)
    keep[np.concatenate(found)] = True
    return table.where(keep)
