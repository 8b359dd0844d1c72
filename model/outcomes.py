"""The two outcomes as values of the target's own type, such as 0 and 1, and not as text."""

import math
from collections.abc import Sequence
from typing import Any

from lifebelt.model.presets import preset_for
from lifebelt.model.records.numbers import is_bare_number
from lifebelt.model.schema import Schema
from lifebelt.model.values import Value

_INFINITIES = (math.inf, -math.inf)  # which JSON cannot hold


def outcome_values(schema: Schema) -> Sequence[Value]:
    """The negative outcome, then the positive one."""
    return schema.outcome_values or with_types(list(preset_for(schema).written_outcomes(schema)))


def with_types(texts: Sequence[str]) -> Sequence[Value]:
    """Booleans if all are true or false, numbers if all are numbers, and else the same texts."""
    words = [text.strip().lower() for text in texts]
    if set(words) <= {"true", "false"}:
        return [word == "true" for word in words]
    if not all(is_bare_number(word) and math.isfinite(float(word)) for word in words):
        return texts
    return [int(word) if word.lstrip("+-").isdecimal() else float(word) for word in words]


def with_outcome_values(schema: Schema, values: Sequence[Any]) -> Schema:
    """Stores `values` only if needed, so that 1 and 1.0 in a table give the same model file."""
    plain = [each for each in values if isinstance(each, Value) and each not in _INFINITIES]
    if len(plain) != 2 or plain == list(outcome_values(schema)):
        return schema
    return schema.model_copy(update={"outcome_values": tuple(plain)})
