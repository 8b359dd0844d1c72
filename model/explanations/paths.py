"""Decision paths: a record's route through each tree, in the user's features and categories."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from lifebelt.model.answer_field import about
from lifebelt.model.json_text import to_json
from lifebelt.model.kinds.input import Input
from lifebelt.model.odds import sigmoid
from lifebelt.model.records.dates import DatePart
from lifebelt.model.schema import Schema
from lifebelt.model.trees.parse import Route, Tree
from lifebelt.model.values import UNKNOWN, Category
from lifebelt.model.wording import as_text, listing

_LEAVES_KEPT = 4096
_MOST_LISTED = 100  # categories in a condition; past this, it gives only the record's own
_BYTES_PER_TREE = 500  # of a path's JSON, besides its categories


class Condition(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """Has `above` and `at_most`, or `values`, or `missing`."""

    feature: Annotated[str, about("The feature that it tests.")]
    text: Annotated[str, about("The condition in words, with rounded numbers.")]
    part: Annotated[DatePart | UnsetType, about("The part of a date that it tests.")] = UNSET
    above: Annotated[float | UnsetType | None, about("The value exceeds this.")] = UNSET
    at_most: Annotated[float | UnsetType | None, about("The value is this or less.")] = UNSET
    values: Annotated[list[Category] | UnsetType, about("The value is one of these.")] = UNSET
    among: Annotated[int | UnsetType, about("How many go this way, if not all are listed.")] = UNSET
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
    """The splits on one input along a route, merged into one condition."""

    index: int
    condition: Condition
    # The condition's text has these rounded limits. A value outside them needs `exact_text`.
    shown_above: float = -math.inf
    shown_at_most: float = math.inf
    exact_text: str = ""


class Paths:
    def __init__(self, trees: Sequence[Tree], schema: Schema) -> None:
        self._trees = trees
        self._inputs = schema.inputs()
        self._owners = schema.owners()
        self._no_and_yes = {each.name: each.spelling.no_and_yes for each in schema.features}
        self._categories = [np.array(each.categories, object) for each in self._inputs]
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
            code = codes[merged.index]
            condition = merged.condition
            if math.isnan(code):
                condition = Condition(tested.name, f"{tested.name} is missing", missing=True)
            elif tested.categories and code == UNKNOWN:
                condition = Condition(tested.name, f"{tested.name} is unknown", missing=True)
            elif condition.among:
                own = tested.categories[int(code)]
                text = f"{tested.title} is {as_text(own)}, or one of {condition.among - 1:,} others"
                condition = replace(condition, text=condition.text or text, values=[own])
            elif not merged.shown_above < code <= merged.shown_at_most:
                condition = replace(condition, text=merged.exact_text)
            if condition not in conditions:  # every part of a missing date says the same
                conditions.append(condition)
        return conditions

    def _merge(self, tree: int, leaf: int) -> list[_Merged]:
        by_input: dict[int, Route] = {}
        for split, left in self._trees[tree].route(leaf):
            index = self._owners[split.column].input
            by_input[index] = (*by_input.get(index, ()), (split, left))
        merged = []
        for index, steps in by_input.items():
            tested = self._inputs[index]
            if tested.categories:
                merged.append(_Merged(index, self._among(index, steps)))
            else:
                merged.append(_between(index, tested, steps))
        return merged

    def _among(self, index: int, steps: Route) -> Condition:
        tested, categories = self._inputs[index], self._categories[index]
        columns = tested.columns(np.arange(len(tested.categories), dtype=np.float64))
        fits = np.ones(len(columns), bool)
        for split, left in steps:
            fits &= split.goes_left(columns[:, self._owners[split.column].place]) == left
        values, others = categories[fits].tolist(), categories[~fits].tolist()
        words = self._no_and_yes[tested.name] if isinstance(categories[0], bool) else None
        sides = ([words[each] for each in side] if words else side for side in (values, others))
        text = f"{tested.title} {_set_text(*sides)}"
        if len(values) <= _MOST_LISTED:
            return Condition(tested.name, text, tested.part or UNSET, values=values)
        # `conditions` adds the record's own value, and words for it if both sides are long.
        text = text if len(others) <= _MOST_LISTED else ""
        return Condition(tested.name, text, tested.part or UNSET, among=len(values))


def path_bytes(schema: Schema) -> int:
    """Roughly the most JSON that one tree's path takes."""
    listed = [each.categories[:_MOST_LISTED] for each in schema.inputs()]
    return _BYTES_PER_TREE + len(to_json(listed))


def _set_text(values: Sequence[Category], others: Sequence[Category]) -> str:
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
    shown = (tested.rounded(low), tested.rounded(high))
    condition = Condition(
        tested.name,
        text=tested.range_in_words(*shown),
        part=tested.part or UNSET,
        above=low if math.isfinite(low) else None,
        at_most=high if math.isfinite(high) else None,
    )
    return _Merged(index, condition, *shown, exact_text=tested.range_in_words(low, high))
