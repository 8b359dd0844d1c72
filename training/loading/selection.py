"""The rows that `train` and `evaluate` work on: those in the window, each with its outcome."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.errors import LifebeltError, OptionError
from lifebelt.model.records.missing import is_missing
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.parsing import blanked
from lifebelt.tables.periods import ALWAYS, Timing, Window, period_name, write_age
from lifebelt.tables.reading import Data, DataSource
from lifebelt.tables.reading.prediction_log import without_what_ifs
from lifebelt.tables.table import Table
from lifebelt.training.loading.clock import Clock, find_time_column, narrowed
from lifebelt.training.loading.late_labels import JoinCounts, Outcomes, join_labels, read_outcomes
from lifebelt.training.loading.only_positives import (
    join_every_record,
    name_negative,
    refuse_one_value,
    with_negatives,
)
from lifebelt.training.options import TrainingOptions


@dataclass(frozen=True)
class Selection:
    """Which rows the user wants, and where their outcomes are."""

    timing: Timing
    labels: "Data | None" = None
    label_time: str | None = None
    negative_after: timedelta | None = None
    # Training's, while there is no model to keep them:
    missing: Sequence[str] = ()
    positive: str | None = None
    negative: str | None = None

    @classmethod
    def for_training(cls, options: TrainingOptions) -> "Selection":
        timing = Timing.of(options.time, options.since, options.until, None)
        return cls(
            timing,
            options.labels,
            options.label_time,
            options.negative_after,
            options.missing,
            options.positive,
            options.inherited.negative,
        )

    def __post_init__(self) -> None:
        if self.label_time is not None and self.labels is None:
            raise OptionError("label_time", "names a column of the labels, so give those too")


@dataclass(frozen=True)
class Selected:
    table: Table
    times: Floats | None  # by row, if they were needed
    counts: JoinCounts | None = None  # if the outcomes came from a table of their own
    id_column: str | None = None  # of `table`, on which they were joined


def select_rows(
    source: DataSource,
    expected: Collection[str],
    target: str,
    schema: Schema | None,
    selection: Selection,
    reporter: Reporter,
) -> Selected:
    """`schema` is None for a table that no model is known for yet."""
    timing, window = selection.timing, selection.timing.window
    is_timed_join = selection.label_time is not None
    # A record after the window may be the one that an outcome belongs to, so it must be read.
    to_read = replace(timing, window=Window(window.since)) if is_timed_join else timing
    counts_age = selection.negative_after is not None  # from the latest of all the records
    to_read = replace(timing, window=ALWAYS) if counts_age else to_read
    table = narrowed(source, to_read).read(expected, reporter)
    lack = "only what-if records, which do not count" if len(table) else "no rows of data"
    table = without_what_ifs(table)
    if not len(table) and not window.has_limit:
        raise LifebeltError(f"{table.name} has {lack}.")

    dialect = Dialect.of(source.reading)
    times, is_wanted = None, np.ones(len(table), bool)
    if timing.needs_times or is_timed_join or counts_age:
        clock = Clock.of(table, timing, schema, dialect, reporter)
        times = clock.read(blanked(table.only(clock.column), selection.missing))
        is_wanted = window.holds(times)
        clock.check(table.name, window, int(is_wanted.sum()))
    elif (column := find_time_column(table, timing, schema)) and selection.labels is not None:
        # Only to tell which of an id's records is last.
        times = Clock(column, schema, dialect, reporter).read(table)
    outcomes = None
    if selection.labels is not None:
        labels = replace(source, data=selection.labels, window=ALWAYS)
        outcomes = read_outcomes(labels, table, target, schema, selection.label_time, reporter)
    if counts_age and times is not None:
        return _old_enough(table, times, is_wanted, outcomes, target, schema, selection, reporter)
    if outcomes is None:
        own = table.column_names.find(target)
        if own and any(map(is_missing, table.columns[own].factored().distinct)):
            refuse_one_value(table, own, reporter)
        return Selected(table.where(is_wanted), None if times is None else times[is_wanted])

    joined, rows, counts = join_labels(table, times, is_wanted, outcomes, reporter)
    refuse_one_value(outcomes.table, outcomes.target, reporter)
    return Selected(joined, None if times is None else times[rows], counts, outcomes.ids.column)


def _old_enough(
    table: Table,
    times: Floats,
    is_wanted: NDArray[np.bool_],
    outcomes: Outcomes | None,
    target: str,
    schema: Schema | None,
    selection: Selection,
    reporter: Reporter,
) -> Selected:
    """Young positives go too, or they would be the only young records, and raise the rate."""
    age = selection.negative_after or timedelta(0)
    latest, source = float(np.nanmax(times)), table.name
    if outcomes and outcomes.times is not None and outcomes.times.max(initial=latest) > latest:
        latest, source = float(outcomes.times.max()), outcomes.table.name
    when = f"{write_age(age)} old on {period_name(latest)}, the latest time in {source}"
    is_chosen = is_wanted & (times <= latest - age.total_seconds())
    rows, counts = np.arange(len(table)), None
    if outcomes:
        table, rows, counts = join_every_record(table, times, is_chosen, outcomes, reporter)
    target = table.find_column(target)
    words = schema.missing if schema else selection.missing
    table = replace(table, columns={**table.columns, **blanked(table.only(target), words).columns})
    negative = (
        schema.negative
        if schema
        else name_negative(table, target, selection.positive, selection.negative, reporter)
    )
    kept = is_chosen[rows]
    if not kept.any():
        raise LifebeltError(
            f"No chosen record was {when}. Give a shorter {reporter.option('negative_after')}, "
            "or earlier records."
        )
    table, negatives = with_negatives(table.where(kept), target, negative)
    reporter.note(
        f"{negatives:,} records with no outcome count as negative, since they were {when}. "
        f"Left out {is_wanted[rows].sum() - kept.sum():,} younger records."
    )
    counts = counts and replace(counts, matched=len(table))
    return Selected(table, times[rows[kept]], counts, outcomes.ids.column if outcomes else None)
