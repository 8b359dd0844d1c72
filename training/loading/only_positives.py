"""Outcomes that list only the positives, such as chargebacks. The rest are negative."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.errors import LifebeltError
from lifebelt.model.records.fields import category_key
from lifebelt.model.records.missing import is_missing
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import Floats
from lifebelt.model.wording import as_text, excerpt, listing
from lifebelt.tables.cells import Cell, Cells, filled_counts
from lifebelt.tables.table import Table
from lifebelt.training.columns.labels import CONVENTIONS, NEGATIVE_MARKS, are_synonyms
from lifebelt.training.dataset import Rows
from lifebelt.training.loading.late_labels import JoinCounts, Outcomes, join_labels

_OPPOSITES = {"1": "0", "true": "false", "yes": "no", "y": "n", "t": "f", "positive": "negative"}


def refuse_one_value(table: Table, target: str, reporter: Reporter) -> None:
    keys = map(category_key, filled_counts(table.columns[target].factored()))
    if len(values := _values(table, target)) == 1 and set(NEGATIVE_MARKS).isdisjoint(keys):
        raise LifebeltError(
            f"{table.name}: the target {excerpt(target)} has only the value "
            f"{excerpt(*values.values())}. If only the positives are listed, say how old a record "
            f"with no outcome must be to count as negative: "
            f"{reporter.option('negative_after', '60d')}."
        )


def join_every_record(
    records: Table,
    times: Floats,
    is_wanted: NDArray[np.bool_],
    outcomes: Outcomes,
    reporter: Reporter,
) -> tuple[Table, Rows, JoinCounts]:
    """As `join_labels`, and with a blank outcome for each record that the outcomes do not list.

    A record with no id could not be listed, so it is left out. So is one whose id has only
    outcomes from before it, which may be its own, dated too early. All are joined, and only
    the wanted ones are counted.
    """
    everything = np.ones(len(records), bool)
    joined, rows, counts = join_labels(records, times, everything, outcomes, reporter)
    ids = outcomes.ids.records
    when = np.zeros(len(records)) if outcomes.times is None else times
    keys = list(zip(ids, when.tolist(), strict=True))  # equal for a record that was sent twice
    listed = {keys[row] for row in rows}
    unclear = {None, *outcomes.ids.outcomes} - {key for key, _ in listed}
    unlisted = {k: row for row, k in enumerate(keys) if k not in listed and k[0] not in unclear}

    cells = [*joined.columns[outcomes.target].values(), *[None] * len(unlisted)]
    rows = np.array([*rows, *unlisted.values()], np.intp)
    order = np.argsort(rows, kind="stable")
    table = records.take(rows[order])
    columns = {name: each for name, each in table.columns.items() if name in joined.columns}
    columns[outcomes.target] = Cells.of_values(cells).take(order)
    unmatched = sum(ids[row] in unclear for row in np.flatnonzero(is_wanted))
    repeated = int(is_wanted.sum() - is_wanted[np.unique(rows)].sum()) - unmatched
    counts = replace(counts, records_unmatched=unmatched, records_repeated=repeated)
    return replace(table, columns=columns), rows[order], counts


def with_negatives(table: Table, target: str, negative: Cell) -> tuple[Table, int]:
    """The table with each missing outcome filled in, and how many those were."""
    column = table.columns[target].factored()
    is_absent = np.array(list(map(is_missing, column.distinct)), bool)
    cells = Cells.of_values([negative if is_missing(each) else each for each in column.distinct])
    columns = {**table.columns, target: cells.take(column.places.astype(np.intp))}
    return replace(table, columns=columns), int(is_absent[column.places].sum())


def name_negative(
    table: Table, target: str, positive: str | None, earlier: str | None, reporter: Reporter
) -> Cell:
    """The negative outcome, for training. `earlier` is what an earlier model called it."""
    values = _values(table, target)
    if positive is not None:
        key: str | None = category_key(positive)
        if earlier is not None and key not in values:
            key = next((each for each in values if are_synonyms(each, positive)), None)
    else:
        only = [key for key in values if len(values) == 1 and key not in CONVENTIONS]
        key = next((key for key in values if CONVENTIONS.get(key) or key in only), None)
    if key is None or key not in values:
        raise LifebeltError(
            f"{table.name}: {reporter.option('negative_after')} needs the positive outcome, and "
            f"{excerpt(target)} holds {listing(map(as_text, values.values())) or 'no value'}. "
            f"Name it with {reporter.option('positive')}."
        )
    cell = values.pop(key)
    if values:
        return next(iter(values.values()))
    if key in _OPPOSITES and not isinstance(cell, str):
        return False if isinstance(cell, bool) else 0
    if earlier is not None and category_key(earlier) != key:
        return earlier
    return _OPPOSITES.get(key, f"not {as_text(cell).strip()}")


def _values(table: Table, target: str) -> dict[str, Cell]:
    cells = table.columns[target].factored().distinct
    return {category_key(cell): cell for cell in cells if not is_missing(cell)}
