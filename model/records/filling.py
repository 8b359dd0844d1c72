"""The rules that every feature has: required, filled in, or outside what training saw."""

import math
from collections.abc import Mapping

from lifebelt.model.kinds.feature import Feature, Usual
from lifebelt.model.kinds.input import Input
from lifebelt.model.records.findings import Codes, Elements, Findings, missing
from lifebelt.model.wording import as_text


class Filler:
    """Checks and imputes one feature's codes. Its messages are built once, for all requests."""

    def __init__(self, feature: Feature, inputs: Mapping[str, Input]) -> None:
        self.name = feature.name
        self._required = feature.required
        self._usual = feature.usual() or Usual(-math.inf, math.inf, "")
        self._fills = [(fill, f"not given; used {fill.reason}") for fill in feature.fills(inputs)]
        self._zero_warning = None
        if feature.missing_is_zero:
            categories = inputs[feature.name].categories
            meaning = f", which is {as_text(categories[0])}" if categories else ""
            self._zero_warning = f"not given; the model reads that as 0{meaning}"

    def complete(self, codes: Codes, findings: Findings) -> Elements:
        name = self.name
        code = codes[name]
        low, high, warning = self._usual
        if findings.all((code >= low) & (code <= high)):  # so none is missing, either
            return code
        findings.warn((code < low) | (code > high), name, warning)
        if not findings.any(missing(code)):
            return code
        if self._required:
            findings.refuse(missing(code), name, "missing", "is required")
        if self._zero_warning:
            findings.fill(missing(code), name, self._zero_warning, imputed=False)
        for fill, warning in self._fills:
            gap = missing(code)
            if fill.group:
                other, group_code = fill.group
                gap &= codes[other] == group_code
            findings.fill(gap, name, warning, imputed=fill.is_guess)
            code = findings.where(gap, fill.code, code)
        return code
