"""The rows that `train` and `evaluate` work on: those in the window, each with its outcome."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lifebelt.model.errors import LifebeltError, OptionError
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.parsing import blanked
from lifebelt.tables.periods import ALWAYS, Timing, Window
from lifebelt.tables.reading import Data, DataSource
from lifebelt.tables.reading.prediction_log import without_what_ifs
from lifebelt.tables.table import Table
from lifebelt.training.loading.clock import Clock, find_time_column, narrowed
from lifebelt.training.loading.late_labels import JoinCounts, join_labels, read_outcomes
from lifebelt.training.options import TrainingOptions


@dataclass(frozen=True)
class Selection:
    """Which rows the user wants, and where their outcomes are."""

    timing: Timing
    labels: "Data | None" = None
    label_time: str | None = None
    missing: Sequence[str] = ()  # training's, while there is no model to keep them

    @classmethod
    def for_training(cls, options: TrainingOptions) -> "Selection":
        timing = Timing.of(options.time, options.since, options.until, None)
        return cls(timing, options.labels, options.label_time, options.missing)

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
    table = without_what_ifs(narrowed(source, to_read).read(expected, reporter))
    if not len(table) and not window.has_limit:
        raise LifebeltError(f"{table.name} has only what-if records, which do not count.")

    dialect = Dialect.of(source.reading)
    times, is_wanted = None, np.ones(len(table), bool)
    if timing.needs_times or is_timed_join:
        clock = Clock.of(table, timing, schema, dialect, reporter)
        times = clock.read(blanked(table.only(clock.column), selection.missing))
        is_wanted = window.holds(times)
        clock.check(table.name, window, int(is_wanted.sum()))
    elif (column := find_time_column(table, timing, schema)) and selection.labels is not None:
        # Only to tell which of an id's records is last.
        times = Clock(column, schema, dialect, reporter).read(table)
    if selection.labels is None:
        return Selected(table.where(is_wanted), None if times is None else times[is_wanted])

    labels = replace(source, data=selection.labels, window=ALWAYS)
    outcomes = read_outcomes(labels, table, target, schema, selection.label_time, reporter)
    joined, rows, counts = join_labels(table, times, is_wanted, outcomes, reporter)
    return Selected(joined, None if times is None else times[rows], counts, outcomes.ids.column)
