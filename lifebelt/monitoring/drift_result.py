"""What a check for drift returns, and its verdict."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from lifebelt.model.drift.result import FEWEST_ROWS, Drift
from lifebelt.model.wording import figure, listing, percent
from lifebelt.monitoring.drift_alarm import Alarm
from lifebelt.monitoring.refusals import Refusals
from lifebelt.tables.periods import Every, period_in_words, period_name
from lifebelt.training.measuring.verdict import Problem, Verdict

_FEATURES_DESCRIBED = 3


@dataclass(frozen=True)
class Focus:
    drift: Drift
    start: float | None  # of the rows' first period. None for the whole table
    name: str


@dataclass(frozen=True)
class DriftOverTime:
    whole: Drift
    refusals: Refusals
    every: Every | None = None
    periods: dict[float, Drift] = field(default_factory=dict)  # by start, oldest first
    alarm: Alarm | None = None  # that the periods leave standing
    doubt: str | None = None  # about a column that was not compared

    def as_dict(self) -> dict[str, Any]:
        periods = [
            {"start": period_name(at), **DriftOverTime(each, self.refusals.within(at)).as_dict()}
            for at, each in self.periods.items()
        ]
        return {
            **self.verdict.as_dict(),
            **self.whole.model_dump(mode="json"),
            **self.refusals.as_dict(),
            **({"periods": periods} if self.every else {}),
        }

    def table(self) -> Iterator[tuple[str, ...]]:
        """For each period: its start, rows, flag rate, estimated AUC, and what moved."""
        for start, each in self.periods.items():
            pairs = [" with ".join(pair) for pair in each.drifted_pairs]
            moves = {"drifted": each.drifted + pairs + each.moved_scores, "shifted": each.shifted}
            moved = "; ".join(f"{listing(names, 3)} {how}" for how, names in moves.items() if names)
            yield (
                period_name(start),
                f"{each.rows:,}",
                "n/a" if each.flag_rate is None and each.rows else percent(each.flag_rate or 0),
                figure(each.estimated.auc),
                moved or ("nothing" if each.rows >= FEWEST_ROWS else "too few rows"),
            )

    def latest(self) -> tuple[str, Drift] | None:
        """The last period that has enough rows to judge, with a sentence on it."""
        if not self.every or (start := self._latest_start()) is None:
            return None
        name, each = period_in_words(start, self.every), self.periods[start]
        return f"The last period with enough rows is {name}. {each.summary}", each

    def _latest_start(self) -> float | None:
        judged = (start for start, each in self.periods.items() if each.rows >= FEWEST_ROWS)
        return max(judged, default=None)

    @property
    def focus(self) -> Focus:
        """The rows whose figures the verdict gives. Pooling all periods would hide a late move."""
        start = self.alarm.start if self.alarm else self._latest_start()
        if start is None or not self.every:
            return Focus(self.whole, None, "all the rows")
        name = period_in_words(start, self.every)
        if self.alarm and self.alarm.is_pooled:
            return Focus(self.alarm.drift, start, f"the rows from {name} on")
        return Focus(self.periods[start], start, name)

    def pooled_moves(self) -> list[str]:
        """Sentences on small moves that only all the periods together show."""
        seen = {
            name for each in (self.focus.drift, *self.periods.values()) for name in each.named()
        }
        names = [name for name in self.whole.drifted + self.whole.shifted if name not in seen]
        texts = (self.whole.features[name].text for name in names[:_FEATURES_DESCRIBED])
        return [
            f"In all periods together, {text}" for text in texts if self.focus.start is not None
        ]

    @cached_property
    def verdict(self) -> Verdict:
        summary, _ = self.latest() or (self.whole.summary, None)
        problems, remarks = list(filter(None, [self.refusals.problem()])), []
        if found := self._drifted():
            problems.append(Problem("drift", found))
            remarks = self._moves()
            remarks.append(
                "Check where this data comes from. If the change is real, evaluate the model on "
                "recent outcomes, and train it again if it does worse."
            )
        if problems:
            return Verdict("attention", "The data has changed since training", problems, remarks)
        if self.doubt:
            problem = Problem("columns", self.doubt)
            return Verdict("unknown", "A column may be lost", [problem], [summary, *self._moves()])
        if self.whole.rows < FEWEST_ROWS:
            return Verdict("unknown", "Too few rows to judge", [Problem("rows", summary)])
        if self.every and not self.latest():
            problem = Problem("rows", f"No {self.every} has the {FEWEST_ROWS} rows that it takes.")
            return Verdict("unknown", "Too few rows to judge", [problem], [summary])
        remarks = [summary, *self._moves()]
        if any(each.alarms for each in (self.whole, *self.periods.values())):
            remarks += ["There is drift in other periods, but later rows show that it is over."]
        remarks += ["This checks only the data. Real outcomes show whether the model is right."]
        return Verdict("ok", "No action needed now", remarks=remarks)

    def _moves(self) -> list[str]:
        drift = self.focus.drift
        named = drift.drifted[:_FEATURES_DESCRIBED] + drift.shifted[:_FEATURES_DESCRIBED]
        return [drift.features[name].text or "" for name in named]

    def _drifted(self) -> str | None:
        """Some sentences on the rows that raise an alarm."""
        if not self.every:
            return self.whole.summary if self.whole.alarms else None
        if not (alarm := self.alarm):
            return None
        began, last = (period_in_words(at, self.every) for at in (alarm.began, alarm.start))
        rows = (
            f"These are the rows from {last} on" if alarm.is_pooled else f"It last shows in {last}"
        )
        text = f"The change first shows in {began}, and no later rows show that it is over."
        if alarm.began != alarm.start or alarm.is_pooled:
            text += f" {rows}."
        return f"{text} {alarm.drift.summary}"
