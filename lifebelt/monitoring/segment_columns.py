"""Splits a table's rows by any of its columns, read as a model would read it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.kinds import AnyFeature
from lifebelt.model.kinds.feature import Spelling
from lifebelt.model.kinds.number import NumberFeature
from lifebelt.model.presets import encoder_for
from lifebelt.model.records.fields import category_key
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import UNKNOWN, Floats
from lifebelt.model.wording import as_text, excerpt
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.parsing import parse_codes
from lifebelt.tables.reading.prediction_log import LOGGED_MODEL
from lifebelt.tables.table import Table
from lifebelt.training.columns import identifiers
from lifebelt.training.columns.column import TrainingColumn
from lifebelt.training.dataset import Dataset
from lifebelt.training.kinds import judge
from lifebelt.training.kinds.number import feature_of, holds_numbers
from lifebelt.training.loading.prepare import Roles, prepare
from lifebelt.training.measuring.metrics import Flags, Scores
from lifebelt.training.measuring.segments import (
    POOLED,
    Segmentation,
    Segments,
    measure_segments,
    segment_codes,
)


def segmentations_by(
    names: Sequence[str],
    table: Table,
    data: Dataset,
    dialect: Dialect,
    reporter: Reporter,
) -> dict[str, Segmentation]:
    """`table` is the one that was encoded as `data`."""
    if not names:
        return {}
    schema, labels = data.schema, data.labels
    table = table.where(np.isin(np.arange(len(table)), data.rows))
    # A missing value is a segment of its own, even where the model fills it in.
    codes = schema.codes(prepare(table, schema, Roles(), dialect, Reporter()).unfilled)
    features, encoder = {each.name: each for each in schema.features}, encoder_for(schema)
    segmentations = {}
    for name in map(table.find_column, names):
        # Its reporter is silent, since advice on training does not apply here.
        column = TrainingColumn(table, name, labels, Reporter(), dialect.given_order)
        if feature := features.get(encoder.role_of(name) or ""):
            own = codes[feature.name]
            is_unseen = (own == UNKNOWN) & bool(feature.inputs()[0].categories)
            segmentation = _segment(column, feature, own, is_unseen)
        else:
            segmentation = _segment_other(column, dialect, reporter)
        segmentations[name] = segmentation
    return segmentations


def measure_segmentations(
    segmentations: Mapping[str, tuple[Segmentation, Scores]],
    favourable: str | None,
    reporter: Reporter,
) -> Segments:
    segments = {
        name: measure_segments(scores, segmentation, favourable)
        for name, (segmentation, scores) in segmentations.items()
    }
    for name, (segmentation, _) in segmentations.items():
        if any(s.value == POOLED and 2 * s.rows > len(segmentation.places) for s in segments[name]):
            reporter.warn(
                f"Most rows of {excerpt(name)} are pooled as {POOLED}, since it holds "
                f"{len(segmentation.names):,} different values. Add a column that groups them."
            )
    return segments


def _segment_other(column: TrainingColumn, dialect: Dialect, reporter: Reporter) -> Segmentation:
    """For a column that is not one of the model's features."""
    feature = _recognise(column, dialect, reporter)
    if feature is None:
        return Segmentation([], np.full(len(column.cells), -1))
    if isinstance(feature, NumberFeature):
        dialect = dialect.after_numbers(column.table, {column.name: Spelling()})
        dialect.check_mark(column.table, reporter)
    codes, faults = parse_codes(column.table, column.name, feature.field(), dialect, reporter)
    return _segment(column, feature, codes, np.isin(np.arange(len(codes)), list(faults)))


def _recognise(column: TrainingColumn, dialect: Dialect, reporter: Reporter) -> AnyFeature | None:
    """As in training, except that only an empty column is left out."""
    name = column.name
    is_code = identifiers.is_named_like_an_id(name) or identifiers.is_named_like_a_code(name)
    if not is_code and name != LOGGED_MODEL:  # a model's id may look like a number
        feature = None
        with suppress(LifebeltError):  # a stray value stops training, but is a segment here
            feature = judge(column, None).feature
        if feature and feature.kind != "number":
            return feature
        if column.bare_numbers is not None and np.isinf(column.bare_numbers).any():
            return NumberFeature(name=name)
        if feature or holds_numbers(column):
            own = dialect.after_numbers(column.table, {name: Spelling()})
            return feature_of(TrainingColumn(column.table, name, column.labels, reporter), own)
    return judge(column, "category").feature


def _segment(
    column: TrainingColumn, feature: AnyFeature, codes: Floats, is_unread: Flags
) -> Segmentation:
    """Values that `feature` has no code for, such as new categories, go by their own text."""
    segmentation = segment_codes(feature, np.where(is_unread, np.nan, codes))
    names, places = list(segmentation.names), segmentation.places.copy()
    rows = np.flatnonzero(is_unread)
    texts = [as_text(cell).strip() for cell in column.cells.take(rows).values()]
    place_of: dict[str, int] = {}
    for text, _ in Counter(texts).most_common():  # so that the usual spelling names the segment
        if place_of.setdefault(category_key(text), len(names)) == len(names):
            names.append(text)
    places[rows] = [place_of[category_key(text)] for text in texts]
    return Segmentation(names, places)
