"""From a user's own LightGBM or XGBoost model, and a sample of its rows, to a model file."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lifebelt.model import file
from lifebelt.model.drift.reference import reference_of
from lifebelt.model.errors import LifebeltError
from lifebelt.model.file import ModelFile
from lifebelt.model.kinds.feature import Feature
from lifebelt.model.metrics import Metrics
from lifebelt.model.odds import sigmoid
from lifebelt.model.outcomes import with_outcome_values
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.fields import category_key
from lifebelt.model.records.names import free_names
from lifebelt.model.records.numbers import is_bare_number
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.wording import as_text, excerpt
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.reading import DataSource
from lifebelt.tables.table import Table
from lifebelt.training.columns.column import Judgement, TrainingColumn
from lifebelt.training.columns.identifiers import is_named_like_an_id
from lifebelt.training.columns.labels import choose_outcomes, with_favourable
from lifebelt.training.dataset import Dataset
from lifebelt.training.importing import checks
from lifebelt.training.importing.categories import assign_categories
from lifebelt.training.importing.columns import as_feature, booster_columns, sample_names
from lifebelt.training.importing.libraries import read_source
from lifebelt.training.importing.source import UsersBooster
from lifebelt.training.importing.xgboost.categories import with_categories
from lifebelt.training.importing.xgboost.reading import XGBoostModel
from lifebelt.training.kinds import fit_schema, number
from lifebelt.training.kinds.number import with_decimal_mark
from lifebelt.training.loading.judgements import with_columns
from lifebelt.training.loading.labelled import keep_labelled, with_typed_outcomes
from lifebelt.training.loading.prepare import Roles, prepare
from lifebelt.training.loading.reason_codes import with_reason_codes
from lifebelt.training.measuring.learnt import with_learnt
from lifebelt.training.measuring.metrics import Scores
from lifebelt.training.options import TrainingOptions
from lifebelt.training.trainer import default_name, provenance_of

_STANDARD_ERRORS = 2.5
_DIRECTIONS = {"1": "increasing", "-1": "decreasing"}
_PARAMETERS_KEPT = ("boosting", "objective", "num_leaves", "learning_rate", "scale_pos_weight")


def import_model(
    model: Any,
    sample: DataSource,
    options: TrainingOptions,
    init_score: float | None,
    missing: float | None,
    reporter: Reporter,
) -> ModelFile:
    source = read_source(model, missing, reporter)
    if init_score is None:
        init_score = source.init_score
    if options.beta is None:
        options = options.model_copy(update={"beta": checks.own_beta(source, init_score, reporter)})
    table = sample.read([*source.names, options.target or ""], reporter).widened(exact=True)
    if not len(table):
        raise LifebeltError(f"{table.name} has no rows of data.")
    has_labels = options.target is not None
    draft = with_outcome_values(_outcomes(source, table, options, reporter), source.classes)
    labels = np.full(len(table), np.nan)
    if has_labels:
        table, labels = keep_labelled(table, draft, reporter)
        draft = with_typed_outcomes(draft, table, labels)

    names = sample_names(source, table, draft.target if has_labels else None)
    samples = [TrainingColumn(table, name, labels, reporter) for name in names]
    if isinstance(source, XGBoostModel):
        source, categories = with_categories(source, samples, sample.data)
        columns = booster_columns(source, samples)
    else:
        columns = booster_columns(source, samples)
        categories = assign_categories(columns, source.pandas_categories)
    lists = dict(zip(names, categories, strict=True))
    judgements = {
        name: Judgement("left out: not in the model", names_rows=is_named_like_an_id(name))
        for name in table.columns
        if name != draft.target
    }
    judgements |= {each.sample.name: as_feature(each, lists[each.sample.name]) for each in columns}
    draft = with_columns(draft, judgements).model_copy(update={"input_order": tuple(names)})
    draft = _with_missing_words(draft, source)
    draft = with_favourable(draft, options.favourable)
    draft = with_reason_codes(draft, options, reporter)
    draft, dialect = with_decimal_mark(draft, table, Dialect.of(sample.reading), reporter)
    rows = prepare(table, draft, Roles(options.target), dialect, reporter).data
    spans = {column.sample.name: column.span for column in columns}
    rows = replace(rows, schema=_profiled(rows, spans, source))

    contents = _unmeasured(source, rows, options, init_score)
    predictor = Predictor(file.dump(contents), Path("imported"))
    totals = predictor.scorer.totals(rows.matrix)
    checks.check_answers(source, table, rows, lists, totals, reporter)
    log_odds = contents.base_log_odds + totals
    probability = sigmoid(log_odds)
    flagged = probability >= predictor.threshold
    metrics = _measure(Scores(rows, log_odds, flagged), options, reporter) if has_labels else None
    reporter.columns = {name: judgement.description for name, judgement in judgements.items()}
    distributions = reference_of(rows.schema, rows.matrix, None, probability, None, flagged)
    measured = contents.model_copy(update={"metrics": metrics, "distributions": distributions})
    return with_learnt(measured, rows)


def _outcomes(
    source: UsersBooster, table: Table, options: TrainingOptions, reporter: Reporter
) -> Schema:
    """A schema with the target and its two outcomes. The positive one is the model's class 1."""
    target = table.find_column(options.target) if options.target is not None else None
    if len(source.classes) == 2:
        negative, positive = map(as_text, source.classes)
        if options.positive and category_key(options.positive) != category_key(positive):
            raise LifebeltError(
                f"The estimator predicts {excerpt(positive)}, its `classes_[1]`. "
                f"Leave out {reporter.option('positive')}."
            )
    elif target is None:
        positive = options.positive or "1"
        negative = "0" if positive == "1" else f"not {positive}"
    elif options.positive is not None:
        positive, negative = choose_outcomes(table, target, options.positive, reporter)
    else:
        outcomes = choose_outcomes(table, target, None, Reporter())
        # As scikit-learn sorts its classes.
        negative, positive = sorted(
            outcomes, key=float if all(map(is_bare_number, outcomes)) else str
        )
        reporter.note(
            f"The positive outcome is {excerpt(positive)}, the later in sorted order. "
            f"If the model's class 1 is the other, give {reporter.option('positive', negative)}."
        )
    [unused] = free_names(["outcome"], table.columns, category_key)
    return Schema(
        kind="table", target=target or unused, positive=positive, negative=negative, features=()
    )


