"""Recognises each column of a training table as one kind, and fits its feature."""

import numpy as np

from lifebelt.model.kinds import AnyFeature
from lifebelt.model.kinds.feature import Feature
from lifebelt.model.schema import Example, Schema
from lifebelt.model.values import Floats, Value
from lifebelt.training.columns.column import Judgement, TrainingColumn, missing_note
from lifebelt.training.columns.one_hot import one_hot_sets
from lifebelt.training.dataset import Learner
from lifebelt.training.kinds import boolean, category, date, number, text

# The registry. A column is offered to the kinds in this order, and the last one takes any column.
_KINDS = {
    "boolean": boolean.KIND,
    "date": date.KIND,
    "number": number.KIND,
    "text": text.KIND,
    "category": category.KIND,
}


def judge(column: TrainingColumn, told: str | None) -> Judgement:
    """`told` is the kind that the user says the column is, which overrides any judgement."""
    judgement = _recognise(column) if told is None else _build(column, told)
    feature = judgement.feature
    if feature and feature.spelling.missing and not _KINDS[feature.kind].keeps_missing_words:
        rows = column.counts.total() - sum(column.present.values())
        column.reporter.note(missing_note(column.name, feature.spelling.missing, rows))
    return judgement


def _recognise(column: TrainingColumn) -> Judgement:
    answers = (kind.recognise(column) for kind in _KINDS.values())
    return next(each for each in answers if isinstance(each, Judgement))


def _build(column: TrainingColumn, told: str) -> Judgement:
    kind = _KINDS[told]
    if column.counts if kind.keeps_missing_words else column.present:
        return kind.build(column)
    column.warn(f"has no value, so it cannot be a {told}")
    return column.leave_out("empty")


def learner_for(feature: Feature, column: TrainingColumn) -> Learner | None:
    make = _KINDS[feature.kind].learner
    return make(column) if make else None


def fit_schema(draft: Schema, matrix: Floats, labels: Floats) -> Schema:
    """Fits every feature to the encoded training rows, and adds examples."""
    codes = draft.codes(matrix)
    features = tuple(fit_feature(feature, codes[feature.name]) for feature in draft.features)
    time = {draft.time.name: draft.time.fill} if draft.time else {}
    # Made of medians, so that the model file holds nobody's real record.
    examples = tuple(
        Example(
            label=label,
            record={each.name: _example(each, codes[each.name][rows]) for each in features} | time,
        )
        for label, rows in (
            ("Typical row", np.ones(len(labels), bool)),
            (f"Typical for {draft.positive}", labels == 1),
            (f"Typical for {draft.negative}", labels == 0),
        )
        if rows.any()
    )
    sets = one_hot_sets(draft, matrix)
    return draft.model_copy(
        update={"features": features, "one_hot_sets": sets, "examples": examples}
    )


def fit_feature(feature: AnyFeature, codes: Floats) -> AnyFeature:
    """Adds what the training rows show: the feature's range, and its fill-in value."""
    learnt = _KINDS[feature.kind].fit(feature, codes)
    # LightGBM reads a missing value as 0 unless training had one, so such a feature is filled in.
    if not feature.required and feature.fill is None and not np.isnan(codes).any():
        learnt.setdefault("fill", typical(feature, codes))
    return feature.model_copy(update=learnt)


def _example(feature: Feature, codes: Floats) -> Value | None:
    if feature.spelling.layout and not np.isnan(codes).all():
        # The mean of the two middle amounts could hold half a cent.
        return feature.value(float(np.nanquantile(codes, 0.5, method="lower")))
    return typical(feature, codes)


def typical(feature: Feature, codes: Floats) -> Value | None:
    """The most common category, or else the median. None when no row has a value."""
    is_listed = bool(feature.inputs()[0].categories)
    present = codes[codes >= 0] if is_listed else codes[~np.isnan(codes)]
    if not len(present):
        return None
    if is_listed:
        return feature.value(float(np.bincount(present.astype(np.intp)).argmax()))
    return feature.value(float(np.median(present / 2) * 2))  # halved, so that it cannot overflow
