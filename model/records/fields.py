"""Fields: each turns what a user sent for one name into a float, its *code*, or refuses it.

`read` defines what a value means. `read_column` gives the same results for many values at once.
"""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from lifebelt.model.records.columns import Column, factor
from lifebelt.model.records.names import fold
from lifebelt.model.values import Floats
from lifebelt.model.wording import as_text, excerpt

Id = str | int | None

TRUTH: Mapping[str, bool] = {
    **dict.fromkeys(("true", "yes", "t", "y", "1"), True),
    **dict.fromkeys(("false", "no", "f", "n", "0"), False),
}
_WHOLE = re.compile(r"([+-]?\d+)[.,]00?")
EXACT_FLOATS = 2**53  # a larger float may have been rounded from the digits that were sent


class Invalid(Exception):
    """A value that a field refuses. `kind` is the error's `type` in an HTTP answer."""

    def __init__(self, kind: str, rule: str, value: object) -> None:
        self.kind = kind
        self.rule = rule
        self.value = value

    def __str__(self) -> str:
        return f"{self.rule}; got {excerpt(self.value)}"


class Field:
    def __init__(self, name: str) -> None:
        self.name = name

    def read(self, value: Any) -> float:
        """The value's code, or NaN when it is missing. Raises `Invalid`."""
        raise NotImplementedError

    def json_schema(self) -> dict[str, Any]:
        """The plainest way to give a value, for OpenAPI."""
        raise NotImplementedError

    def read_column(self, values: Column, most_refused: int) -> tuple[Floats, dict[int, Invalid]]:
        """Codes for all values and, by row, why the first `most_refused` bad ones are refused."""
        column = factor(values)
        codes = []
        reasons = {}
        for value in column.distinct:
            try:
                codes.append(self.read(value))
            except Invalid as invalid:
                reasons[len(codes)] = invalid.with_traceback(None)
                codes.append(math.nan)
        refused = column.by_row(reasons, most_refused)
        return np.array(codes, np.float64).take(column.places), refused


def category_key(value: object) -> str:
    """What a category is matched by when no exact spelling matches: "3.0" is "3", "Mr." is "mr"."""
    key = fold(as_text(value))
    if whole := _WHOLE.fullmatch(key):
        return whole[1]
    return key.removesuffix(".") or key


def read_id(value: Any) -> Id:
    """A record's id as it is echoed. Raises `Invalid`."""
    if value is None or isinstance(value, str):
        return value if value and not value.isspace() else None
    if type(value) is int and -(2**63) <= value < 2**64:
        return value
    if type(value) is float and value.is_integer() and abs(value) < EXACT_FLOATS:
        return int(value)
    raise Invalid("id_type", "must be text or an integer of at most 64 bits", value)
