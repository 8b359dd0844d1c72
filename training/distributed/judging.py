"""Judges the columns on a seeded sample, to which the workers add the rows that would surprise it.

Such a row has a category that the sample lacks, a number beyond its range, a cell that cannot be
read, or a second value in a column that seemed constant.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import UNKNOWN
from lifebelt.model.wording import excerpt
from lifebelt.tables.cells import Cell
from lifebelt.tables.reading import DataSource
from lifebelt.tables.table import Table
from lifebelt.training.dataset import Rows
from lifebelt.training.distributed.cluster import Cluster, Remote
from lifebelt.training.distributed.encoding import Reading
from lifebelt.training.distributed.partitions import join
from lifebelt.training.kinds.number import with_decimal_mark
from lifebelt.training.loading import load_training
from lifebelt.training.loading.labelled import Encoded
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

    @classmethod
    def of(cls, table: Table, decimal: str | None) -> "Sample":
        return cls(table.name, decimal, table=table)


@dataclass(frozen=True)
class _Seen:
    """What a sample showed."""

    reading: Reading
    ranges: Mapping[str, tuple[float, float]]  # by feature that is a quantity
    constants: Mapping[str, set[Cell]]  # by column that is left out as constant or empty


def draw_sample(cluster: Cluster, tables: list[Remote], rows: int, seed: int) -> Table:
    drawn = [
        cluster.submit(_draw, table, SAMPLE_ROWS / rows, [seed, place])
        for place, table in enumerate(tables)
    ]
    return join(cluster.gather(drawn))


def judge_columns(
    cluster: Cluster,
    tables: list[Remote],
    sample: Table,
    decimal: str | None,
    options: TrainingOptions,
    reporter: Reporter,
) -> tuple[Encoded, Reading]:
    """The encoded sample, whose schema reads every row of the table, and how it is read."""
    assert options.target is not None
    target = sample.find_column(options.target)
    found = cluster.submit(join, cluster.map(_each_outcome, tables, target))
    more = cluster.gather(cluster.submit(_each_outcome, found, target))
    for _ in range(_MOST_PASSES):
        sample = join([sample, more.where(~np.isin(more.lines, sample.lines))])
        held = _Held(reporter)
        encoded = load_training(Sample.of(sample, decimal), options, held)
        seen = _seen_in(sample, encoded, decimal)
        found = cluster.submit(join, cluster.map(_surprises, tables, seen))
        more = cluster.gather(cluster.submit(_surprises, found, seen))  # drops the repeats
        if not len(more):
            held.pass_on()
            return encoded, seen.reading
    largest = max(encoded.data.schema.inputs(), key=lambda each: len(each.categories)).name
    raise LifebeltError(
        f"{sample.name} has more distinct values than a sample can hold, most of them in "
        f"{excerpt(largest)}. Group the rare ones, or give {reporter.option('drop', largest)}."
    )


class _Held(Reporter):
    """Holds messages back, since only those about the last sample are true."""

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


def _seen_in(sample: Table, encoded: Encoded, decimal: str | None) -> _Seen:
    schema = encoded.data.schema
    codes = schema.codes(encoded.data.matrix)
    reading = Reading(schema, with_decimal_mark(schema, sample, decimal, Reporter())[1])
    counted, _, _ = reading.counted_rows(sample)
    return _Seen(
        reading,
        ranges={
            name: (np.fmin.reduce(codes[name]), np.fmax.reduce(codes[name]))
            for name, each in schema.own_inputs().items()
            if not each.categories
        },
        constants={
            name: set(counted.columns[name].factored().distinct)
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


def _surprises(table: Table, seen: _Seen) -> Table:
    table, _, _ = seen.reading.counted_rows(table)
    if not len(table):
        return table
    batch = seen.reading.encode(table)
    refused = [each.row for each in batch.findings.problems() if each.field]
    if refused:  # their codes mean nothing, and they may change a column's kind
        return _rows(table, [np.array(refused[:_FEW])])
    found = []
    for name, codes in seen.reading.schema.codes(batch.matrix).items():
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
