"""What an evaluation returns."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from pydantic import Field

from lifebelt.model.decision import DecisionRule
from lifebelt.model.metrics import Metrics
from lifebelt.model.values import Frozen
from lifebelt.model.wording import figure, percent, probability_in_words
from lifebelt.monitoring.disparity import is_under_four_fifths, is_uneven
from lifebelt.monitoring.refusals import Refusals
from lifebelt.monitoring.served import Served
from lifebelt.tables.periods import Every, period_name
from lifebelt.training.loading.late_labels import JoinCounts
from lifebelt.training.measuring.metrics import ClassMetrics, Interval, Scores, per_class
from lifebelt.training.measuring.segments import POOLED, Segmentation, Segments
from lifebelt.training.measuring.verdict import Part, Verdict

_UNFAIR_OVERLAP = 0.02  # of the rows

Winner = Literal["model", "against"] | None


class Measurement(Metrics):
    """One model's results."""

    model: str  # its id
    threshold: float
    classes: dict[str, ClassMetrics]  # by outcome, the negative first
    intervals: dict[str, Interval | None]
    training_overlap: float | None
    is_per_record: bool = Field(exclude=True)  # `threshold` is then that of the median amount

    @classmethod
    def of(
        cls, scores: Scores, model: str, rule: DecisionRule, training_overlap: float | None
    ) -> "Measurement":
        metrics, schema = scores.metrics(), scores.data.schema
        outcomes = schema.negative, schema.positive
        return cls(
            **dict(metrics),
            model=model,
            threshold=rule.threshold,
            is_per_record=rule.cost is not None,
            classes=dict(zip(outcomes, per_class(metrics.confusion), strict=True)),
            intervals=scores.intervals(),
            training_overlap=training_overlap,
        )

    @property
    def is_flattered(self) -> bool:
        """Whether the model was trained on too many of these rows for them to judge it."""
        return (self.training_overlap or 0) >= _UNFAIR_OVERLAP

    def threshold_in_words(self) -> str:
        return "by amount" if self.is_per_record else probability_in_words(self.threshold)

    def headline(self) -> str:
        _, positive = self.classes
        return self.in_words(None if self.is_per_record else self.threshold, positive)


@dataclass(frozen=True)
class Difference:
    value: float | None  # our metric minus the other model's
    interval: Interval | None

    def in_words(self, form: str = ".3f") -> str:
        if self.value is None or not self.interval:
            return "n/a"
        low, high = self.interval
        return f"{self.value:+{form}} ({low:+{form}} to {high:+{form}})"


class Comparison(Frozen):
    against: Measurement
    differences: dict[str, Difference]  # by metric
    decisions_changed: float  # as a share of the rows
    verdict: str
    winner: Winner
    names: tuple[str, str] = Field(exclude=True)  # of the two models, for people
    on_thresholds: str | None = Field(exclude=True)  # some sentences, if they differ


@dataclass(frozen=True)
class Results:
    """Of all the rows, or of one period's."""

    measurement: Measurement
    scores: Scores
    comparison: Comparison | None
    segments: Segments
    served: Served | None  # for a log
    training: Metrics | None  # the model's held-out metrics
    segmentations: Mapping[str, tuple[Segmentation, Scores]]  # by column, with what judges it
    other: "Results | None" = None  # the other model's, on the same rows

    @property
    def was_served_by_others(self) -> bool:
        return self.served is not None and self.served.models != [self.measurement.model]

    def as_dict(self) -> dict[str, Any]:
        segments = {name: [s.model_dump() for s in each] for name, each in self.segments.items()}
        return {
            **self.measurement.model_dump(mode="json"),
            **({"segments": segments} if segments else {}),
            **(self.comparison.model_dump(mode="json") if self.comparison else {}),
            **({"served": self.served.model_dump(mode="json")} if self.served else {}),
        }


@dataclass(frozen=True)
class Evaluation:
    whole: Results
    every: Every | None
    periods: dict[float, Results]  # by start, oldest first
    labels: JoinCounts | None  # if the outcomes came from a table of their own
    refusals: Refusals
    verdict: Verdict
    period_verdicts: dict[float, Verdict]  # each of its own rows alone

    def period_table(self) -> tuple[list[str], list[list[str]]]:
        """The header, and a row for each period. An AUC of other probabilities is added, if any."""
        shows_served, rows = self.whole.was_served_by_others, []
        for start, each in self.periods.items():
            ours = each.measurement
            aucs = [ours.auc]
            aucs += [each.served.auc] if shows_served and each.served else []
            aucs += [each.comparison.against.auc] if each.comparison else []
            rates = map(percent, (ours.observed_rate, ours.mean_probability, ours.flag_rate or 0))
            figures = [*map(figure, aucs), *rates, figure(ours.log_loss)]
            rows.append([period_name(start), f"{ours.rows:,}", *figures])
        header = ["Start", "Rows", "AUC"]
        header += ["AUC as served"] if shows_served else []
        header += ["The other's AUC"] if self.whole.comparison else []
        return [*header, "Observed rate", "Mean probability", "Flagged", "Log-loss"], rows

    def marks(self) -> dict[Part, str]:
        """For the rows of the tables that the verdict is about."""
        marks = dict.fromkeys(self.verdict.worse, "worse")
        for column, segments in self.whole.segments.items():
            worse = {value for of, value in self.verdict.worse if of == column}
            if worse - {each.value for each in segments}:
                marks[column, POOLED] = "partly worse"
            for each in segments if is_uneven(segments) else ():
                if is_under_four_fifths(each) and not each.too_small:
                    also = "worse, " if each.value in worse else ""
                    marks[column, each.value] = f"{also}low ratio"
        return marks

    def as_dict(self) -> dict[str, Any]:
        periods = [
            {
                "start": period_name(start),
                **self.period_verdicts[start].as_dict(),
                **each.as_dict(),
                **self.refusals.within(start).as_dict(),
            }
            for start, each in self.periods.items()
        ]
        return {
            **self.verdict.as_dict(),
            **self.whole.as_dict(),
            **self.refusals.as_dict(),
            **({"labels": asdict(self.labels)} if self.labels else {}),
            **({"periods": periods} if self.every else {}),
        }
