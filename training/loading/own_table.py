"""A user's own table, from which the schema is learnt."""

from dataclasses import replace

from lifebelt.model.errors import LifebeltError, OptionError
from lifebelt.model.records.fields import category_key
from lifebelt.model.records.numbers import COMMA, POINT, marks_that_fit
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Feature, Floats, Schema, Spelling
from lifebelt.model.wording import excerpt, listing
from lifebelt.tables.decimal_mark import DecimalMark
from lifebelt.tables.reading import Data, read_table
from lifebelt.tables.table import COLUMNS_LISTED, Table
from lifebelt.training.columns import profile
from lifebelt.training.columns.column import TrainingColumn, Verdict
from lifebelt.training.columns.identifiers import is_named_like_an_id
from lifebelt.training.columns.kinds import judge
from lifebelt.training.columns.labels import choose_outcomes
from lifebelt.training.columns.leaks import gives_target_away
from lifebelt.training.dataset import Dataset
from lifebelt.training.loading.labelled import check_size, encode_rows, keep_labelled
from lifebelt.training.options import Kind, TableOptions

_ROWS_SAMPLED = 1000


def load_own_table(data: Data, target: str, options: TableOptions, reporter: Reporter) -> Dataset:
    table = read_table(data, [target], reporter)
    target = table.find_column(target)
    dropped = {table.find_column(name) for name in options.drop}
    if target in dropped:
        drop = reporter.option("drop")
        raise LifebeltError(f"{excerpt(target)} is the target, so {drop} cannot leave it out.")

    kinds = {table.find_column(name): kind for name, kind in options.types.items()}
    for name in kinds.keys() & {target, *dropped}:
        raise OptionError("types", f"names {excerpt(name)}, which is the target or is dropped")
    _warn_if_header_is_data(table, target, reporter)

    positive, negative = choose_outcomes(table, target, options.positive, reporter)
    draft = Schema(kind="table", target=target, positive=positive, negative=negative, features=())
    table, labels = keep_labelled(table, draft, reporter)
    check_size(labels, table.name)

    verdicts = _judge_columns(table, labels, target, dropped, kinds, reporter)
    draft = _with_columns(draft, verdicts)
    draft, mark = _with_decimal_mark(draft, table, options.decimal, reporter)
    rows = encode_rows(table, labels, draft, mark, reporter)
    check_size(rows.labels, table.name)
    _warn_of_leaks(rows, reporter)
    return replace(
        rows,
        schema=profile.fit_schema(draft, rows.matrix, rows.labels),
        descriptions={name: verdict.description for name, verdict in verdicts.items()},
    )


def _judge_columns(
    table: Table,
    labels: Floats,
    target: str,
    dropped: set[str],
    kinds: dict[str, Kind],
    reporter: Reporter,
) -> dict[str, Verdict]:
    verdicts = {}
    for name in table.columns:
        if name in dropped:
            verdicts[name] = Verdict(
                f"left out: {reporter.option('drop')}", names_rows=is_named_like_an_id(name)
            )
        elif name != target:
            verdicts[name] = judge(TrainingColumn(table, name, labels, reporter), kinds.get(name))
    if not any(verdict.feature for verdict in verdicts.values()):
        reasons = [f"\n  {excerpt(name)} is {each.description}" for name, each in verdicts.items()]
        listed = "".join(reasons[:COLUMNS_LISTED])
        raise LifebeltError(f"{table.name} has no column to learn from.{listed}")
    return verdicts


def _with_columns(draft: Schema, verdicts: dict[str, Verdict]) -> Schema:
    features = tuple(verdict.feature for verdict in verdicts.values() if verdict.feature)
    identifiers = [name for name, verdict in verdicts.items() if verdict.names_rows]
    # An index that a program added is the last resort, and a column named like an id the first.
    identifiers.sort(key=lambda name: (name.startswith("Unnamed"), not is_named_like_an_id(name)))
    # Sorted, so that the order of the table's columns does not change the trees.
    input_order = sorted((each.name for each in features), key=lambda name: (name.casefold(), name))
    return draft.model_copy(
        update={
            "features": features,
            "input_order": tuple(input_order),
            "ignored": tuple(name for name, verdict in verdicts.items() if not verdict.feature),
            "identifier": next(iter(identifiers), None),
        }
    )


def _with_decimal_mark(
    draft: Schema, table: Table, given: str | None, reporter: Reporter
) -> tuple[Schema, str]:
    """Settles the table's decimal mark, and notes it on each number whose text depends on it."""
    settler = DecimalMark(given, reporter)
    numeric = [feature.name for feature in draft.features if feature.type == "number"]
    settler.settle(table, dict.fromkeys(numeric, Spelling()), may_stop=True)
    mark = settler.mark or POINT

    def noted(feature: Feature) -> Feature:
        cells = table.columns[feature.name]
        if feature.type != "number":
            return feature
        has_comma = len(cells.rows_matching(COMMA)) > 0
        grouped = has_comma if mark == POINT else len(cells.rows_matching(r"\d\.\d")) > 0
        if not has_comma and not grouped:
            return feature
        spelling = feature.spelling.model_copy(update={"decimal": mark, "grouped": grouped})
        return feature.model_copy(update={"spelling": spelling})

    return draft.model_copy(update={"features": tuple(map(noted, draft.features))}), mark


def _warn_if_header_is_data(table: Table, target: str, reporter: Reporter) -> None:
    def looks_like_a_value(name: str) -> bool:
        is_fraction = marks_that_fit(name) and not name.isdigit()
        cells = table.columns[name][:_ROWS_SAMPLED].values()
        return bool(is_fraction) or category_key(name) in map(category_key, cells)

    if looks_like_a_value(target):
        values = [name for name in table.columns if looks_like_a_value(name) or name.isdigit()]
        if len(values) > len(table.columns) / 2:
            reporter.warn(
                f"The first row of {table.name} looks like data, and not like column names: "
                f"{listing(table.columns, 4)}. If so, add a header row above it."
            )


def _warn_of_leaks(rows: Dataset, reporter: Reporter) -> None:
    codes = rows.schema.codes(rows.matrix)
    for feature in rows.schema.features:
        if gives_target_away(feature, codes[feature.name], rows.labels):
            reporter.warn(
                f"The column {excerpt(feature.name)} alone gives the target away. Unless it is "
                f"known before the outcome is, leave it out with {reporter.option('drop')}."
            )
