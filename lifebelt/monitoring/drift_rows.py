"""Reads and encodes the rows whose drift is measured, a chunk at a time."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain

import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.records.batch import Batch
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.monitoring.external import AnyModel, faults_of
from lifebelt.monitoring.own_weights import own_weight_column
from lifebelt.monitoring.refusals import Refusals, first_error, refused_cells
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.periods import Timing
from lifebelt.tables.reading import DataSource
from lifebelt.tables.reading.prediction_log import without_what_ifs
from lifebelt.tables.records import TableEncoder
from lifebelt.tables.table import Table
from lifebelt.training.columns.column import TrainingColumn
from lifebelt.training.loading.clock import Clock, narrowed
from lifebelt.training.loading.per_row import read_weights


def open_chunks(
    source: DataSource, expected: Collection[str], timing: Timing, reporter: Reporter
) -> tuple[Table, Iterator[Table]]:
    """The first chunk, whose columns a reference table is matched with, and the others."""
    chunks = map(without_what_ifs, narrowed(source, timing).chunks(expected, reporter))
    return next(chunks), chunks


def chunks_in_window(
    first: Table,
    chunks: Iterable[Table],
    schema: Schema,
    dialect: Dialect,
    timing: Timing,
    reporter: Reporter,
) -> Iterator[tuple[Table, Floats]]:
    """Each chunk with its times, which are NaN if none are needed."""
    window = timing.window
    if not timing.needs_times:
        if timing.column is not None:
            first.find_column(timing.column)  # a wrong name is refused even so
        yield from ((chunk, np.full(len(chunk), np.nan)) for chunk in chain([first], chunks))
        return
    clock, rows = Clock.of(first, timing, schema, dialect, reporter), 0
    for chunk, times in clock.read_chunks(chain([first], chunks)):
        is_wanted = window.holds(times)
        rows += int(is_wanted.sum())
        if is_wanted.any():
            yield chunk.where(is_wanted), times[is_wanted]
    clock.check(first.name, window, rows)


def read_chunks(
    predictor: AnyModel,
    chunks: Iterable[tuple[Table, Floats]],
    dialect: Dialect,
    refusals: Refusals,
    reporter: Reporter,
) -> Iterator[tuple[Table, Batch, Floats, Floats]]:
    """Each chunk, with the codes, times and weights of those of its rows that count.

    The refused rows go to `refusals`.
    """
    encoder = TableEncoder(predictor.encoder, dialect, reporter)
    for chunk, times in encoder.settled(chunks, lambda timed: timed[0]):
        batch = encoder.encode(chunk.widened(predictor.exact_float32))
        faults = faults_of(predictor, chunk, encoder, batch)
        refused = refused_cells(chunk, encoder, faults)
        refusals.add(len(chunk), refused, times)
        refusals.first = refusals.first or first_error(chunk, encoder, faults)
        is_valid = ~np.isin(np.arange(len(chunk)), list(refused))
        weights = np.ones(len(chunk))
        if is_valid.any() and (name := own_weight_column(chunk, predictor.schema)):
            scored = chunk.where(is_valid)
            column = TrainingColumn(scored, name, np.full(len(scored), np.nan), reporter)
            weights[is_valid] = read_weights(column, encoder.dialect)
        rows = np.flatnonzero(is_valid & (weights > 0))
        yield chunk, batch.take(rows), times[rows], weights[rows]
    if refusals.whole.rows == refusals.whole.seen > 0:
        raise LifebeltError(refusals.message())
    refusals.report(reporter)
