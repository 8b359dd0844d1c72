"""The result of a drift check, as `GET /drift` and `drift --json` give it."""

from pydantic import Field

from lifebelt.model.values import Frozen
from lifebelt.model.wording import figure, percent

FEWEST_ROWS = 100
LARGE_PSI, SMALL_PSI = 0.2, 0.02
FEATURES_NAMED, PAIRS_NAMED = 8, 3

Watched = str | tuple[str, str]  # a feature, a pair of them, or a column of scores


class FeatureDrift(Frozen):
    """How far one feature has moved."""

    psi: float
    """The population stability index: 0 for no change, and large from 0.2."""
    missing_rate: float
    """The share of records without it, before any fill-in."""
    training_missing_rate: float
    """The same in training."""
    text: str | None
    """What moved, if it has drifted or shifted."""


class ProbabilityDrift(Frozen):
    """How far the model's answers have moved."""

    psi: float
    """The population stability index of the probability."""
    mean: float | None
    """The mean probability. Null with no records."""
    training_mean: float
    """The same in training, out of fold."""


class Estimated(Frozen):
    """Metrics from the probabilities alone. They cannot see a change in what causes the outcome."""

    auc: float | None
    """The chance that a positive outranks a negative. Null with no records."""
    precision: float | None
    """The share of flagged records that are positive. Null if none is flagged."""
    recall: float | None
    """The share of positives that are flagged. Null with no records."""


class Drift(Frozen):
    """Records, set against the training rows."""

    summary: str
    """The result in words, which say if there are too few records to tell."""
    rows: int
    """How many records were counted."""
    drifted: list[str]
    """The features whose move is both large and beyond chance, the worst first."""
    shifted: list[str]
    """The features that moved beyond chance, but by less."""
    drifted_pairs: list[tuple[str, str]]
    """Features that went together in training and no longer do, as after a wrong join."""
    features: dict[str, FeatureDrift]
    """Every feature, the worst first."""
    probability: ProbabilityDrift | None
    """The answers. Null only against a reference table with no scores."""
    flag_rate: float | None
    """The share of records that the model's own threshold flags. Null with no records."""
    training_flag_rate: float | None
    """The same in training. Null if the model file does not say."""
    estimated: Estimated
    """What the metrics should be, before any outcome is known."""
    notes: list[str]
    """What was not compared, and why."""
    moved_scores: list[str] = Field(default=[], exclude=True)
    """An external model's column of scores, if it has moved although no feature has drifted."""

    @property
    def alarms(self) -> set[Watched]:
        return {*self.drifted, *self.drifted_pairs, *self.moved_scores}

    def named(self) -> list[str]:
        """The features that the summary names."""
        paired = [name for pair in self.drifted_pairs[:PAIRS_NAMED] for name in pair]
        return [*self.drifted[:FEATURES_NAMED], *paired, *self.shifted[:FEATURES_NAMED]]

    def effect_in_words(self) -> str:
        if self.flag_rate is None:
            return "There are no scores to judge." if self.rows else "No record has been counted."
        then, estimated = self.training_flag_rate, self.estimated
        against = "" if then is None else f", against {percent(then)} in training"
        return (
            f"The model flags {percent(self.flag_rate)} of these records{against}. From its "
            f"probabilities alone, its AUC should be {figure(estimated.auc)}, its precision "
            f"{figure(estimated.precision)} and its recall {figure(estimated.recall)}. These "
            "estimates cannot see a change in what causes the outcome: only real outcomes can."
        )
