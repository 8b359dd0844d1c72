"""Joins outcomes that arrived later to the records that were scored, by id."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.presets import preset_for
from lifebelt.model.records.fields import category_key
from lifebelt.model.records.names import Names
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.wording import as_text, excerpt, listing
from lifebelt.tables.cells import Cells, is_blank
from lifebelt.tables.reading import DataSource
from lifebelt.tables.reading.prediction_log import LOGGED_ID, LOGGED_TIME
from lifebelt.tables.table import Table

Ids = list[str | None]  # by row

_WHOLE_NUMBER = re.compile(r"\A0*(\d+?)(?:\.0+)?\Z")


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


def join_labels(
    records: Table, labels: DataSource, schema: Schema, reporter: Reporter
) -> tuple[Table, JoinCounts]:
    """The last record of each id that has an outcome, with that outcome as its target column."""
    id_names = [*filter(None, [schema.identifier]), *preset_for(schema).id_names]
    outcomes = labels.read([*id_names, schema.target], reporter)
    target = outcomes.find_column(schema.target)
    record_ids, outcome_ids = _ids_to_join(records, outcomes, id_names)
    cells = outcomes.columns[target].values()
    row_of_outcome: dict[str, int] = {}
    for row, key in enumerate(outcome_ids):
        if key is not None:
            first = row_of_outcome.setdefault(key, row)
            if category_key(cells[first]) != category_key(cells[row]):
                message = (
                    f"the id {excerpt(key)} has another outcome in {outcomes.place(first, None)}"
                )
                raise outcomes.error(row, target, f"{message}. Keep one")

    order: Sequence[int] = range(len(records))
    if LOGGED_TIME in records.columns:
        times = records.columns[LOGGED_TIME].texts()
        order = sorted(order, key=lambda row: times[row] or "")
    last_row = {key: row for row in order if (key := record_ids[row]) in row_of_outcome}
    if not last_row:
        raise LifebeltError(f"No id in {outcomes.name} is that of a record in {records.name}.")
    if 2 * len(last_row) < min(len(set(record_ids)), len(row_of_outcome)):
        reporter.warn(
            f"Only {len(last_row):,} of the {len(records):,} records have one of the "
            f"{len(row_of_outcome):,} outcomes. Check that both sides write their ids alike."
        )
    with_outcome = sum(key in row_of_outcome for key in record_ids)
    counts = JoinCounts(
        matched=len(last_row),
        records_unmatched=len(records) - with_outcome,
        records_repeated=with_outcome - len(last_row),
        labels_unmatched=len(row_of_outcome) - len(last_row) + outcome_ids.count(None),
        labels_repeated=len(outcomes) - outcome_ids.count(None) - len(row_of_outcome),
    )

    keep = np.zeros(len(records), bool)
    keep[list(last_row.values())] = True
    joined = records.where(keep)
    values = [cells[row_of_outcome[record_ids[row] or ""]] for row in np.flatnonzero(keep)]
    as_sent = Names({name: name for name in joined.columns}).find(schema.target)
    columns = {name: each for name, each in joined.columns.items() if name != as_sent}
    return replace(joined, columns={**columns, schema.target: Cells.of_values(values)}), counts


def _ids_to_join(records: Table, outcomes: Table, names: Sequence[str]) -> tuple[Ids, Ids]:
    """The ids of both tables, from whichever shared id column matches the most distinct ids."""
    pairs = [
        (_ids(records, [name, LOGGED_ID]), _ids(outcomes, [name]))
        for name in names
        if _found(outcomes, [name])
        and _found(records, [name, LOGGED_ID] if name == "id" else [name])
    ]
    pairs = pairs or [(_ids(records, [*names, LOGGED_ID]), _ids(outcomes, names))]
    pairs += [(_as_numbers(ours), _as_numbers(theirs)) for ours, theirs in pairs]
    return max(pairs, key=lambda pair: len(set(pair[0]) & set(pair[1]) - {None}))


def _as_numbers(ids: Ids) -> Ids:
    """Writes 007 and 7.0 as 7, as pandas may have done, unless that would merge two ids."""
    plain = [each and _WHOLE_NUMBER.sub(r"\1", each) for each in ids]
    return plain if len(set(plain)) == len(set(ids)) else ids


def _found(table: Table, names: Sequence[str]) -> list[str]:
    present = Names({name: name for name in table.columns})
    return [found for found in map(present.find, names) if found]


def _ids(table: Table, names: Sequence[str]) -> Ids:
    """Each row's id, from the first of the columns `names` in which it has one."""
    columns = [table.columns[found].values() for found in _found(table, names)]
    if not columns:
        raise LifebeltError(f"{table.name} has no column of ids. Name it {listing(names[:1])}.")
    return [
        next((as_text(cell).strip() for cell in cells if not is_blank(cell)), None)
        for cells in zip(*columns, strict=True)
    ]
