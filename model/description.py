"""All that a model tells about itself."""

from pydantic import Field

from lifebelt.model.file import Metrics, Provenance
from lifebelt.model.schema import Schema


class Description(Schema):
    id: str
    name: str
    beta: float
    threshold: float
    trees: int
    metrics: Metrics = Field(description="Cross-validated, at the default threshold.")
    baseline_metrics: Metrics = Field(description="Of logistic regression, on the same folds.")
    provenance: Provenance
