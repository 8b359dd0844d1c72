"""The columns that say which rows belong together, and which came first."""

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.presets import encoder_for
from lifebelt.model.records.dates import write_date
from lifebelt.model.records.fields import category_key
from lifebelt.model.records.numbers import POINT, is_missing
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Feature, Floats, Schema
from lifebelt.tables.cells import is_blank
from lifebelt.tables.records import TableEncoder
from lifebelt.training.columns import dates, numeric
from lifebelt.training.columns.column import TrainingColumn


def read_groups(column: TrainingColumn) -> NDArray[np.intp]:
    """A number for each row's group. A row with none is a group of its own."""
    numbers: dict[str, int] = {}
    by_place = [
        -1 if is_blank(cell) else numbers.setdefault(category_key(cell), len(numbers))
        for cell in column.factored.distinct
    ]
    groups = np.array(by_place, np.intp).take(column.factored.places)
    if blanks := int((groups < 0).sum()):
        column.warn(f"is blank in {blanks:,} rows, so each of those is a group of its own")
        groups[groups < 0] = len(numbers) + np.arange(blanks)
    return groups


def read_times(
    column: TrainingColumn, draft: Schema, decimal: str | None
) -> tuple[Feature, Floats]:
    """The column as a date or a number, and each row's value."""
    for cell in filter(is_missing, column.factored.distinct):
        raise column.error(
            cell, "is missing, but every row needs a time. Fill it in, or remove the row"
        )
    bare = column.cells.bare_numbers(POINT)
    is_date = dates.holds_dates(column) if bare is None else dates.are_compact_dates(bare)
    feature = (dates.as_date(column) if is_date else numeric.as_number(column)).feature
    assert feature is not None
    schema = draft.model_copy(update={"features": (feature,), "input_order": ()})
    alone = column.table.only(column.name)
    batch = TableEncoder(encoder_for(schema), decimal, Reporter()).encode(alone).batch
    for problem in batch.findings.problems():
        message = f"a time must be a date or a number, and this {problem.message}"
        raise column.table.error(problem.row, column.name, message)
    return feature, batch.matrix[:, 0]


def relative_to(time: Feature, times: Floats, draft: Schema) -> Schema:
    """Gives each date its age at the record's time. If there is one, records may give that time."""

    def has_date(feature: Feature) -> bool:
        return feature.dates is not None and feature.dates.kind != "time"

    if time.dates is None or not has_date(time) or not any(map(has_date, draft.features)):
        return draft
    features = []
    for feature in draft.features:
        if feature.dates and has_date(feature):
            aged = feature.dates.model_copy(update={"parts": (*feature.dates.parts, "age")})
            feature = feature.model_copy(update={"dates": aged})
        features.append(feature)
    first, last = (write_date(end, time.dates) for end in (times.min(), times.max()))
    span = time.dates.model_copy(update={"parts": (), "earliest": first, "latest": last})
    return draft.model_copy(
        update={
            "features": tuple(features),
            "time": time.model_copy(update={"dates": span, "fill": last}),
            "ignored": tuple(name for name in draft.ignored if name != time.name),
        }
    )
