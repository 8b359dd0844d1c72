"""How good a model is, as its file keeps it."""

from pydantic import Field

from lifebelt.model.values import Frozen
from lifebelt.model.wording import excerpt, percent

# The metrics that summaries show, with their titles.
HEADLINE = {
    "log_loss": "Log-loss",
    "auc": "AUC",
    "average_precision": "Average precision",
    "precision": "Precision",
    "recall": "Recall",
    "accuracy": "Accuracy",
    "weighted_f1": "Weighted F1",
    "brier": "Brier score",
}
LOWER_IS_BETTER = ("log_loss", "brier")


class Confusion(Frozen):
    """Rows by outcome and prediction."""

    tn: int
    """Negatives that were not flagged."""
    fp: int
    """Negatives that were flagged: false alarms."""
    fn: int
    """Positives that were missed."""
    tp: int
    """Positives that were flagged."""


class Gain(Frozen):
    """What flagging only the likeliest records achieves."""

    flag_rate: float
    """The share of records flagged."""
    threshold: float
    """The least probability among them."""
    precision: float
    """The share of them that are positive."""
    recall: float
    """The share of all positives that are among them."""


class Metrics(Frozen):
    """How well probabilities match outcomes. A model file of format 1 lacks the last five."""

    rows: int
    """How many were measured."""
    confusion: Confusion
    """At the threshold."""
    weighted_f1: float
    """Each outcome's F1, weighted by its share of the rows."""
    auc: float | None
    """The chance that a positive outranks a negative. Null with one outcome only."""
    log_loss: float
    """The mean of -ln(the probability of the true outcome)."""
    brier: float
    """The mean squared error of the probability."""
    mean_probability: float
    """Of the positive outcome."""
    observed_rate: float
    """The share of rows that are positive."""
    accuracy: float | None = None
    """The share of predictions that are right."""
    precision: float | None = None
    """The share of flagged rows that are positive."""
    recall: float | None = None
    """The share of positives that are flagged."""
    average_precision: float | None = None
    """Precision, averaged over every level of recall. Null with no positive row."""
    gains: tuple[Gain, ...] = Field(default=(), description="For some shares of records flagged.")

    def in_words(self, threshold: float, positive: str) -> str:
        counts = self.confusion
        flagged = percent((counts.tp + counts.fp) / self.rows)
        sentence = f"At a threshold of {threshold:.3g}, the model flags {flagged} of records"
        if positives := counts.tp + counts.fn:
            caught = f"{percent(counts.tp / positives)} of {excerpt(positive)}"
            sentence += f" and catches {caught} ({counts.tp:,} of {positives:,})"
        return f"{sentence}."
