"""The columns that scoring adds to a table. They follow from the fields of `Predictions`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_origin

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lifebelt.model.answer_field import AnswerField
from lifebelt.model.explanations.reason_codes import ReasonCode
from lifebelt.model.explanations.reasons import MOST_REASONS
from lifebelt.model.json_text import to_json
from lifebelt.model.options import Options
from lifebelt.model.predictions import FIELDS
from lifebelt.model.records.names import fold, free_names
from lifebelt.model.schema import Schema
from lifebelt.tables.cells import Cells
from lifebelt.tables.lookahead import held_until
from lifebelt.tables.table import Table

Answers = Mapping[AnswerField[Any], Any]  # by field: a column, with a value per valid row
Arrays = dict[str, Any]  # by column: an Arrow array


def result_fields(schema: Schema, options: Options) -> list[AnswerField[Any]]:
    varying = ["threshold"] if schema.cost else []
    lacking = [] if schema.reason_codes else ["reason_codes"]
    fields = (field for field in FIELDS if field.name not in lacking)
    return [field for field in fields if field.in_files & options.explain or field.name in varying]


@dataclass(frozen=True)
class RowResults:
    """The results for a run of rows: an answer for each valid row, an error for each other."""

    answers: Answers
    valid: NDArray[np.bool_]
    errors: Sequence[str]  # one per row that is not valid
    features: Sequence[str]
    trees: int

    def nested(self) -> dict[str, Sequence[Any]]:
        """One column per field, with lists and objects left nested, for JSON output."""
        columns = {
            field.name: _with_nones(values, self.valid) for field, values in self.answers.items()
        }
        return {**columns, "error": _with_nones(self.errors, ~self.valid)}

    def flat(self) -> Arrays:
        """Arrow arrays of numbers or text. A field with several values gets several columns."""
        columns = {}
        for field, values in self.answers.items():
            for name, array in self._spread(field, values).items():
                columns[name] = _with_nulls(array, self.valid)
        return {**columns, "error": _with_nulls(pa.array(self.errors, pa.string()), ~self.valid)}

    def _spread(self, field: AnswerField[Any], values: Any) -> Arrays:
        if field.json_type is float:
            return {field.name: pa.array(values, pa.float64())}
        if field.json_type is str:
            return {field.name: pa.array(values, pa.string())}
        if not field.spread:
            return {field.name: pa.array([to_json(value) for value in values], pa.string())}
        if field.json_type == list[ReasonCode]:
            return _phrases(field.spread, values)
        keys: Sequence[object] = range(self.trees)
        if get_origin(field.json_type) is dict:
            keys = self.features
            values = [[by_feature[name] for name in keys] for by_feature in values]
        columns = np.array(values, np.float64).reshape(-1, len(keys)).T
        return {f"{field.spread}{key}": pa.array(columns[place]) for place, key in enumerate(keys)}


def _phrases(prefix: str, values: Any) -> Arrays:
    """A column for each place, which is null where a record has fewer reason codes."""
    records = msgspec.convert(values, list[list[ReasonCode]])  # a service's come as dicts
    phrases = [[f"{each.code}: {each.text}" for each in record] for record in records]
    return {
        f"{prefix}{place + 1}": pa.array(
            [each[place] if place < len(each) else None for each in phrases], pa.string()
        )
        for place in range(MOST_REASONS)
    }


def _with_nones(values: Any, present: NDArray[np.bool_]) -> list[Any]:
    remaining = iter(values.tolist() if isinstance(values, np.ndarray) else values)
    return [next(remaining) if is_present else None for is_present in present.tolist()]


def _with_nulls(array: Any, present: NDArray[np.bool_]) -> Any:
    if len(array) == len(present):
        return array
    return array.take(pa.array(present.cumsum() - 1, mask=~present))


Scored = tuple[Table, RowResults | None]  # some rows of a table, and any results to add to them
Flat = tuple[Table, Arrays]


def flatten(parts: Iterable[Scored]) -> Iterator[Flat]:
    """Gives each part the same columns. Records of JSON wait on disk until every key is known."""
    names: dict[str, None] = {}

    def has_every_column(part: Flat) -> bool:
        names.update(dict.fromkeys(part[0].columns))
        return not part[0].origin.gains_columns

    flat = ((rows, results.flat() if results else {}) for rows, results in parts)
    for rows, added in held_until(has_every_column, flat):
        blank = Cells(pa.nulls(len(rows)))
        columns = {name: rows.columns.get(name, blank) for name in names}
        yield replace(rows, columns=columns), with_free_names(added, names)


def with_free_names(added: Mapping[str, Any], taken: Iterable[str]) -> dict[str, Any]:
    """The added columns, each prefixed with "lifebelt_" if the table already has its name."""
    return dict(zip(free_names(added, taken, fold), added.values(), strict=True))
