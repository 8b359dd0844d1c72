"""Counterfactuals: for each feature alone, the nearest value that flips a prediction.

Between two split points the answer cannot change, so one try in each interval is an exact search.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import UNSET, Struct, UnsetType, field

from lifebelt.model.answer_field import about
from lifebelt.model.costs import CostRule
from lifebelt.model.explanations.variants import VariantEncoder, Variants
from lifebelt.model.odds import sigmoid
from lifebelt.model.options import Options
from lifebelt.model.records.batch import Batch
from lifebelt.model.records.encoder import Encoder
from lifebelt.model.trees.parse import BELOW_ZERO, ZERO, Tree, distinct_splits
from lifebelt.model.trees.scorer import Scorer
from lifebelt.model.values import Floats, Value
from lifebelt.model.wording import told_apart

_MOST_DECIMALS = 6


class Change(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """A value that would flip the prediction, if the record were sent with it and with `also`."""

    feature: Annotated[str, about("The feature to change.")]
    from_: Annotated[Value | None, about("Its value now. Null if missing or unknown.")] = field(
        name="from"
    )
    to: Annotated[Value, about("The nearest value in training's range that flips it.")]
    probability: Annotated[float, about("The probability of the positive outcome after it.")]
    text: Annotated[str, about("The same in a sentence.")]
    also: Annotated[
        dict[str, Value | None] | UnsetType,
        about("The new values of other features that follow from it, if any do."),
    ] = UNSET


class _Tried(NamedTuple):
    """The values that were tried for one feature."""

    codes: Floats
    variants: Variants
    probabilities: Floats


def split_points(trees: Sequence[Tree], encoder: Encoder) -> dict[str, list[float]]:
    """By numeric feature: the values just above which its answer may change."""
    inputs, owners = encoder.schema.inputs(), encoder.schema.owners()
    own = encoder.schema.own_inputs()
    points: dict[str, set[float]] = {
        name: set(encoder.preset.rule_points.get(name, ()))
        for name in encoder.schema.names
        if not own[name].categories
    }
    for split in distinct_splits(trees):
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
        self._variants = VariantEncoder(encoder)
        self._features = {feature.name: feature for feature in self._schema.features}
        self._inputs = self._schema.own_inputs()
        self._all_inputs = self._schema.inputs()
        self._places = list(encoder.places.values())
        self._points = points
        self._searches = {
            feature.name: feature.search(points.get(feature.name, ()))
            for feature in self._schema.features
        }

    def of_record(
        self, batch: Batch, row: int, is_flagged: bool, threshold: float, options: Options
    ) -> list[Change]:
        names = [name for name in self._features if not options.vary or name in options.vary]
        codes = self._own_codes(batch.matrix[row])
        tries = {name: self._codes_to_try(name, codes[name]) for name in names}
        self._keep_one_hot_sets(tries, codes)
        cost = self._schema.cost if options.threshold is None else None
        if cost and (name := cost.amount.name) in tries:
            tries[name] = self._amounts_to_try(cost, batch, row, tries[name])

        changes = []
        for name, tried in zip(names, self._score(batch, row, tries), strict=True):
            probability = tried.probabilities
            limit = np.full(len(probability), threshold)
            if cost and name == cost.amount.name:
                limit = cost.thresholds(tried.codes)
            flips = np.flatnonzero(probability < limit if is_flagged else probability >= limit)
            if not len(flips):
                continue
            best = flips[0]  # the nearest
            if self._inputs[name].categories and not self._inputs[name].ordered:
                # With no order, none is nearest, so take the one that moves the probability least.
                best = flips[np.abs(probability[flips] - threshold).argmin()]
            moves = {name: float(tried.codes[best])} | self._moves(batch.matrix[row], tried, best)
            result = self._result(probability[best], limit[best], threshold)
            changes.append(self._change(codes, moves, float(probability[best]), result))
        return changes

    def _own_codes(self, record: Floats) -> dict[str, float]:
        return dict(zip(self._encoder.places, record[self._places].tolist(), strict=True))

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
        [tried] = self._score(batch, row, {name: tries})
        break_even = cost.break_even(tried.probabilities)
        is_inside = np.searchsorted(points, break_even) == np.searchsorted(points, tried.codes)
        flips_above = np.nextafter(break_even[is_inside], -np.inf).tolist()
        now = cost.miss_costs(batch.matrix[row, self._encoder.places[name]])
        return cost.amount.search(sorted([*points, *flips_above]))(float(now))

    def _codes_to_try(self, name: str, now: float) -> Floats:
        if math.isnan(now):  # then a change is measured from the typical value
            typical = self._encoder.fields[name].read(self._schema.examples[0].record.get(name))
            now = 0.0 if math.isnan(typical) else typical
        return self._searches[name](now)

    def _score(self, batch: Batch, row: int, tries: Mapping[str, Floats]) -> list[_Tried]:
        tried = []
        for name, all_codes in tries.items():
            codes, variants = self._variants.vary(batch, row, name, all_codes)
            first = variants.inputs.start
            totals = self._scorer.varied_totals(batch.matrix[row], first, variants.codes)
            tried.append(_Tried(codes, variants, sigmoid(self._base_log_odds + totals)))
        return tried

    def _moves(self, record: Floats, tried: _Tried, index: int) -> dict[str, float]:
        """The new code of each feature in which one variant differs from the record."""
        run, variant = tried.variants.inputs, tried.variants.codes[index]
        differs = (variant != record[run]) & ~np.isnan(variant)
        inputs = zip(self._all_inputs[run], variant.tolist(), differs, strict=True)
        return {each.name: code for each, code, moved in inputs if moved and not each.part}

    def _change(
        self,
        codes: Mapping[str, float],
        moves: Mapping[str, float],
        probability: float,
        result: str,
    ) -> Change:
        """`moves` has the new code of the feature to change, and then of those that follow it."""
        preset = self._encoder.preset
        clauses, values = [], {}
        for name, code in moves.items():
            feature = self._features[name]
            new, old = (preset.value_in_words(feature, each) for each in (code, codes[name]))
            clauses.append(f"{preset.name_in_words(feature)} were {new} rather than {old}")
            values[name] = feature.value(code)
        name = next(iter(moves))
        to, now = values.pop(name), self._features[name].value_or_null(codes[name])
        assert to is not None
        text = f"If {', and so '.join(clauses)}, {result}."
        return Change(name, now, to, probability, text, values or UNSET)

    def _result(self, probability: float, threshold: float, old_threshold: float) -> str:
        schema = self._schema
        outcome = schema.positive if probability >= threshold else schema.negative
        shown, limit = told_apart(float(probability), float(threshold), _percent)
        moved = f" and a threshold of {limit}" if threshold != old_threshold else ""
        return (
            f"the prediction would be '{outcome}', "
            f"with a probability of {shown} for '{schema.positive}'{moved}"
        )


def _percent(share: float, more_decimals: int) -> str:
    """As on the page: one decimal, or more near 0 and 1, where it would suggest certainty."""
    gap = 100 * min(share, 1 - share)
    decimals = 1 - math.floor(math.log10(gap)) if 0 < gap < 1 else 1
    return f"{share:.{min(decimals, _MOST_DECIMALS) + more_decimals}%}"
