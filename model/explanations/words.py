"""A feature's code as the value that a record would give, and as a person would say it."""

import math

from lifebelt.model.records.dates import write_date
from lifebelt.model.records.preset import Preset
from lifebelt.model.records.units import is_currency
from lifebelt.model.schema import UNKNOWN, Feature, Value
from lifebelt.model.wording import as_text


def value_of(feature: Feature, code: float) -> Value | None:
    """None when it is missing, or is a category that training never saw."""
    if math.isnan(code):
        return None
    if feature.categories:
        return None if code == UNKNOWN else feature.categories[int(code)]
    if feature.dates:
        return write_date(code, feature.dates)
    return int(code) if feature.type == "integer" else code


def name_in_words(feature: Feature, preset: Preset) -> str:
    label = preset.labels.get(feature.name)
    return label.name if label else feature.name


def value_in_words(feature: Feature, code: float, preset: Preset) -> str:
    value = value_of(feature, code)
    if value is None:
        return "missing" if math.isnan(code) else "a value that training never saw"
    if isinstance(value, bool) and feature.spelling.no_and_yes:
        return feature.spelling.no_and_yes[value]
    if isinstance(value, float):
        return _with_unit(as_text(float(f"{value:.10g}")), feature.spelling.unit)
    label = preset.labels.get(feature.name)
    return label.values.get(as_text(value), as_text(value)) if label else as_text(value)


def _with_unit(number: str, unit: str | None) -> str:
    if unit is None or unit == "%":
        return number + (unit or "")
    return f"{unit}{number}" if is_currency(unit) and not unit.isalpha() else f"{number} {unit}"
