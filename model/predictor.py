"""A model file, made ready to answer. `predictions.predict` gets the answers from it."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np

from lifebelt.model import file
from lifebelt.model.decision import DecisionRule
from lifebelt.model.errors import OptionError
from lifebelt.model.explanations.changes import Changes, split_points
from lifebelt.model.explanations.paths import Paths
from lifebelt.model.explanations.shap import Shap
from lifebelt.model.file import Provenance
from lifebelt.model.metrics import Metrics
from lifebelt.model.migrations import migrate
from lifebelt.model.options import Options
from lifebelt.model.presets import encoder_for
from lifebelt.model.records.batch import Batch
from lifebelt.model.records.preset import Conflict, Label
from lifebelt.model.schema import Schema
from lifebelt.model.trees.booster import Booster
from lifebelt.model.trees.core import compile_forest
from lifebelt.model.trees.parse import distinct_splits, read_trees
from lifebelt.model.trees.scorer import build_scorer
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt, listing


class Description(Schema):
    id: str
    """The start of the model file's checksum."""
    name: str
    """Its name in /v2."""
    beta: float
    """What a missed positive cost in training, in false alarms."""
    threshold: float
    """The least probability that predicts the positive outcome. With `cost`, at the median."""
    trees: int
    """How many it has."""
    exact_float32: bool
    """Whether the Python client sends a float32 exactly, and not as its shortest decimal."""
    labels: dict[str, Label]
    """Friendlier names for some features and categories."""
    conflicts: tuple[Conflict, ...]
    """Where one feature follows another, in `changes` and in the page's what-if."""
    split_points: dict[str, list[float]]
    """By number or date: the values just above which the answer may change."""
    odd_shares: dict[str, float]
    """The share of values to expect unseen, for a category, or at most 1, for a % feature."""
    metrics: Metrics | None
    """At the threshold, measured as `provenance.validation` says. Null if never measured."""
    baseline_metrics: Metrics | None
    """Of logistic regression, on the same folds. Null for an imported model."""
    provenance: Provenance
    """Where it came from."""


class Predictor:
    """Its answers never change once it is made, so threads may share it."""

    score: str | None = None  # an external model's column of probabilities; this computes its own

    def __init__(self, data: bytes, path: Path) -> None:
        """`data` is a model file's bytes. `path` says where they came from, and is not read."""
        self.path = path
        self.id, stored = file.parse(data, path)
        self.file = migrate(stored)
        self.schema, self.distributions = self.file.record_schema, self.file.distributions
        self.rule = DecisionRule.of(self.file.beta, self.file.threshold, self.schema.cost)
        self.threshold = self.rule.threshold
        self.outcomes = np.array([self.schema.negative, self.schema.positive], object)
        # 0.1 and 0.10000000149 can fall on either side of a split, so a model must read a float32
        # as its training did. LightGBM itself reads it exactly.
        self.exact_float32 = self.file.exact_float32 or self.file.provenance.imported
        self.booster = Booster(self.file.booster, self.schema)
        try:
            trees = read_trees(self.file.booster, len(self.schema.owners()))
            self.encoder = encoder_for(self.schema)
            forest = compile_forest(trees, self.schema)
            self.scorer = build_scorer(trees, self.booster, forest)
        except (ValueError, LookupError) as error:
            raise file.damaged(path, "its trees are incomplete or do not fit its schema") from error
        self.leaves = sum(len(tree.values) for tree in trees)
        inputs = self.schema.column_inputs()
        self.used_features = {inputs[split.column].name for split in distinct_splits(trees)}
        self.listed = {name for name, each in self.schema.own_inputs().items() if each.categories}
        self.paths = Paths(trees, self.schema)
        self.shap = Shap(trees, self.schema, self.booster, forest)
        self.split_points = split_points(trees, self.encoder)

    @cached_property
    def changes(self) -> Changes:
        return Changes(self.encoder, self.scorer, self.file.base_log_odds, self.split_points)

    @classmethod
    def load(cls, path: Path) -> "Predictor":
        return cls(file.read_bytes(path), path)

    def log_odds(self, matrix: Floats) -> Floats:
        return self.file.base_log_odds + self.scorer.totals(matrix)

    def thresholds(self, batch: Batch, options: Options) -> float | Floats:
        """One for the whole batch, or one for each record if the model has a cost rule."""
        rule = self.rule.overruled_by(options.threshold)
        amounts = np.atleast_1d(batch.sent[rule.cost.amount.name]) if rule.cost else None
        return rule.thresholds(amounts)

    def features_named(self, names: Iterable[str], option: str = "vary") -> frozenset[str]:
        features = self.schema.names
        found = set()
        for name in names:
            feature = self.encoder.role_of(name)
            if feature is None or feature not in features:
                raise OptionError(
                    option, f"must be one of {listing(features)}; got {excerpt(name)}"
                )
            found.add(feature)
        return frozenset(found)

    def odd_shares(self) -> dict[str, float]:
        return self.distributions.odd_shares(self.schema) if self.distributions else {}

    def describe(self) -> Description:
        features = tuple(each.described() for each in self.schema.features)
        return Description(
            **dict(self.schema.model_copy(update={"features": features})),
            id=self.id,
            name=self.file.name,
            beta=self.file.beta,
            threshold=self.threshold,
            trees=self.scorer.trees,
            exact_float32=self.exact_float32,
            labels=dict(self.encoder.preset.labels),
            conflicts=tuple(self.encoder.preset.conflicts),
            split_points=self.split_points,
            odd_shares=self.odd_shares(),
            metrics=self.file.metrics,
            baseline_metrics=self.file.baseline_metrics,
            provenance=self.file.provenance,
        )
