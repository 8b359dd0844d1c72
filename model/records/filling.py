"""The rules that every feature has: required, filled in, or outside what training saw."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from lifebelt.model.records.date_field import DateField
from lifebelt.model.records.findings import Codes, Elements, Findings, missing
from lifebelt.model.schema import UNKNOWN, Feature, Schema
from lifebelt.model.wording import as_text


class _Fill(NamedTuple):
    code: float
    warning: str
    group: tuple[str, int] | None = None  # if only for records with this feature at this code
    is_guess: bool = True  # or else it is only how training wrote a missing value


class Filler:
    """Completes one feature's codes. Messages are worded once, here, and not per request."""

    def __init__(self, feature: Feature, schema: Schema) -> None:
        self.name = feature.name
        self._required = feature.required
        self._is_category = feature.type == "category"
        self._zero_warning = None
        if feature.missing_is_zero:
            meaning = f", which is {as_text(feature.categories[0])}" if feature.categories else ""
            self._zero_warning = f"not given; the model reads that as 0{meaning}"
        self._fills = list(_fills(feature, schema))
        self._seen = _seen(feature)

    def complete(self, codes: Codes, findings: Findings) -> Elements:
        name = self.name
        code = codes[name]
        if self._seen:
            low, high, warning = self._seen
            findings.warn((code < low) | (code > high), name, warning)
        if self._is_category:
            findings.warn(code == UNKNOWN, name, "not seen in training; scored as unknown")
        if not findings.any(missing(code)):
            return code
        if self._required:
            findings.refuse(missing(code), name, "missing", "is required")
        if self._zero_warning:
            findings.warn(missing(code), name, self._zero_warning)
        for fill in self._fills:
            gap = missing(code)
            if fill.group:
                other, group_code = fill.group
                gap &= codes[other] == group_code
            report = findings.fill if fill.is_guess else findings.warn
            report(gap, name, fill.warning)
            code = findings.where(gap, fill.code, code)
        return code


def _seen(feature: Feature) -> tuple[float, float, str] | None:
    """The least and greatest codes that need no warning, and the warning for any other."""
    if feature.dates and feature.dates.earliest and feature.dates.kind != "time":
        # Every record to come is later than training's, so only an earlier one is odd.
        earliest = DateField(feature, feature.dates).read(feature.dates.earliest)
        return earliest, math.inf, f"before the first date in training, {feature.dates.earliest}"
    if feature.seen_minimum is None or feature.seen_maximum is None:
        return None
    span = f"{as_text(feature.seen_minimum)} to {as_text(feature.seen_maximum)}"
    return feature.seen_minimum, feature.seen_maximum, f"outside the range seen in training, {span}"


def _fills(feature: Feature, schema: Schema) -> Iterator[_Fill]:
    if by := feature.fill_by:
        groups = schema.feature(by.feature).categories
        for code, (group, value) in enumerate(zip(groups, by.values, strict=True)):
            warning = f"not given; used {_rounded(value)}, the median in {by.label} {group}"
            yield _Fill(value, warning, (by.feature, code))
    elif feature.fill is not None and feature.categories:
        is_guess = feature.fill not in feature.spelling.missing
        reason = (
            "the most common in training" if is_guess else "which training had in place of a blank"
        )
        written = as_text(feature.fill)
        if feature.spelling.no_and_yes:
            written = feature.spelling.no_and_yes[bool(feature.fill)]
        code = feature.categories.index(feature.fill)
        yield _Fill(float(code), f"not given; used {written}, {reason}", is_guess=is_guess)
    elif feature.fill is not None and feature.dates:
        seconds = DateField(feature, feature.dates).read(feature.fill)
        which = "last" if feature is schema.time else "median"
        yield _Fill(seconds, f"not given; used {feature.fill}, the {which} in training")
    elif feature.fill is not None:
        value = float(feature.fill)
        yield _Fill(value, f"not given; used {_rounded(value)}, the median in training")


def _rounded(number: float) -> str:
    return as_text(round(number, 2) if abs(number) >= 1 else float(f"{number:.3g}"))
