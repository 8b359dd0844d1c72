"""Reads and encodes the labelled rows of an evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.predictor import Predictor
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt
from lifebelt.monitoring.external import AnyModel, faults_of
from lifebelt.monitoring.own_weights import own_weight_column
from lifebelt.monitoring.refusals import BadCells, Refusals, first_error, refused_cells
from lifebelt.monitoring.score_column import ScoreColumn
from lifebelt.monitoring.served import LoggedModels
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.misfit import FitCheck
from lifebelt.tables.periods import Every
from lifebelt.tables.reading import DataSource
from lifebelt.tables.records import TableEncoder
from lifebelt.tables.table import Table
from lifebelt.training.dataset import Dataset
from lifebelt.training.loading.labelled import keep_labelled, labels_for
from lifebelt.training.loading.late_labels import JoinCounts
from lifebelt.training.loading.prepare import Roles, prepare
from lifebelt.training.loading.selection import Selected, Selection, select_rows


@dataclass(frozen=True)
class LabelledRows:
    table: Table
    dialect: Dialect
    datasets: Sequence[Dataset]  # the same rows of `table`, as each model encodes them
    times: Floats | None  # of those rows
    counts: JoinCounts | None  # if the outcomes came from a table of their own
    refusals: Refusals
    without_outcome: int  # records, which are not in `table`
    unlabelled_times: Floats  # of those among them whose outcome is blank


def select_for(
    model: Predictor | ScoreColumn, source: DataSource, selection: Selection, reporter: Reporter
) -> tuple[AnyModel, Selected]:
    """The rows to evaluate. With a column of scores, only they can say what the outcomes are."""
    if isinstance(model, Predictor):
        schema, known = model.schema, model.encoder.roles.meanings
        return model, select_rows(source, known, schema.target, schema, selection, reporter)
    expected = [model.probability, model.target]
    selection = replace(selection, positive=model.positive)
    selected = select_rows(source, expected, model.target, None, selection, reporter)
    return model.model_for(selected.table, reporter), selected


def read_rows(
    predictors: Sequence[AnyModel],
    selected: Selected,
    dialect: Dialect,
    every: Every | None,
    weight: str | None,
    group: str | None,
    reporter: Reporter,
) -> LabelledRows:
    ours, schema = predictors[0], predictors[0].schema
    models = LoggedModels()
    models.add(selected.table)
    for note in models.notes(schema):
        reporter.warn(note)

    table, labels = keep_labelled(selected.table, schema, reporter)
    for other in predictors[1:]:
        if not np.array_equal(labels_for(table, schema.target, other.schema), labels):
            raise LifebeltError(
                f"One model predicts {excerpt(schema.positive)} and the other "
                f"{excerpt(other.schema.positive)}. Train them with the same positive outcome."
            )
    for each in predictors:
        FitCheck(each.encoder, each.odd_shares(), reporter).check(table)
    roles = _roles(table, [each.schema for each in predictors], weight, group, reporter)
    has_label = ~np.isnan(labels_for(selected.table, schema.target, schema))
    times = None if selected.times is None else selected.times[has_label]
    refusals = Refusals(every, score=ours.score)
    refused = _refused(predictors, table, dialect, refusals)
    refusals.add(len(table), refused, times)
    refusals.report(reporter)
    is_valid = ~np.isin(np.arange(len(table)), list(refused))
    table = table.where(is_valid)
    datasets, dialect = _prepare_for_each(predictors, table, roles, dialect, reporter)
    times = None if times is None else times[is_valid][datasets[0].rows]
    counts = selected.counts
    without_outcome = int((~has_label).sum()) + (counts.records_unmatched if counts else 0)
    blank = np.empty(0) if selected.times is None else selected.times[~has_label]
    return LabelledRows(table, dialect, datasets, times, counts, refusals, without_outcome, blank)


def _refused(
    predictors: Sequence[AnyModel], table: Table, dialect: Dialect, refusals: Refusals
) -> BadCells:
    """By either model. If a cell is ambiguous, or every row is refused, `prepare` will stop."""
    cells: BadCells = {}
    for each in predictors:
        encoder = TableEncoder(each.encoder, dialect, Reporter())
        is_settled = encoder.look_at(table)
        faults = faults_of(each, table, encoder, encoder.encode(table.widened(each.exact_float32)))
        if not is_settled and any(fault.kind == "unreadable" for fault in faults):
            return {}
        cells = refused_cells(table, encoder, faults) | cells
        refusals.first = refusals.first or first_error(table, encoder, faults)
    return cells if len(cells) < len(table) else {}


def _prepare_for_each(
    predictors: Sequence[AnyModel],
    table: Table,
    roles: Roles,
    dialect: Dialect,
    reporter: Reporter,
) -> tuple[list[Dataset], Dialect]:
    """The rows that every model can score, as each one encodes them."""
    model, *others = predictors
    first = prepare(table.widened(model.exact_float32), model.schema, roles, dialect, reporter)
    FitCheck(model.encoder, model.odd_shares(), reporter).report_warnings(
        first.warnings, len(table)
    )
    datasets, roles = [first.data], replace(roles, group=None)
    for other in others:
        widened = table.widened(other.exact_float32)
        datasets.append(prepare(widened, other.schema, roles, first.dialect, reporter).data)
    shared = np.intersect1d(first.data.rows, datasets[-1].rows)
    if not len(shared):
        raise LifebeltError(f"{table.name} has no row that both models can score.")
    datasets = [each.take(np.isin(each.rows, shared)) for each in datasets]
    return [replace(each, groups=datasets[0].groups) for each in datasets], first.dialect


def _roles(
    table: Table,
    schemas: Sequence[Schema],
    weight: str | None,
    group: str | None,
    reporter: Reporter,
) -> Roles:
    """Weights and groups default to the models' own."""
    if weight is None and (weight := own_weight_column(table, schemas[0])):
        reporter.note(f"The rows are weighted by {excerpt(weight)}, as in training.")
    own_groups = (table.column_names.find(each.group or "") for each in schemas)
    group = group if group is not None else next(filter(None, own_groups), None)
    return Roles(schemas[0].target, weight, group)
