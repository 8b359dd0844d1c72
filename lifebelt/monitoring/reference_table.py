"""A table that drift is measured against, in place of a model's training rows."""

from dataclasses import dataclass, replace

import numpy as np

from lifebelt.model.decision import DecisionRule
from lifebelt.model.drift.reference import reference_of
from lifebelt.model.drift.result import FEWEST_ROWS
from lifebelt.model.errors import LifebeltError, OptionError
from lifebelt.model.records.fields import category_key
from lifebelt.model.records.names import LIKELY_SLIP, nearest
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.wording import excerpt, listing
from lifebelt.monitoring.external import DEFAULT_THRESHOLD, ExternalModel, with_score
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.reading import DataSource
from lifebelt.tables.reading.prediction_log import LOG_COLUMNS, without_what_ifs
from lifebelt.tables.records import TableEncoder
from lifebelt.tables.table import Table
from lifebelt.training.columns.column import Judgement, TrainingColumn
from lifebelt.training.kinds import date, fit_schema
from lifebelt.training.kinds.number import with_decimal_mark
from lifebelt.training.loading.judgements import judge_columns, with_columns
from lifebelt.training.loading.labelled import without_missing_words
from lifebelt.training.loading.per_row import has_weight, read_times
from lifebelt.training.loading.prepare import Roles, prepare
from lifebelt.training.options import TrainingOptions

_TARGET_NAMES = ("target", "label", "y")
_PRESUMED_TARGET = Judgement("taken to be the target")


