"""A user's own table, from which the schema is learnt."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pyarrow

from lifebelt.model.errors import LifebeltError, OptionError
from lifebelt.model.records.fields import category_key
from lifebelt.model.records.names import fold
from lifebelt.model.records.numbers import POINT, marks_that_fit
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt, listing
from lifebelt.tables.cells import Cells
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.reading import DataSource
from lifebelt.tables.reading.prediction_log import LOG_COLUMNS, LOGGED_ID
from lifebelt.tables.table import COLUMNS_LISTED, Table
from lifebelt.training.columns.column import Judgement, TrainingColumn
from lifebelt.training.columns.labels import choose_outcomes, in_earlier_words
from lifebelt.training.columns.leaks import warn_of_leaks
from lifebelt.training.columns.repeats import find_entity, group_copies, note_known_shops
from lifebelt.training.kinds import date, fit_schema, learner_for
from lifebelt.training.kinds.number import number_features, with_decimal_mark
from lifebelt.training.loading.judgements import AS_BEFORE, AS_ID, judge_columns, with_columns
from lifebelt.training.loading.labelled import (
    check_size,
    keep_labelled,
    with_typed_outcomes,
    without_missing_words,
)
from lifebelt.training.loading.per_row import (
    has_weight,
    read_times,
    weights_for_rate,
    with_cost_rule,
)
from lifebelt.training.loading.prepare import Encoded, Roles, prepare
from lifebelt.training.loading.selection import Selection, select_rows
from lifebelt.training.options import TrainingOptions

_ROWS_SAMPLED = 1000


def load_own_table(
    source: DataSource, target: str, options: TrainingOptions, reporter: Reporter, sampled: float
) -> Encoded:
    table, target, set_aside = _read(source, target, options, reporter)
    _check_header(table, target)

    earlier = options.inherited
    if earlier.negative and earlier.positive:
        table = in_earlier_words(table, target, (earlier.negative, earlier.positive))
    positive, negative = choose_outcomes(
        table, target, options.positive, reporter, is_inherited=bool(earlier.positive)
    )
    draft = Schema(
        kind="table",
        target=target,
        positive=positive,
        negative=negative,
        features=(),
        missing=tuple(options.missing),
    )
    table, labels = keep_labelled(table, draft, reporter)
    draft = with_typed_outcomes(draft, table, labels)

    dialect = Dialect.of(source.reading)

    def column(name: str) -> TrainingColumn:
        return TrainingColumn(table, table.find_column(name), labels, reporter, dialect.given_order)

    if options.weight is not None:
        counts = has_weight(column(options.weight))  # a row with no weight stands for nothing
        table, labels = table.where(counts), labels[counts]
    check_size(labels, table.name)

    judgements = judge_columns(table, column, target, set_aside, options, reporter)
    group = options.group
    if group is None and (group := _entity(table, labels, judgements, options, reporter, sampled)):
        set_aside[group] = "group"
        judgements[group] = Judgement("left out: repeated entity", names_rows=True)
    _check_features(table, judgements)
    time = None
    if options.time is not None:
        name = table.find_column(options.time)
        time = replace(column(name), table=table.only(name))
    as_date = date.feature_of(time) if time and date.holds_dates(time) else None
    numeric = (options.weight, options.cost, None if as_date else options.time)
    measures = [table.find_column(name) for name in numeric if name]
    draft, dialect = with_decimal_mark(
        with_columns(draft, judgements), table, dialect, reporter, measures
    )
    table = replace(table, columns=(columns := dict(table.columns)))
    _parse_in_place(columns, number_features(draft), dialect.mark or POINT)
    times = read_times(time, as_date, dialect) if time else None
    if as_date and times is not None:
        draft = date.with_ages(draft, as_date, times)

    encoded = prepare(table, draft, Roles(target, options.weight, group), dialect, reporter)
    rows = encoded.data
    check_size(rows.labels, table.name)
    warn_of_leaks(rows, reporter)
    if rows.groups is None:
        note_known_shops(rows, reporter)
        rows = replace(rows, groups=group_copies(table, rows, sampled))
        if rows.groups is not None:
            copies = len(rows) - 1 - rows.groups.max()
            reporter.note(f"{copies:,} rows are exact copies of another, and share its fold.")
    if options.true_rate is not None:
        rows = replace(rows, weights=weights_for_rate(rows.labels, options.true_rate))
    keys = {"weight": "weight", "group": "group", "time": "time_column"}  # of the schema, by option
    named = {keys[option]: name for name, option in set_aside.items() if option in keys}
    data = replace(
        rows,
        schema=draft.model_copy(update=named),
        times=None if times is None else times[rows.rows],
    )
    encoded = _with_learnt_inputs(replace(encoded, data=data), column)
    data = encoded.data
    data = replace(data, schema=fit_schema(data.schema, data.matrix, data.labels))
    if options.cost is not None and options.false_alarm_cost:
        if table.find_column(options.cost) == target:
            raise OptionError("cost", "names the target; give the column of amounts")
        data = with_cost_rule(data, column(options.cost), options.false_alarm_cost, dialect)
    descriptions = {name: judgement.description for name, judgement in judgements.items()}
    return replace(encoded, data=data, descriptions=descriptions)


def _with_learnt_inputs(encoded: Encoded, column: Callable[[str], TrainingColumn]) -> Encoded:
    """Fills in the inputs that are learnt from the labels, such as a text's score, out of fold."""
    data, schema = encoded.data, encoded.data.schema
    found = {each.name: learner_for(each, column(each.name)) for each in schema.features}
    learners = {name: learner for name, learner in found.items() if learner}
    if not learners:
        return encoded
    features = {each.name: each for each in schema.features}
    places = schema.places()
    matrix, served, expected = data.matrix.copy(), data.matrix.copy(), encoded.unfilled.copy()
    for name, learner in learners.items():
        place, cells = places[name], column(name).factored
        features[name] = features[name].model_copy(update=learner.learnt(data))
        matrix[:, place], _ = learner.codes(data, data.rows[:0])
        served[:, place] = features[name].field().read_column(cells, 0)[0][data.rows]
        # Drift's reference holds the codes that new rows like these will get.
        expected[:, place] = np.where(learner.is_familiar(data), served[:, place], matrix[:, place])
    data = replace(
        data,
        schema=schema.model_copy(update={"features": tuple(features.values())}),
        matrix=matrix,
        learners={places[name]: learner for name, learner in learners.items()},
    )
    return replace(encoded, data=data, unfilled=expected, served=served)


