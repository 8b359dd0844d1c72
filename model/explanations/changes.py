"""For each feature alone, the nearest value that flips a prediction.

Between two split points the answer cannot change, so one try in each interval is an exact search.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from lifebelt.model.answer_field import about
from lifebelt.model.costs import CostRule
from lifebelt.model.kinds.feature import Feature
from lifebelt.model.odds import sigmoid
from lifebelt.model.options import Options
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
        self._places = list(encoder.places.values())
        self._points = points
        self._searches = {
            feature.name: feature.search(points.get(feature.name, ()))
            for feature in self._schema.features
        }

    def of_record(
        self, batch: Batch, row: int, is_flagged: bool, threshold: float, options: Options
    ) -> list[Change]:
        vary = options.vary
        features = [each for each in self._schema.features if not vary or each.name in vary]
        codes = dict(
            zip(self._encoder.places, batch.matrix[row, self._places].tolist(), strict=True)
        )
        tries = {each.name: self._codes_to_try(each.name, codes[each.name]) for each in features}
        self._keep_one_hot_sets(tries, codes)
        thresholds: dict[str, Floats] = {}
        cost = self._schema.cost
        if cost and options.threshold is None and (name := cost.amount.name) in tries:
            tries[name] = self._amounts_to_try(cost, batch, row, tries[name])
            thresholds[name] = cost.thresholds(tries[name])
        ends = np.cumsum([len(its_tries) for its_tries in tries.values()])
        scored = np.concatenate([[], *self._score(batch, row, tries)])

        changes = []
        for feature, probability in zip(features, np.split(scored, ends[:-1]), strict=True):
            name = feature.name
            limit = thresholds.get(name, threshold)
            flips = np.flatnonzero(probability < limit if is_flagged else probability >= limit)
            if len(flips):
                best = 0  # the nearest
                if self._inputs[name].categories:
                    # Categories have no order, so take the one that moves the probability least.
                    best = int(np.abs(probability[flips] - threshold).argmin())
                to, then = float(tries[name][flips[best]]), float(probability[flips[best]])
                changes.append(self._change(feature, codes[name], to, then, is_flagged))
        return changes

    def _keep_one_hot_sets(self, tries: dict[str, Floats], codes: Mapping[str, float]) -> None:
        """Removes the tries that would leave too many or too few of a set's features on."""
        for one_hot in self._schema.one_hot_sets:
            total = sum(codes[name] == 1 for name in one_hot.features)
            for name in tries.keys() & one_hot.features:
                count = total - (codes[name] == 1) + (tries[name] > 0)
                tries[name] = tries[name][count == 1 if one_hot.is_complete else count <= 1]

    def _amounts_to_try(self, cost: CostRule, batch: Batch, row: int, tries: Floats) -> Floats:
        """An amount also moves the threshold, so the decision can flip between two split points."""
        name, points = cost.amount.name, self._points[cost.amount.name]
        break_even = cost.break_even(np.concatenate([[], *self._score(batch, row, {name: tries})]))
        is_inside = np.searchsorted(points, break_even) == np.searchsorted(points, tries)
        flips_above = np.nextafter(break_even[is_inside], -np.inf).tolist()
        now = cost.miss_costs(batch.matrix[row, self._encoder.places[name]])
        return cost.amount.search(sorted([*points, *flips_above]))(float(now))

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
