"""What `GET /model` and `Model.describe` say about a model."""

from lifebelt.model.file import Provenance
from lifebelt.model.metrics import Metrics
from lifebelt.model.records.preset import Label
from lifebelt.model.schema import Schema


class Description(Schema):
    id: str
    """The start of the model file's checksum."""
    name: str
    """Its name in /v2."""
    beta: float
    """What a missed positive cost in training, in false alarms."""
    threshold: float
    """The least probability that predicts the positive outcome."""
    trees: int
    """How many it has."""
    labels: dict[str, Label]
    """Friendlier names for some features and categories."""
    split_points: dict[str, list[float]]
    """By number or date: the values just above which the answer may change."""
    metrics: Metrics | None
    """At the threshold, measured as `provenance.validation` says. Null if never measured."""
    baseline_metrics: Metrics | None
    """Of logistic regression, on the same folds. Null for an imported model."""
    provenance: Provenance
    """Where it came from."""
