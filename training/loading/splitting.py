"""The columns that say which rows belong together, and which came first."""

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.presets import encoder_for
from lifebelt.model.records.fields import category_key
from lifebelt.model.records.numbers import is_missing
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats
from lifebelt.tables.cells import is_blank
from lifebelt.tables.records import TableEncoder
from lifebelt.training.columns.column import TrainingColumn
from lifebelt.training.kinds import date, number


def read_groups(column: TrainingColumn) -> NDArray[np.intp]:
    """A number for each row's group. A row with a blank is a group of its own."""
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


def read_times(column: TrainingColumn, draft: Schema, decimal: str | None) -> tuple[Schema, Floats]:
    """Each row's time, as a date or a number. With a date, the schema's dates gain their ages."""
    for cell in filter(is_missing, column.factored.distinct):
        raise column.error(
            cell, "is missing, but every row needs a time. Fill it in, or remove the row"
        )
    as_date = date.feature_of(column) if date.holds_dates(column) else None
    feature = as_date or number.build(column).feature
    schema = draft.model_copy(update={"features": (feature,), "input_order": ()})
    alone = column.table.only(column.name)
    batch = TableEncoder(encoder_for(schema), decimal, Reporter()).encode(alone)
    for problem in batch.findings.problems():
        message = f"a time must be a date or a number, and this {problem.message}"
        raise column.table.error(problem.row, column.name, message)
    times = batch.matrix[:, 0]
    return date.with_ages(draft, as_date, times) if as_date else draft, times
