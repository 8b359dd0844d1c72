"""Joins outcomes that arrived later to the records that were scored, by id and by time."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.errors import LifebeltError
from lifebelt.model.presets import preset_for
from lifebelt.model.records.fields import category_key
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.reading import DataSource
from lifebelt.tables.reading.prediction_log import LOG_COLUMNS
from lifebelt.tables.table import Table
from lifebelt.training.dataset import Rows
from lifebelt.training.loading.clock import Clock
from lifebelt.training.loading.join_ids import (
    Ids,
    JoinIds,
    guess_id_names,
    ids_to_join,
    usable_id_names,
)
from lifebelt.training.loading.missed_outcomes import count_missed


@dataclass(frozen=True)
class JoinCounts:
    matched: int
    records_unmatched: int
    records_repeated: int
    labels_unmatched: int
    labels_repeated: int

    def in_words(self) -> str:
        return (
            f"{self.matched:,} records have an outcome, and {self.records_unmatched:,} have "
            f"none. {self.labels_unmatched:,} outcomes have no record. Repeats left out: "
            f"{self.records_repeated:,} records and {self.labels_repeated:,} outcomes."
        )


@dataclass(frozen=True)
class Outcomes:
    table: Table
    target: str  # its column
    times: Floats | None  # when each became known
    ids: JoinIds


def read_outcomes(
    labels: DataSource,
    records: Table,
    target: str,
    schema: Schema | None,
    time: str | None,
    reporter: Reporter,
) -> Outcomes:
    id_names = [*filter(None, [schema.identifier]), *preset_for(schema).id_names] if schema else []
    table = labels.read([*id_names, target], reporter)
    target, times = table.find_column(target), None
    if time is not None:
        time = table.find_column(time)
        times = _read_times(table, Clock(time, None, Dialect.of(labels.reading), reporter))
    others = [name for name in table.columns if name not in (target, time)]
    if not others:
        raise LifebeltError(
            f"{table.name} has no column of ids. Add one that the records have too."
        )
    names = usable_id_names(records, table, id_names) if schema else guess_id_names(records, others)
    return Outcomes(table, target, times, ids_to_join(records, table, names))


def _read_times(table: Table, clock: Clock) -> Floats:
    """A blank is refused. Leaving such rows out could drop every outcome that did not happen."""
    column, times = clock.column, clock.read(table)
    for row in np.flatnonzero(np.isnan(times))[:1].tolist():
        cell = table.columns[column].cell(row)
        rule = "every outcome needs a date: for one that did not happen, the day it was checked"
        raise table.error(row, column, f"{rule}; got {excerpt(cell)}")
    return times


def join_labels(
    records: Table,
    times: Floats | None,
    is_wanted: NDArray[np.bool_],
    outcomes: Outcomes,
    reporter: Reporter,
) -> tuple[Table, Rows, JoinCounts]:
    """The wanted records that have an outcome, with that as a column, and which rows they were."""
    ids, is_timed = outcomes.ids, outcomes.times is not None
    distinct = _without_repeats(outcomes, reporter)
    # An unwanted record still takes its own outcome, or an older record would get that too.
    may_join = ~np.isnan(times) if is_timed and times is not None else is_wanted
    pairs = _pairs(times, may_join, outcomes, distinct)
    rows, their_outcomes = pairs[is_wanted[pairs[:, 0]]].T

    wanted_ids = [ids.records[row] for row in np.flatnonzero(is_wanted).tolist()]
    known = {ids.outcomes[row] for row in distinct}
    with_known_id = sum(key in known for key in wanted_ids)
    if not with_known_id:
        raise LifebeltError(
            f"No id in {outcomes.table.name} is that of a record in {records.name}."
        )
    if not len(rows):
        raise LifebeltError(
            f"No outcome in {outcomes.table.name} has its id's last earlier record among these "
            f"of {records.name}. Check {reporter.option('label_time')}, and any window."
        )
    if not is_timed:
        joinable = [row for row in np.flatnonzero(is_wanted).tolist() if ids.records[row] in known]
        _refuse_repeats(records, ids.records, np.array(joinable), reporter)
    used = len(np.unique(rows))
    unmatched = len(wanted_ids) - with_known_id
    if outcomes.times is not None and times is not None:
        unjoined = np.setdiff1d(np.flatnonzero(is_wanted), rows).tolist()
        unmatched = count_missed(
            ((ids.records[row], times[row]) for row in unjoined),
            ((ids.outcomes[row], outcomes.times[row]) for row in distinct),
        )
    without_id = ids.outcomes.count(None)
    counts = JoinCounts(
        matched=len(rows),
        records_unmatched=unmatched,
        records_repeated=len(wanted_ids) - used - unmatched,
        labels_unmatched=len(distinct) - len(rows) + without_id,
        labels_repeated=len(outcomes.table) - without_id - len(distinct),
    )
    _warn(counts, used, min(len(set(wanted_ids)), len(known)), is_timed, reporter)

    joined, target = records.take(rows), outcomes.target
    as_sent = joined.column_names.find(target)
    columns = {name: each for name, each in joined.columns.items() if name != as_sent}
    columns[target] = outcomes.table.columns[target].take(their_outcomes)
    return replace(joined, columns=columns), rows, counts


def _refuse_repeats(records: Table, ids: Ids, rows: Rows, reporter: Reporter) -> None:
    """A record that was only sent again, as by a retry, can give nothing away."""
    first_rows: dict[str | None, int] = {}
    firsts = np.array([first_rows.setdefault(ids[row], row) for row in rows])
    rows, firsts = rows[rows != firsts], firsts[rows != firsts]
    differs = np.zeros(len(rows), bool)
    for name in records.columns.keys() - set(LOG_COLUMNS):
        cells = records.columns[name]
        differs |= np.array(cells.take(rows).texts(), object) != cells.take(firsts).texts()
    if differs.any():
        row, first = rows[differs][0], firsts[differs][0]
        message = (
            f"the id {excerpt(ids[row])} has another record in {records.place(first, None)}. One "
            "from after the outcome could give it away, so name the outcomes' dates with "
            f"{reporter.option('label_time')}, or choose a window in which no id repeats"
        )
        raise records.error(row, None, message)


def _without_repeats(outcomes: Outcomes, reporter: Reporter) -> list[int]:
    """The rows of the outcomes: one for each id, or for each id and time."""
    table, times = outcomes.table, outcomes.times
    cells = table.columns[outcomes.target].values()
    first_rows: dict[tuple[str, float], int] = {}
    for row, key in enumerate(outcomes.ids.outcomes):
        if key is not None:
            first = first_rows.setdefault((key, 0 if times is None else times[row]), row)
            if first != row and category_key(cells[first]) != category_key(cells[row]):
                message = f"the id {excerpt(key)} has another outcome in {table.place(first, None)}"
                advice = f"Keep one, or name their dates with {reporter.option('label_time')}"
                message += f". {advice}" if times is None else ", at the same time. Keep one"
                raise table.error(row, outcomes.target, message)
    return list(first_rows.values())


def _pairs(
    times: Floats | None, may_join: NDArray[np.bool_], outcomes: Outcomes, distinct: list[int]
) -> Rows:
    """Each outcome's row after that of its id's last earlier record, in the records' order."""
    when = np.zeros(len(may_join)) if times is None else np.nan_to_num(times, nan=-np.inf)
    in_order = np.argsort(when, kind="stable")
    history: dict[str | None, list[int]] = defaultdict(list)
    for row in in_order[may_join[in_order]].tolist():
        history[outcomes.ids.records[row]].append(row)
    pairs = []
    for outcome in distinct:
        rows = history.get(outcomes.ids.outcomes[outcome], [])
        known_at = np.inf if outcomes.times is None else outcomes.times[outcome]
        if earlier := bisect_left(rows, known_at, key=when.item):
            pairs.append((rows[earlier - 1], outcome))
    return np.array(sorted(pairs), np.intp).reshape(-1, 2)


def _warn(
    counts: JoinCounts, used: int, fewer_ids: int, is_timed: bool, reporter: Reporter
) -> None:
    """`used` counts the records that were joined, and `fewer_ids` the smaller side's ids."""
    if 2 * used < fewer_ids:
        records = used + counts.records_unmatched + counts.records_repeated
        reporter.warn(
            f"Only {used:,} of the {records:,} records have one of the "
            f"{counts.matched + counts.labels_unmatched:,} outcomes. Check that both sides write "
            f"their ids alike{', and that the records come first' if is_timed else ''}."
        )
    if counts.matched > used:
        reporter.warn(
            f"{counts.matched - used:,} outcomes share their record with an earlier outcome, since "
            "the id was not scored in between. Such a record counts once for each."
        )
