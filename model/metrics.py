"""How good a model is, as its file keeps it."""

from pydantic import Field

from lifebelt.model.values import Frozen
from lifebelt.model.wording import excerpt, percent, probability_in_words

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
    """Rows by outcome and prediction. With weights they are fractions that sum to `rows`."""

    tn: int | float
    """Negatives that were not flagged."""
    fp: int | float
    """Negatives that were flagged: false alarms."""
    fn: int | float
    """Positives that were missed."""
    tp: int | float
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


class Cost(Frozen):
    """The money lost, in the unit of the cost column."""

    total: float
    """The amounts of the missed positives, plus the cost of the false alarms."""
    flagging_none: float
    """The amounts of all positives, which is the loss with no model."""

    def in_words(self) -> str:
        return (
            f"Its mistakes cost {self.total:,.2f}, against {self.flagging_none:,.2f} for "
            "flagging nothing."
        )


class Metrics(Frozen):
    """How well probabilities match outcomes. Older model files lack some of these."""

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
    flag_rate: float | None = None
    """The share of records that are flagged."""
    cost: Cost | None = Field(default=None, exclude_if=lambda cost: cost is None)
    """Only for a model with a cost for each record."""

    def in_words(self, threshold: float | None, positive: str) -> str:
        """`threshold` is None if each record has its own."""
        counts = self.confusion
        flagged = percent((counts.tp + counts.fp) / self.rows)
        where = "With each record's own threshold"
        if threshold is not None:
            where = f"At a threshold of {probability_in_words(threshold)}"
        sentence = f"{where}, the model flags {flagged} of records"
        if positives := counts.tp + counts.fn:
            sentence += f" and catches {percent(counts.tp / positives)} of {excerpt(positive)}"
            if isinstance(positives, int):
                sentence += f" ({counts.tp:,} of {positives:,})"
        return f"{sentence}. {self.cost.in_words()}" if self.cost else f"{sentence}."
