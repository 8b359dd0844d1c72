"""A preset: what a kind of record has beyond its schema. The defaults suit any user's table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from lifebelt.model.records.category_field import CategoryField
from lifebelt.model.records.date_field import DateField
from lifebelt.model.records.fields import TRUTH, Field
from lifebelt.model.records.findings import Codes, Findings, given
from lifebelt.model.records.number_field import NumberField
from lifebelt.model.schema import Feature, Frozen, Schema


def _field_for(feature: Feature) -> Field:
    if feature.type == "boolean":
        return CategoryField(feature, TRUTH, closed=True)
    if feature.type == "category":
        return CategoryField(feature, {}, closed=False)
    return DateField(feature, feature.dates) if feature.dates else NumberField(feature)


def _one_field_per_feature(schema: Schema) -> list[Field]:
    return [_field_for(feature) for feature in schema.features_and_time]


def _require_a_feature(codes: Codes, findings: Findings) -> None:
    """A record with no feature at all would get an answer made wholly of fill-in values."""
    count = sum(given(code) for code in codes.values())
    findings.refuse(count == 0, None, "missing", "the record holds no feature; give at least one")


class Label(Frozen):
    """What to call a feature, and its values, in front of people."""

    name: str
    """In place of the feature's own name."""
    values: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it)
    """In place of some of its categories."""


@dataclass(frozen=True)
class Preset:
    fields: Callable[[Schema], list[Field]] = _one_field_per_feature
    # The rules across fields. They may settle each `derived` feature from the fields listed.
    apply_rules: Callable[[Codes, Findings], None] = _require_a_feature
    derived: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # By feature: the numbers just above which a rule gives another result.
    rule_points: Mapping[str, Sequence[float]] = field(default_factory=dict)
    labels: Mapping[str, Label] = field(default_factory=dict)
    # Further names that a record may have: for a field, for its id, and to be ignored.
    aliases: Mapping[str, str] = field(default_factory=dict)
    id_names: Sequence[str] = ("id",)
    ignored: Sequence[str] = ()
    # How a target column may write the two outcomes, besides by their names.
    positive_labels: Sequence[str] = ()
    negative_labels: Sequence[str] = ()
    # For training: the model's default name, and the features by which its report splits metrics.
    model_name: str | None = None
    tries_recipes: bool = True  # or else keeps the default parameters
    report_groups: Sequence[str] = ()