def _with_missing_words(schema: Schema, source: UsersBooster) -> Schema:
    if {schema.positive, schema.negative} & set(source.missing_words):
        raise LifebeltError(
            f"The model's `missing`, {source.missing_words[0]}, is also an outcome in the sample. "
            "Write the outcomes as 0 and 1."
        )
    return schema.model_copy(update={"missing": source.missing_words})


def _profiled(rows: Dataset, spans: dict[str, Any], source: UsersBooster) -> Schema:
    """The sample's ranges and examples, with no fill-in, since LightGBM has none."""
    schema = fit_schema(rows.schema, rows.matrix, rows.labels)
    constraints = source.parameters.get("monotone_constraints", "").split(",")
    directions = dict(zip(spans, map(_DIRECTIONS.get, constraints), strict=False))

    numbers, codes = set(number.number_features(schema)), schema.codes(rows.matrix)

    def finished(feature: Feature) -> Feature:
        update: dict[str, Any] = {"fill": None}
        # XGBoost takes a constraint on a column of categorical splits, which has no order.
        if getattr(feature, "encoding", None) != "native":
            update["monotone"] = directions.get(feature.name)
        if feature.name in numbers and (span := spans[feature.name]):
            # The booster remembers training's range, which may be wider than the sample's.
            update |= number.fit(feature, np.append(codes[feature.name], span))
        return feature.model_copy(update=update)

    return schema.model_copy(update={"features": tuple(map(finished, schema.features))})


def _unmeasured(
    source: UsersBooster, rows: Dataset, options: TrainingOptions, init_score: float
) -> ModelFile:
    has_labels = not np.isnan(rows.labels).any()
    method = "the sample given at import, which the model may have been fitted on"
    parameters = source.parameters
    method = method if has_labels else "nothing: the sample had no target"
    kept = {name: parameters[name] for name in _PARAMETERS_KEPT if name in parameters}
    return ModelFile(
        name=options.name or default_name(rows.schema),
        beta=options.loss_beta,
        threshold=options.threshold,
        base_log_odds=init_score - math.log(options.loss_beta),
        booster=source.text,
        schema=rows.schema,
        metrics=None,
        baseline_metrics=None,
        provenance=provenance_of(rows, options, method, kept, imported=True),
    )


def _measure(scores: Scores, options: TrainingOptions, reporter: Reporter) -> Metrics:
    rows, metrics = scores.data, scores.metrics()
    # The AUC's standard error under chance, as in the rank-sum test.
    positives = rows.labels.sum()
    error = math.sqrt((len(rows) + 1) / max(12 * positives * (len(rows) - positives), 1))
    if metrics.auc is not None and metrics.auc < 0.5 - _STANDARD_ERRORS * error:
        other = reporter.option("positive", rows.schema.negative)
        raise LifebeltError(
            f"Nothing was imported: on the sample the AUC is {metrics.auc:.3f}, which is worse "
            f"than chance. If the model predicts the other outcome, give {other}."
        )
    checks.warn_of_shift(rows.labels, scores.log_odds, options.loss_beta, reporter)
    return metrics
