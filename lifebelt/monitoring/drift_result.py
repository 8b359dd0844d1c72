"""What a check for drift returns, and its verdict."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lifebelt.model.drift.result import FEWEST_ROWS, Drift
from lifebelt.model.wording import figure, listing, percent
from lifebelt.tables.periods import Every, period_in_words, period_name
from lifebelt.training.measuring.verdict import Problem, Verdict

_FEATURES_DESCRIBED = 3


@dataclass(frozen=True)
class DriftOverTime:
    whole: Drift
    every: Every | None
    periods: dict[float, Drift]  # by start, oldest first

    def as_dict(self) -> dict[str, Any]:
        periods = [
            {"start": period_name(start), **each.model_dump(mode="json")}
            for start, each in self.periods.items()
        ]
        return self.whole.model_dump(mode="json") | ({"periods": periods} if self.every else {})

    def table(self) -> Iterator[tuple[str, ...]]:
        """For each period: its start, rows, flag rate, estimated AUC, and what moved."""
        for start, each in self.periods.items():
            pairs = [" with ".join(pair) for pair in each.drifted_pairs]
            moves = {"drifted": each.drifted + pairs, "shifted": each.shifted}
            moved = "; ".join(f"{listing(names, 3)} {how}" for how, names in moves.items() if names)
            yield (
                period_name(start),
                f"{each.rows:,}",
                percent(each.flag_rate or 0),
                figure(each.estimated.auc),
                moved or ("nothing" if each.rows >= FEWEST_ROWS else "too few rows"),
            )

    def latest(self) -> tuple[str, Drift] | None:
        """The last period that has enough rows to judge, with a sentence on it."""
        for start, each in reversed(self.periods.items()):
            if self.every and each.rows >= FEWEST_ROWS:
                name = period_in_words(start, self.every)
                return f"The last period with enough rows is {name}. {each.summary}", each
        return None

    @cached_property
    def verdict(self) -> Verdict:
        """With periods, the last one that has enough rows decides."""
        summary, drift = self.latest() or (self.whole.summary, self.whole)
        if drift.rows < FEWEST_ROWS:
            return Verdict("unknown", "Too few rows to judge", [Problem("rows", summary)])
        if self.every and not self.latest():
            problem = Problem("rows", f"No {self.every} has the {FEWEST_ROWS} rows that it takes.")
            return Verdict("unknown", "Too few rows to judge", [problem], [summary])
        if drift.is_alarming:
            worst = drift.drifted[:_FEATURES_DESCRIBED]
            remarks = [drift.features[name].text or "" for name in worst]
            remarks.append(
                "Check where this data comes from. If the change is real, evaluate the model on "
                "recent outcomes, and train it again if it does worse."
            )
            problem = Problem("drift", summary)
            return Verdict("attention", "The data has changed since training", [problem], remarks)
        remarks = [summary]
        if any(each.is_alarming for each in (self.whole, *self.periods.values())):
            remarks += ["There is drift in other periods, or in all the rows together: see below."]
        remarks += ["This checks only the data. Real outcomes show whether the model is right."]
        return Verdict("ok", "No action needed now", remarks=remarks)

    def alarm(self) -> str | None:
        """Why `strict` fails, if it does."""
        return self.verdict.problems[0].text if self.verdict.status == "attention" else None
