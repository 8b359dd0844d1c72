"""Judges each column of a table, as the options say, and makes a schema of the result."""

from collections.abc import Callable
from dataclasses import replace

from lifebelt.model.errors import OptionError
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.wording import excerpt
from lifebelt.tables.table import Table
from lifebelt.training.columns.column import Judgement, TrainingColumn
from lifebelt.training.columns.identifiers import is_named_like_an_id
from lifebelt.training.kinds import judge
from lifebelt.training.options import TrainingOptions

AS_ID = "id"  # in place of an option's name, for a column that is set aside as the records' id
AS_BEFORE = "as before"  # the same, for one that the earlier model left out


def judge_columns(
    table: Table,
    column: Callable[[str], TrainingColumn],
    target: str,
    set_aside: dict[str, str],
    options: TrainingOptions,
    reporter: Reporter,
) -> dict[str, Judgement]:
    kinds = {table.find_column(name): kind for name, kind in options.types.items()}
    for name in kinds.keys() & {target, *set_aside}:
        raise OptionError("types", f"names {excerpt(name)}, which is the target or is left out")
    orders = {table.find_column(name): order for name, order in options.order.items()}
    for name in orders:
        if name == target or name in set_aside:
            raise OptionError("order", f"names {excerpt(name)}, which is the target or is left out")
        if kinds.setdefault(name, "category") != "category":
            raise OptionError("order", f"makes {excerpt(name)} a category, not a {kinds[name]}")
    for name, kind in options.inherited.kinds.items():
        if found := table.column_names.find(name):
            kinds.setdefault(found, kind)
            if name in options.inherited.orders:
                orders.setdefault(found, options.inherited.orders[name])
        else:
            reporter.warn(f"{table.name} lacks {excerpt(name)}, a feature of the earlier model.")
    judgements = {}
    for name in table.columns:
        if (option := set_aside.get(name)) == AS_ID:
            judgements[name] = Judgement("left out: identifier", names_rows=True)
        elif option == AS_BEFORE:
            judgements[name] = Judgement("left out: as before")
        elif option:
            names_rows = option == "group" or is_named_like_an_id(name)
            judgements[name] = Judgement(
                f"left out: {reporter.option(option)}", names_rows=names_rows
            )
        elif name != target:
            judgements[name] = judge(replace(column(name), order=orders.get(name)), kinds.get(name))
    return judgements


def with_columns(draft: Schema, judgements: dict[str, Judgement]) -> Schema:
    features = tuple(judgement.feature for judgement in judgements.values() if judgement.feature)
    identifiers = [name for name, judgement in judgements.items() if judgement.names_rows]
    # Prefer a column named like an id. Take the index that pandas wrote only as a last resort.
    identifiers.sort(key=lambda name: (name.startswith("Unnamed"), not is_named_like_an_id(name)))
    # Sorted, so that the order of the table's columns does not change the trees.
    input_order = sorted((each.name for each in features), key=lambda name: (name.casefold(), name))
    return draft.model_copy(
        update={
            "features": features,
            "input_order": tuple(input_order),
            "ignored": tuple(
                name for name, judgement in judgements.items() if not judgement.feature
            ),
            "identifier": next(iter(identifiers), None),
        }
    )
