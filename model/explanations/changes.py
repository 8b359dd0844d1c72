"""For each feature alone, the nearest value that flips a prediction.

Between two split points the answer cannot change, so one try in each interval is an exact search.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Annotated

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from lifebelt.model.answer_field import about
from lifebelt.model.kinds.feature import Feature
from lifebelt.model.odds import sigmoid
from lifebelt.model.records.batch import Batch
from lifebelt.model.records.encoder import Encoder
from lifebelt.model.trees.parse import BELOW_ZERO, ZERO, Tree
from lifebelt.model.trees.scorer import Scorer
from lifebelt.model.values import Floats, Value
from lifebelt.model.wording import percent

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
    own = encoder.schema.own_inputs()
    points: dict[str, set[float]] = {
        name: set(encoder.preset.rule_points.get(name, ()))
        for name in encoder.schema.names
        if not own[name].categories
    }
    for tree in trees:
        for split in tree.splits:
            tested = inputs[owners[split.column].input]
            if not tested.categories and not tested.part:
                zero = (BELOW_ZERO, ZERO) if split.reads_zero_as_missing else ()
                points[tested.name].update((split.limit, *zero))
    return {name: sorted(filter(math.isfinite, limits)) for name, limits in points.items()}


class Changes:
    def __init__(
        self,
        encoder: Encoder,
        scorer: Scorer,
        base_log_odds: float,
        points: Mapping[str, Sequence[float]],
    ) -> None:
        self._encoder = encoder
        self._scorer = scorer
        self._base_log_odds = base_log_odds
        self._schema = encoder.schema
        self._inputs = self._schema.own_inputs()
        self._searches = {
            feature.name: feature.search(points.get(feature.name, ()))
            for feature in self._schema.features
        }

    def of_record(
        self, batch: Batch, row: int, is_flagged: bool, threshold: float, vary: Collection[str]
    ) -> list[Change]:
        """`vary` names the features to try, or is empty for all."""
        features = [f for f in self._schema.features if not vary or f.name in vary]
        codes = batch.matrix[row].tolist()
        now = {feature.name: codes[self._encoder.places[feature.name]] for feature in features}
        tries = {name: self._codes_to_try(name, code) for name, code in now.items()}
        for one_hot in self._schema.one_hot_sets:
            is_set = {name: codes[self._encoder.places[name]] == 1 for name in one_hot.features}
            total = sum(is_set.values())
            for name in tries.keys() & is_set:
                # How many of the set would be on, with each value that could be tried.
                count = total - is_set[name] + (tries[name] > 0)
                tries[name] = tries[name][count == 1 if one_hot.is_complete else count <= 1]
        ends = np.cumsum([len(its_tries) for its_tries in tries.values()])
        scored = np.concatenate([[], *self._score(batch, row, tries)])

        changes = []
        for feature, probability in zip(features, np.split(scored, ends[:-1]), strict=True):
            flips = np.flatnonzero(
                probability < threshold if is_flagged else probability >= threshold
            )
            if len(flips):
                best = 0  # the nearest
                if self._inputs[feature.name].categories:
                    # Categories have no order, so take the one that moves the probability least.
                    best = int(np.abs(probability[flips] - threshold).argmin())
                to, then = float(tries[feature.name][flips[best]]), float(probability[flips[best]])
                changes.append(self._change(feature, now[feature.name], to, then, is_flagged))
        return changes

    def _codes_to_try(self, name: str, now: float) -> Floats:
        if math.isnan(now):  # then a change is measured from the typical value
            typical = self._encoder.fields[name].read(self._schema.examples[0].record.get(name))
            now = 0.0 if math.isnan(typical) else typical
        return self._searches[name](now)

    def _score(self, batch: Batch, row: int, tries: Mapping[str, Floats]) -> Iterator[Floats]:
        """The probability with each code to try, in parts. NaN where that record is refused."""
        size = max(1, _CODES_AT_A_TIME // batch.matrix.shape[1])
        # Several features' tries are scored in one call, since each call has a fixed cost.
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
        totals = self._scorer.totals(matrix)
        return np.where(is_valid, sigmoid(self._base_log_odds + totals), np.nan)

    def _change(
        self, feature: Feature, now: float, to: float, probability: float, was_flagged: bool
    ) -> Change:
        preset, schema = self._encoder.preset, self._schema
        outcome = schema.negative if was_flagged else schema.positive
        text = (
            f"If {preset.name_in_words(feature)} were {preset.value_in_words(feature, to)} "
            f"rather than {preset.value_in_words(feature, now)}, the prediction would be "
            f"'{outcome}', with a probability of {percent(probability)} for '{schema.positive}'."
        )
        value = feature.value(to)
        assert value is not None
        return Change(feature.name, feature.value_or_null(now), value, probability, text)
