"""Finds the ids by which outcomes and records belong together."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lifebelt.model.errors import LifebeltError
from lifebelt.model.wording import as_text, listing
from lifebelt.tables.cells import is_blank
from lifebelt.tables.reading.prediction_log import LOGGED_ID
from lifebelt.tables.table import Table
from lifebelt.training.columns.identifiers import (
    is_named_like_a_key,
    is_named_like_a_person,
    is_named_like_an_id,
)

Ids = list[str | None]  # by row

_WHOLE_NUMBER = re.compile(r"\A0*(\d+?)(?:\.0+)?\Z")


class JoinIds(NamedTuple):
    records: Ids
    outcomes: Ids
    column: str  # of the records


def guess_id_names(records: Table, candidates: Sequence[str]) -> list[str]:
    """With no model to name the id: which of the outcomes' columns, or the records', may be it."""
    candidates = [name for name in candidates if not name.startswith("Unnamed")] or candidates
    shared = [name for name in candidates if _found(records, [name])]
    if shared:
        return list(filter(is_named_like_an_id, shared)) or shared[:1]
    theirs = next(filter(is_named_like_an_id, candidates), candidates[0])
    return [theirs, *(n for n in records.columns if n != LOGGED_ID and is_named_like_an_id(n))]


def usable_id_names(records: Table, outcomes: Table, names: Sequence[str]) -> Sequence[str]:
    """The model's ids, if the outcomes have one. An id that repeats may be a feature instead."""
    if _found(outcomes, names):
        return names
    shared = [name for name in outcomes.columns if _found(records, [name])]
    return [n for n in shared if is_named_like_a_key(n) or is_named_like_a_person(n)] or names


def ids_to_join(records: Table, outcomes: Table, names: Sequence[str]) -> JoinIds:
    """The ids of both tables, from whichever shared id column matches the most distinct ids."""

    def ids(ours: Sequence[str], theirs: Sequence[str]) -> JoinIds:
        ours = [*ours, LOGGED_ID]
        return JoinIds(_ids(records, ours), _ids(outcomes, theirs), _found(records, ours)[0])

    found = [
        ids([name], [name])
        for name in names
        if _found(outcomes, [name])
        and _found(records, [name, LOGGED_ID] if name == "id" else [name])
    ] or [ids(names, names)]
    found += [JoinIds(_as_numbers(ours), _as_numbers(theirs), name) for ours, theirs, name in found]
    return max(found, key=lambda each: len(set(each.records) & set(each.outcomes) - {None}))


def _as_numbers(ids: Ids) -> Ids:
    """Writes 007 and 7.0 as 7, as pandas may have done, unless that would merge two ids."""
    plain = [each and _WHOLE_NUMBER.sub(r"\1", each) for each in ids]
    return plain if len(set(plain)) == len(set(ids)) else ids


def _found(table: Table, names: Sequence[str]) -> list[str]:
    return [found for found in map(table.column_names.find, names) if found]


def _ids(table: Table, names: Sequence[str]) -> Ids:
    """Each row's id, from the first of the columns `names` in which it has one."""
    columns = [table.columns[found].values() for found in _found(table, names)]
    if not columns:
        raise LifebeltError(f"{table.name} has no column of ids. Name it {listing(names[:1])}.")
    return [
        next((as_text(cell).strip() for cell in cells if not is_blank(cell)), None)
        for cells in zip(*columns, strict=True)
    ]
