"""The rules and names that a built-in job adds to its schema. The defaults suit any table."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from lifebelt.model.kinds.feature import Feature
from lifebelt.model.records.fields import Field
from lifebelt.model.records.findings import Codes, Elements, Findings, missing
from lifebelt.model.schema import Schema
from lifebelt.model.values import Category, Frozen


def _one_field_per_feature(schema: Schema) -> list[Field]:
    return [feature.field() for feature in schema.record_fields]


def _require_a_feature(codes: Codes, findings: Findings) -> None:
    """A record with no feature at all would get an answer made wholly of fill-in values."""
    is_empty = True
    for code in codes.values():
        is_empty = is_empty & missing(code)
        if not findings.any(is_empty):
            return
    findings.refuse(is_empty, None, "missing", "the record holds no feature; give at least one")


class Label(Frozen):
    """What to call a feature, and its values, in front of people."""

    name: str
    """In place of the feature's own name."""
    values: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it)
    """In place of some of its categories."""


class Conflict(Frozen):
    """Values of two features that do not go together, such as a Master who is 40.

    A change to the leader that meets one makes the follower be inferred again. A change to the
    follower that meets one is left out.
    """

    follower: str
    """The feature that gives way."""
    values: tuple[Category, ...]
    """Its values that conflict."""
    leader: str
    """The feature that they conflict with."""
    category: Category | None = None
    """They conflict if the leader is this category."""
    below: float | None = None
    """They conflict if the leader is a number below this."""
    at_least: float | None = None
    """They conflict if the leader is this number or more."""


@dataclass(frozen=True)
class Preset:
    fields: Callable[[Schema], list[Field]] = _one_field_per_feature
    # The step before imputation. It may compute each `derived` feature from the fields listed.
    apply_rules: Callable[[Codes, Findings], None] = _require_a_feature
    derived: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # By feature: the numbers just above which a rule gives another result.
    rule_points: Mapping[str, Sequence[float]] = field(default_factory=dict)
    conflicts: Sequence[Conflict] = ()
    # For `changes`. Takes the changed feature's name, the codes used and the codes sent, which it
    # may edit. Returns a mask of the variants to drop.
    resolve_conflicts: Callable[[str, Codes, Codes], Elements] | None = None
    outcome_phrase: str = "{target} being '{positive}'"  # follows "the probability of"
    labels: Mapping[str, Label] = field(default_factory=dict)
    # Further names that a record may have: for a field, for its id, and to be ignored.
    aliases: Mapping[str, str] = field(default_factory=dict)
    identifier: str | None = None
    ignored: Sequence[str] = ()
    # How a target column writes the negative and the positive outcome, if not by their names.
    outcome_texts: tuple[str, str] | None = None
    # For training: the model's default name, and the features by which its report splits metrics.
    model_name: str | None = None
    report_groups: Sequence[str] = ()

    @property
    def id_names(self) -> list[str]:
        return ["id", self.identifier] if self.identifier else ["id"]

    def written_outcomes(self, schema: Schema) -> tuple[str, str]:
        return self.outcome_texts or (schema.negative, schema.positive)

    def outcome_in_words(self, schema: Schema) -> str:
        return self.outcome_phrase.format(target=schema.target, positive=schema.positive)

    def name_in_words(self, feature: Feature) -> str:
        label = self.labels.get(feature.name)
        return label.name if label else feature.name

    def value_in_words(self, feature: Feature, code: float) -> str:
        words = "missing" if math.isnan(code) else feature.value_in_words(code)
        label = self.labels.get(feature.name)
        return label.values.get(words, words) if label else words
