"""A record's way through each tree, told in the user's own features and categories."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from lifebelt.model.answer_field import about
from lifebelt.model.odds import sigmoid
from lifebelt.model.records.dates import write_date
from lifebelt.model.schema import UNKNOWN, Category, DatePart, Dates, Input, Schema
from lifebelt.model.trees.parse import BELOW_ZERO, ZERO, Route, Tree
from lifebelt.model.wording import as_text, listing

_LEAVES_KEPT = 4096
_ZEROS = (BELOW_ZERO, ZERO)  # LightGBM's limits on either side of zero, which read better as 0


class Condition(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """Has `above` and `at_most`, or `values`, or `missing`."""

    feature: Annotated[str, about("The feature that it tests.")]
    text: Annotated[str, about("The condition in words, with rounded numbers.")]
    part: Annotated[DatePart | UnsetType, about("The part of a date that it tests.")] = UNSET
    above: Annotated[float | UnsetType | None, about("The value exceeds this.")] = UNSET
    at_most: Annotated[float | UnsetType | None, about("The value is this or less.")] = UNSET
    values: Annotated[list[Category] | UnsetType, about("The value is one of these.")] = UNSET
    missing: Annotated[bool | UnsetType, about("The value is missing, or unknown.")] = UNSET


class Path(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """A record's way through one tree."""

    tree: Annotated[int, about("The tree's place in boosting order, from 0.")]
    conditions: Annotated[list[Condition], about("One per feature, each true of the record.")]
    contribution: Annotated[float, about("What this tree adds to the log-odds.")]
    log_odds: Annotated[float, about("The running total, with this tree.")]
    probability: Annotated[float, about("The probability at that running total.")]


@dataclass(frozen=True)
class _Merged:
    """All that a route asks of one input."""

    index: int
    condition: Condition
    # Between these the rounded text is true as well. Outside them, `exact_text` is needed.
    shown_above: float = -math.inf
    shown_at_most: float = math.inf
    exact_text: str = ""


class Paths:
    def __init__(self, trees: Sequence[Tree], schema: Schema) -> None:
        self._trees = trees
        self._inputs = schema.inputs()
        self._owners = schema.owners()
        self._merged = lru_cache(_LEAVES_KEPT)(self._merge)

    def of_record(self, codes: list[float], leaves: list[int], base_log_odds: float) -> list[Path]:
        """`leaves` holds the leaf that the record `codes` reaches in each tree."""
        contributions = [tree.values[leaf] for tree, leaf in zip(self._trees, leaves, strict=True)]
        running = base_log_odds + np.cumsum(contributions)
        totals = zip(contributions, running.tolist(), sigmoid(running).tolist(), strict=True)
        return [
            Path(tree, self.conditions(tree, leaves[tree], codes), *figures)
            for tree, figures in enumerate(totals)
        ]

    def conditions(self, tree: int, leaf: int, codes: Sequence[float]) -> list[Condition]:
        """One condition per feature on the way to `leaf`, each true of the record `codes`."""
        conditions = []
        for merged in self._merged(tree, leaf):
            tested = self._inputs[merged.index]
            feature = tested.feature
            code = codes[merged.index]
            condition = merged.condition
            if math.isnan(code):
                condition = Condition(feature.name, f"{feature.name} is missing", missing=True)
            elif tested.categories and code == UNKNOWN:
                condition = Condition(feature.name, f"{feature.name} is unknown", missing=True)
            elif not merged.shown_above < code <= merged.shown_at_most:
                condition = replace(condition, text=merged.exact_text)
            if condition not in conditions:  # every part of a missing date says the same
                conditions.append(condition)
        return conditions

    def _merge(self, tree: int, leaf: int) -> list[_Merged]:
        route = next(route for index, route in self._trees[tree].routes() if index == leaf)
        by_input: dict[int, Route] = {}
        for split, left in route:
            index = self._owners[split.column].input
            by_input[index] = (*by_input.get(index, ()), (split, left))
        merged = []
        for index, steps in by_input.items():
            tested = self._inputs[index]
            if tested.categories:
                merged.append(_Merged(index, self._among(tested, steps)))
            else:
                merged.append(_between(index, tested, steps))
        return merged

    def _among(self, tested: Input, steps: Route) -> Condition:
        columns = tested.columns(np.arange(len(tested.categories), dtype=np.float64))
        fits = np.ones(len(columns), bool)
        for split, left in steps:
            fits &= split.goes_left(columns[:, self._owners[split.column].place]) == left
        values = [tested.categories[code] for code in np.flatnonzero(fits)]
        others = [tested.categories[code] for code in np.flatnonzero(~fits)]
        text = f"{_title(tested)} {_set_text(values, others)}"
        return Condition(tested.feature.name, text, tested.part or UNSET, values=values)


def _title(tested: Input) -> str:
    if tested.part == "age":
        return f"days since {tested.feature.name}"
    return f"{tested.part} of {tested.feature.name}" if tested.part else tested.feature.name


def _set_text(values: list[Category], others: list[Category]) -> str:
    """The shortest way to say that a value is among `values`, and not among `others`."""
    if not others:
        return "is known"
    if len(values) <= 2:
        return f"is {' or '.join(map(as_text, values))}"
    if len(others) == 1:
        return f"is not {as_text(others[0])}"
    if len(others) < len(values):
        return f"is none of {listing(others)}"
    return f"is one of {listing(values)}"


def _between(index: int, tested: Input, steps: Route) -> _Merged:
    low = max((split.limit for split, left in steps if not left), default=-math.inf)
    high = min((split.limit for split, left in steps if left), default=math.inf)
    condition = Condition(
        tested.feature.name,
        text="",
        part=tested.part or UNSET,
        above=low if math.isfinite(low) else None,
        at_most=high if math.isfinite(high) else None,
    )
    name = _title(tested)
    if tested.feature.dates and not tested.part:
        text = _period_text(name, low, high, tested.feature.dates)
        return _Merged(index, replace(condition, text=text))
    shown = (_rounded(low), _rounded(high))
    condition = replace(condition, text=_range_text(name, *shown))
    return _Merged(index, condition, *shown, exact_text=_range_text(name, low, high))


def _period_text(name: str, above: float, at_most: float, dates: Dates) -> str:
    limits = [f"after {write_date(above, dates)}"] if math.isfinite(above) else []
    if math.isfinite(at_most):
        limits.append(f"no later than {write_date(at_most, dates)}")
    return f"{name} is {' and '.join(limits) or 'known'}"


def _rounded(limit: float) -> float:
    return limit if limit in _ZEROS else float(f"{limit:.6g}")


def _range_text(name: str, above: float, at_most: float) -> str:
    low, high = ("0" if limit in _ZEROS else as_text(limit) for limit in (above, at_most))
    or_equal = "=" if above == BELOW_ZERO else ""
    if not math.isfinite(at_most):
        return f"{name} >{or_equal} {low}" if math.isfinite(above) else f"{name} is known"
    upper = f"{name} {'<' if at_most == BELOW_ZERO else '<='} {high}"
    return f"{low} <{or_equal} {upper}" if math.isfinite(above) else upper