@dataclass(frozen=True)
class ReferenceTable:
    source: DataSource
    probability: str | None
    options: TrainingOptions  # its drop, types, missing, weight, time and threshold

    def __post_init__(self) -> None:
        if self.options.threshold is not None and self.probability is None:
            raise OptionError("threshold", "applies to scores, so name their column too")
        if "text" in self.options.types.values():
            raise OptionError("types", "cannot be text here: only a model can score a text")

    def read(self, reporter: Reporter) -> Table:
        expected = [*self.options.drop, *filter(None, [self.probability])]
        table = without_what_ifs(self.source.read(expected, reporter))
        table = without_missing_words(table, self.options.missing, reporter)
        if self.options.weight is not None:
            table = table.where(has_weight(self._column(table, self.options.weight, reporter)))
        if len(table) < FEWEST_ROWS:
            raise LifebeltError(
                f"{table.name} has {len(table):,} rows, and a reference needs {FEWEST_ROWS} to "
                "tell drift from chance."
            )
        return table

    def model_for(self, table: Table, data: Table, reporter: Reporter) -> ExternalModel:
        """`table` is what `read` gave, and `data` the first chunk of the rows to compare."""
        options, find = self.options, table.column_names.find
        score = None if self.probability is None else data.find_column(self.probability)
        own_score = find(score) if score else None
        judgements = self._judge(table, data, own_score, reporter)
        left_out = [
            f"{excerpt(name)} ({each.description.removeprefix('left out: ')})"
            for name, each in judgements.items()
            if not each.feature
        ]
        notes = [f"Not compared: {', '.join(left_out)}."] if left_out else []
        if score and not own_score:
            notes.append(f"The scores are not compared, since {table.name} has none.")
        doubt = _doubt(judgements, data, reporter)
        schema, dialect = self._draft(table, judgements, own_score, reporter)
        if not schema.features:
            schema = with_score(schema, own_score)  # the scores alone then decide the status
        if not schema.features:
            raise LifebeltError(" ".join([f"{table.name} has no column to compare.", *notes]))

        threshold = DEFAULT_THRESHOLD if options.threshold is None else options.threshold
        unused, rule = (*schema.ignored, *options.drop), DecisionRule(threshold)
        schema = schema.model_copy(update={"ignored": ()})
        model = ExternalModel(table.name, schema, own_score, rule, unused=unused, notes=notes)
        table = _scored_rows(table, model, dialect, reporter)
        roles = Roles(weight=schema.weight)
        encoded = prepare(table, model.encoder.schema, roles, dialect, reporter)
        rows, weights = encoded.data, encoded.data.unit_weights()
        scores = rows.schema.codes(rows.matrix)[own_score] if own_score else None
        flagged = None if scores is None else scores >= threshold
        return replace(
            model,
            schema=fit_schema(schema, rows.matrix, rows.labels),
            score=own_score or score,
            doubt=doubt,
            distributions=reference_of(schema, encoded.unfilled, weights, scores, weights, flagged),
        )

    def _column(self, table: Table, name: str, reporter: Reporter) -> TrainingColumn:
        no_labels, order = np.full(len(table), np.nan), Dialect.of(self.source.reading).given_order
        return TrainingColumn(table, table.find_column(name), no_labels, reporter, order)

    def _judge(
        self, table: Table, data: Table, score: str | None, reporter: Reporter
    ) -> dict[str, Judgement]:
        """Each column as training would take it, but for the target, which `data` lacks."""
        options, find = self.options, table.column_names.find
        aside = {
            table.find_column(name): "drop"
            for name in options.drop
            if find(name) or not data.column_names.find(name)
        }
        aside |= {name: "time" for name in [find(options.time or "")] if name}
        aside |= {table.find_column(name): "weight" for name in [options.weight] if name}
        if score in aside:
            raise OptionError(aside[score], "names the column of scores")
        table = table.only(*(n for n in table.columns if n in aside or n not in LOG_COLUMNS))

        def column(name: str) -> TrainingColumn:
            return self._column(table, name, reporter)

        judgements = judge_columns(table, column, score or "", aside, options, reporter)
        absent = [n for n, v in judgements.items() if v.feature and not data.column_names.find(n)]
        lacking = (n for n in (*absent, *aside) if not data.column_names.find(n))
        binary = [n for n in lacking if len(set(map(category_key, column(n).present))) == 2]
        new = [name for name in data.columns if not find(name)]
        # It is no target if a dropped column may be that, or if it seems only to be misspelt.
        if len(absent) == 1 and binary == absent and not nearest(absent[0], new, LIKELY_SLIP):
            judgements[absent[0]] = _PRESUMED_TARGET
        elif absent:
            raise LifebeltError(
                f"{data.name} lacks these columns of the reference: {listing(absent)}. Rename or "
                f"add each, or leave it out with {reporter.option('drop')}."
            )
        return judgements

    def _draft(
        self, table: Table, judgements: dict[str, Judgement], score: str | None, reporter: Reporter
    ) -> tuple[Schema, Dialect]:
        options, find = self.options, table.column_names.find
        weight, time = find(options.weight or ""), find(options.time or "")
        blank = Schema(
            kind="table",
            target="",
            positive="positive",
            negative="negative",
            features=(),
            missing=tuple(options.missing),
            weight=weight,
        )
        draft, dialect = with_decimal_mark(
            with_columns(blank, judgements),
            table,
            Dialect.of(self.source.reading),
            reporter,
            filter(None, [weight, score]),
        )
        has_dates = any(each.kind == "date" for each in draft.features)
        if has_dates and time and date.holds_dates(column := self._column(table, time, reporter)):
            feature = date.feature_of(column)
            draft = date.with_ages(draft, feature, read_times(column, feature, dialect))
        return draft, dialect


def _doubt(judgements: dict[str, Judgement], data: Table, reporter: Reporter) -> str | None:
    """Nothing but its name tells an absent target from a yes/no feature that was lost."""
    for name, judgement in judgements.items():
        if judgement is _PRESUMED_TARGET and name.casefold() not in _TARGET_NAMES:
            doubt = (
                f"{data.name} lacks {excerpt(name)}. If that is the target, give "
                f"{reporter.option('drop', name)}. If it is a feature, restore it."
            )
            reporter.warn(doubt)
            return doubt
    return None


def _scored_rows(table: Table, model: ExternalModel, dialect: Dialect, reporter: Reporter) -> Table:
    if model.score is None:
        return table
    encoder = TableEncoder(model.encoder, dialect, Reporter())
    encoder.look_at(table)
    faults = model.checked_faults(table, encoder, encoder.encode(table))
    is_blank = np.isin(np.arange(len(table)), [f.row for f in faults if f.field == model.score])
    if len(table) - is_blank.sum() < FEWEST_ROWS:
        raise LifebeltError(
            f"{table.name} has under {FEWEST_ROWS} scores in {excerpt(model.score)}. Fill that "
            "column in, or remove it."
        )
    if is_blank.any():
        reporter.warn(f"Left out {is_blank.sum():,} rows of {table.name} with no score.")
    return table.where(~is_blank)
