"""The columns that scoring adds to a table. They follow from the fields of `Predictions`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_origin

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lifebelt.model.answer_field import AnswerField
from lifebelt.model.json_text import to_json
from lifebelt.model.options import Options
from lifebelt.model.predictions import FIELDS
from lifebelt.model.records.names import fold


def result_fields(options: Options) -> list[AnswerField[Any]]:
    return [field for field in FIELDS if field.in_files & options.explain]


@dataclass(frozen=True)
class Results:
    """The results for a run of rows: an answer for each valid row, an error for each other."""

    answers: Mapping[AnswerField[Any], Any]  # each a column, with a value per valid row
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

    def flat(self) -> dict[str, Any]:
        """Arrow arrays of numbers or text. A field with several values gets several columns."""
        columns = {}
        for field, values in self.answers.items():
            for name, array in self._flatten(field, values).items():
                columns[name] = _with_nulls(array, self.valid)
        return {**columns, "error": _with_nulls(pa.array(self.errors, pa.string()), ~self.valid)}

    def _flatten(self, field: AnswerField[Any], values: Any) -> dict[str, Any]:
        if field.json_type is float:
            return {field.name: pa.array(values, pa.float64())}
        if field.json_type is str:
            return {field.name: pa.array(values, pa.string())}
        if not field.spread:
            return {field.name: pa.array([to_json(value) for value in values], pa.string())}
        keys: Sequence[object] = range(self.trees)
        if get_origin(field.json_type) is dict:
            keys = self.features
            values = [[by_feature[name] for name in keys] for by_feature in values]
        columns = np.array(values, np.float64).reshape(-1, len(keys)).T
        return {
            f"{field.spread}{key}": pa.array(column)
            for key, column in zip(keys, columns, strict=True)
        }


def _with_nones(values: Any, present: NDArray[np.bool_]) -> list[Any]:
    remaining = iter(values.tolist() if isinstance(values, np.ndarray) else values)
    return [next(remaining) if is_present else None for is_present in present.tolist()]


def _with_nulls(array: Any, present: NDArray[np.bool_]) -> Any:
    if len(array) == len(present):
        return array
    return array.take(pa.array(present.cumsum() - 1, mask=~present))


def free_names(wanted: Iterable[str], taken: Iterable[str]) -> list[str]:
    """Names for the added columns, prefixed with "lifebelt_" where the table has that name."""
    used = set(map(fold, taken))
    names = []
    for name in wanted:
        while fold(name) in used:
            name = f"lifebelt_{name}"
        names.append(name)
    return names
