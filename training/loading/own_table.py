"""A user's own table, from which the schema is learnt."""

from dataclasses import replace

from lifebelt.model.errors import LifebeltError
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Floats, Schema
from lifebelt.model.wording import excerpt
from lifebelt.tables.reading import Data, read_table
from lifebelt.tables.table import COLUMNS_LISTED, Table
from lifebelt.training.columns import profile
from lifebelt.training.columns.kinds import Verdict, judge
from lifebelt.training.columns.labels import choose_outcomes
from lifebelt.training.columns.leaks import gives_target_away
from lifebelt.training.dataset import Dataset
from lifebelt.training.loading.labelled import check_size, encode_rows, keep_labelled
from lifebelt.training.options import TableOptions


def load_own_table(data: Data, target: str, options: TableOptions, reporter: Reporter) -> Dataset:
    table = read_table(data, [target], reporter)
    target = table.find_column(target)
    dropped = {table.find_column(name) for name in options.drop}
    if target in dropped:
        drop = reporter.option("drop")
        raise LifebeltError(f"{excerpt(target)} is the target, so {drop} cannot leave it out.")

    positive, negative = choose_outcomes(table, target, options.positive, reporter)
    draft = Schema(kind="table", target=target, positive=positive, negative=negative, features=())
    table, labels = keep_labelled(table, draft, reporter)
    check_size(labels, table.name)

    verdicts = _judge_columns(table, labels, target, dropped, reporter)
    draft = _with_columns(draft, verdicts)
    rows = encode_rows(table, labels, draft, options.decimal, reporter)
    check_size(rows.labels, table.name)
    _warn_of_leaks(rows, reporter)
    return replace(
        rows,
        schema=profile.fit_schema(draft, rows.matrix, rows.labels),
        descriptions={name: verdict.description for name, verdict in verdicts.items()},
    )


def _judge_columns(
    table: Table, labels: Floats, target: str, dropped: set[str], reporter: Reporter
) -> dict[str, Verdict]:
    verdicts = {}
    for name in table.columns:
        if name in dropped:
            verdicts[name] = Verdict(f"left out: {reporter.option('drop')}")
        elif name != target:
            verdicts[name] = judge(table, name, labels, reporter)
    if not any(verdict.feature for verdict in verdicts.values()):
        reasons = [f"\n  {excerpt(name)} is {each.description}" for name, each in verdicts.items()]
        listed = "".join(reasons[:COLUMNS_LISTED])
        raise LifebeltError(f"{table.name} has no column to learn from.{listed}")
    return verdicts


def _with_columns(draft: Schema, verdicts: dict[str, Verdict]) -> Schema:
    # Sorted, so that the order of the file's columns does not change the model.
    names = sorted(verdicts, key=lambda name: (name.casefold(), name))
    features = tuple(verdicts[name].feature for name in names if verdicts[name].feature)
    ignored = tuple(name for name in names if not verdicts[name].feature)
    return draft.model_copy(update={"features": features, "ignored": ignored})


def _warn_of_leaks(rows: Dataset, reporter: Reporter) -> None:
    for feature, codes in zip(rows.schema.features, rows.matrix.T, strict=True):
        if gives_target_away(feature, codes, rows.labels):
            reporter.warn(
                f"The column {excerpt(feature.name)} alone gives the target away. Unless it is "
                f"known before the outcome is, leave it out with {reporter.option('drop')}."
            )
