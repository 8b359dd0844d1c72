"""For each feature alone, the nearest value that flips a prediction.

Between two split points the answer cannot change, so one try in each interval is an exact search.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from lifebelt.model.answer_field import about
from lifebelt.model.explanations.rounding import roundest_from
from lifebelt.model.explanations.words import name_in_words, value_in_words, value_of
from lifebelt.model.odds import sigmoid
from lifebelt.model.records.dates import DAY, HOUR
from lifebelt.model.records.encoder import Batch, Encoder
from lifebelt.model.schema import Feature, Floats, Value
from lifebelt.model.trees.parse import BELOW_ZERO, ZERO, Tree
from lifebelt.model.wording import percent

if TYPE_CHECKING:
    from lifebelt.model.predictor import Predictor

_DAYS_EITHER_WAY = 3660  # a date is tried on every day within so many of the record's own
_MINUTE = 60
_CODES_AT_A_TIME = 2**20

_Varied = tuple[Floats, NDArray[np.bool_]]  # records with one feature changed, and which are valid


class Change(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """A value that would flip the prediction, if the rest of the record were sent as it was."""

    feature: Annotated[str, about("The feature to change.")]
    from_: Annotated[Value | None, about("Its value now. Null if missing or unknown.")] = field(
        name="from"
    )
    to: Annotated[Value, about("The nearest value in training's range that flips it.")]
    probability: Annotated[float, about("The probability of the positive outcome after it.")]
    text: Annotated[str, about("The same in a sentence.")]


def split_points(trees: Sequence[Tree], encoder: Encoder) -> dict[str, list[float]]:
    """By numeric feature: the values just above which its answer may change."""
    inputs, owners = encoder.schema.inputs(), encoder.schema.owners()
    points: dict[str, set[float]] = {
        feature.name: set(encoder.preset.rule_points.get(feature.name, ()))
        for feature in encoder.schema.features
        if not feature.categories
    }
    for tree in trees:
        for split in tree.splits:
            tested = inputs[owners[split.column].input]
            if not tested.categories and not tested.part:
                zero = (BELOW_ZERO, ZERO) if split.reads_zero_as_missing else ()
                points[tested.feature.name].update((split.limit, *zero))
    return {name: sorted(filter(math.isfinite, limits)) for name, limits in points.items()}


@dataclass(frozen=True)
class _Intervals:
    """A number's intervals within training's range. Both ends of each belong to it."""

    lows: Floats
    highs: Floats
    round_lows: Floats  # what to suggest to a record that is below it
    round_highs: Floats

    @classmethod
    def of(cls, feature: Feature, points: Sequence[float]) -> "_Intervals":
        rows = []
        if feature.seen_minimum is not None and feature.seen_maximum is not None:
            whole = feature.type == "integer"
            for above, at_most in pairwise([-math.inf, *points, math.inf]):
                low = max(math.nextafter(above, math.inf), feature.seen_minimum)
                high = min(at_most, feature.seen_maximum)
                if low <= high and (upwards := roundest_from(low, high, whole)) is not None:
                    rows.append((low, high, upwards, roundest_from(high, low, whole)))
        return cls(*np.array(rows, np.float64).reshape(-1, 4).T)

    def nearest_first(self, code: float) -> Floats:
        distances = np.maximum(self.lows - code, code - self.highs)
        values = np.where(self.lows > code, self.round_lows, self.round_highs)
        return values[np.argsort(distances, kind="stable")]


class Changes:
    def __init__(self, predictor: "Predictor", points: Mapping[str, Sequence[float]]) -> None:
        self._predictor = predictor
        self._encoder = predictor.encoder
        self._intervals = {
            feature.name: _Intervals.of(feature, points[feature.name])
            for feature in predictor.schema.features
            if not feature.categories and not feature.dates
        }

    def of_record(
        self, batch: Batch, row: int, is_flagged: bool, threshold: float, vary: Collection[str]
    ) -> list[Change]:
        """`vary` names the features to try, or is empty for all."""
        features = [f for f in self._predictor.schema.features if not vary or f.name in vary]
        codes = batch.matrix[row].tolist()
        now = {feature.name: codes[self._encoder.places[feature.name]] for feature in features}
        tries = {each.name: self._codes_to_try(each, now[each.name]) for each in features}
        ends = np.cumsum([len(its_tries) for its_tries in tries.values()])
        scored = np.concatenate([[], *self._score(batch, row, tries)])

        changes = []
        for feature, probability in zip(features, np.split(scored, ends[:-1]), strict=True):
            flips = np.flatnonzero(
                probability < threshold if is_flagged else probability >= threshold
            )
            if len(flips):
                # Categories have no distance, so theirs is how far the probability moves.
                best = np.abs(probability[flips] - threshold).argmin() if feature.categories else 0
                to, then = float(tries[feature.name][flips[best]]), float(probability[flips[best]])
                changes.append(self._change(feature, now[feature.name], to, then, is_flagged))
        return changes

    def _codes_to_try(self, feature: Feature, now: float) -> Floats:
        if feature.categories:
            return np.arange(len(feature.categories), dtype=np.float64)
        read = self._encoder.fields[feature.name].read
        if math.isnan(now):  # then a change is measured from the typical value
            typical = read(self._predictor.schema.examples[0].record.get(feature.name))
            now = 0.0 if math.isnan(typical) else typical
        if not feature.dates:
            intervals = self._intervals[feature.name]
            return intervals.nearest_first(now) if len(intervals.lows) > 1 else intervals.round_lows
        first, last = read(feature.dates.earliest), read(feature.dates.latest)
        if feature.dates.kind == "time":
            moments = np.arange(0.0, DAY, _MINUTE)
        else:
            steps = np.arange(-_DAYS_EITHER_WAY, _DAYS_EITHER_WAY + 1) * DAY
            if feature.dates.kind == "date and time":
                steps = np.union1d(steps, np.arange(-DAY, DAY, HOUR))
            moments = min(max(now // 1, first), last) + steps
        moments = moments[(moments >= first) & (moments <= last)]
        return moments[np.argsort(np.abs(moments - now), kind="stable")]

    def _score(self, batch: Batch, row: int, tries: Mapping[str, Floats]) -> Iterator[Floats]:
        """The probability with each code to try, in parts. NaN where that record is refused."""
        size = max(1, _CODES_AT_A_TIME // batch.matrix.shape[1])
        # Features share a part, since each call of the scorer has a cost for every input.
        part: list[_Varied] = []
        rows = 0
        for name, codes in tries.items():
            for start in range(0, len(codes), size):
                part.append(self._encoder.vary(batch, row, name, codes[start : start + size]))
                rows += len(part[-1][0])
                if rows >= size:
                    yield self._probabilities(part)
                    part, rows = [], 0
        if part:
            yield self._probabilities(part)

    def _probabilities(self, part: Sequence[_Varied]) -> Floats:
        matrix, is_valid = map(np.concatenate, zip(*part, strict=True))
        totals = self._predictor.scorer.totals(matrix)
        return np.where(is_valid, sigmoid(self._predictor.file.base_log_odds + totals), np.nan)

    def _change(
        self, feature: Feature, now: float, to: float, probability: float, was_flagged: bool
    ) -> Change:
        preset, schema = self._encoder.preset, self._predictor.schema
        outcome = schema.negative if was_flagged else schema.positive
        text = (
            f"If {name_in_words(feature, preset)} were {value_in_words(feature, to, preset)} "
            f"rather than {value_in_words(feature, now, preset)}, the prediction would be "
            f"'{outcome}', with a probability of {percent(probability)} for '{schema.positive}'."
        )
        value = value_of(feature, to)
        assert value is not None
        return Change(feature.name, value_of(feature, now), value, probability, text)
