"""What each report says first: whether anything calls for action."""

from collections.abc import Sequence
from dataclasses import dataclass

from lifebelt.model.metrics import Metrics
from lifebelt.training.measuring.metrics import Interval, Scores

_FEWEST_OF_EACH = 10  # rows of each outcome


@dataclass(frozen=True)
class Conclusion:
    title: str
    reasons: list[str]
    is_good: bool = False


def conclude_training(
    ours: Metrics, auc_interval: Interval | None, scores: Scores, warnings: Sequence[str]
) -> Conclusion:
    if unfit := lacks_an_outcome(scores) or is_one_group(auc_interval):
        return Conclusion("Too few rows were held out to judge the model", [unfit, *warnings])
    found = (ranks_by_chance(ours, auc_interval), loses_money(ours))
    if problems := [each for each in found if each]:
        return Conclusion("Do not use this model yet", [*problems, *warnings])
    if warnings:
        return Conclusion("Check these warnings before you use the model", list(warnings))
    passed = (
        "On rows that it had not seen, it ranks records better than chance. "
        "Use it if the figures below are good enough for your purpose."
    )
    return Conclusion("No problem found in training", [passed], is_good=True)


def lacks_an_outcome(scores: Scores) -> str | None:
    positives = int(scores.data.labels.sum())
    if (rarer := min(positives, len(scores.data) - positives)) < _FEWEST_OF_EACH:
        return f"The rarer outcome is in {rarer} of them. Collect at least {_FEWEST_OF_EACH}."
    return None


def is_one_group(auc_interval: Interval | None) -> str | None:
    return None if auc_interval else "They all belong to one group. Collect rows from more groups."


def ranks_by_chance(ours: Metrics, auc_interval: Interval | None) -> str | None:
    if auc_interval and auc_interval[0] > 0.5:
        return None
    return (
        f"These rows do not show that it ranks records better than chance: its AUC is "
        f"{ours.auc:.2f}, and chance gives about 0.5. Do not rely on it yet."
    )


def loses_money(ours: Metrics) -> str | None:
    is_loss = ours.cost and ours.cost.total > ours.cost.flagging_none
    return "Acting on its flags costs more than flagging nothing." if is_loss else None