def _parse_in_place(columns: dict[str, Cells], names: Iterable[str], mark: str) -> None:
    """Text takes three times the memory of its numbers, so each column's goes once it is parsed."""
    for name in names:
        if columns[name].is_text and (numbers := columns[name].bare_numbers(mark)) is not None:
            columns[name] = Cells(pyarrow.array(numbers, from_pandas=True))
            pyarrow.default_memory_pool().release_unused()


def _read(
    source: DataSource, target: str, options: TrainingOptions, reporter: Reporter
) -> tuple[Table, str, dict[str, str]]:
    """The table, its target, and the columns that are set aside.

    A log's own columns go, unless an option names one. An id is never a feature.
    """
    selection = Selection.for_training(options)
    selected = select_rows(source, [target], target, None, selection, reporter)
    if selected.counts:
        reporter.note(selected.counts.in_words())
    table = without_missing_words(selected.table, options.missing, reporter)
    target = table.find_column(target)
    named = _set_aside(table, target, options, reporter)
    ids = {selected.id_column}
    if LOGGED_ID in table.columns:
        ids |= {name for name in table.columns if fold(name) == "id"}
    kept = [name for name in table.columns if name not in LOG_COLUMNS or name in (*named, target)]
    as_ids = {name: AS_ID for name in kept if name in ids and name != target}
    return table.only(*kept), target, _left_out_before(table, target, options) | as_ids | named


def _left_out_before(table: Table, target: str, options: TrainingOptions) -> dict[str, str]:
    """Unless the user now gives the column a kind."""
    find, inherited = table.column_names.find, options.inherited
    wanted = {target, *map(find, (*options.types, *options.order))}
    identifier = find(inherited.identifier or "")
    found = filter(None, map(find, inherited.left_out))
    return {
        name: AS_ID if name == identifier else AS_BEFORE for name in found if name not in wanted
    }


def _set_aside(
    table: Table, target: str, options: TrainingOptions, reporter: Reporter
) -> dict[str, str]:
    """The columns that options keep out of the features, each with its option's name."""
    named = [("drop", name) for name in options.drop]
    roles = {"group": options.group, "time": options.time, "weight": options.weight}
    for role in options.inherited.roles:
        if (name := roles[role]) and not table.column_names.find(name):
            raise LifebeltError(
                f"{table.name} has no column {excerpt(name)}, the earlier model's {role}. "
                f"Name another, or go without by {reporter.option(role, '')}."
            )
    named += [(option, name) for option, name in roles.items() if name is not None]
    set_aside = {table.find_column(name): option for option, name in named}
    if target in set_aside:
        option = reporter.option(set_aside[target])
        raise LifebeltError(f"{excerpt(target)} is the target, so {option} cannot leave it out.")
    return set_aside


def _entity(
    table: Table,
    labels: Floats,
    judgements: dict[str, Judgement],
    options: TrainingOptions,
    reporter: Reporter,
    sampled: float,
) -> str | None:
    """The column to fold by. One that the user gave a kind or a role is not it."""
    told = (*options.types, *options.order, options.time, options.weight, options.cost)
    exempt = {table.find_column(name) for name in told if name}
    exempt |= set(filter(None, map(table.column_names.find, options.inherited.kinds)))
    if name := find_entity(table, labels, judgements, exempt, sampled):
        reporter.note(
            f"Rows with the same {excerpt(name)} mostly share an outcome, so it is left out, and "
            "the metrics are for new values of it. To learn from it, give "
            f"{reporter.option('types', {name: 'category'})}."
        )
    return name


def _check_features(table: Table, judgements: dict[str, Judgement]) -> None:
    if not any(judgement.feature for judgement in judgements.values()):
        reasons = [
            f"\n  {excerpt(name)} is {each.description}" for name, each in judgements.items()
        ]
        listed = "".join(reasons[:COLUMNS_LISTED])
        raise LifebeltError(f"{table.name} has no column to learn from.{listed}")


def _check_header(table: Table, target: str) -> None:
    def looks_like_a_value(name: str) -> bool:
        is_fraction = marks_that_fit(name) and not name.isdigit()
        cells = table.columns[name][:_ROWS_SAMPLED].values()
        return bool(is_fraction) or category_key(name) in map(category_key, cells)

    if looks_like_a_value(target):
        values = [name for name in table.columns if looks_like_a_value(name) or name.isdigit()]
        if len(values) > len(table.columns) / 2:
            raise LifebeltError(
                f"The first row of {table.name} looks like data, and not like column names: "
                f"{listing(table.columns, 4)}. Add a header row above it."
            )
