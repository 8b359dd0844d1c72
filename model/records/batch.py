"""Encoded records, ready to be scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.records.columns import Column, take_rows
from lifebelt.model.records.fields import Id
from lifebelt.model.records.findings import BatchFindings, Codes, Findings
from lifebelt.model.values import UNKNOWN, Floats


@dataclass(slots=True)
class Batch:
    """Encoded records. A row that `findings` refuses holds no meaningful codes."""

    matrix: Floats
    findings: Findings
    ids: Sequence[Id] | None = None
    sent: Codes = field(default_factory=dict)  # by field: its codes before any rule or fill-in
    given: Mapping[str, Column] = field(default_factory=dict)  # by field: its values, unread

    def take(self, rows: NDArray[np.intp]) -> "Batch":
        """Selects valid rows of a batch that was encoded by column. Drops the warnings' text."""
        findings = BatchFindings()
        for name, filled in self.findings.filled().items():
            findings.fill(np.isin(rows, filled), name, "")
        for name in self.findings.warned_fields():
            findings.warn(self.sent[name][rows] == UNKNOWN, name, "")
        given = {name: take_rows(column, rows) for name, column in self.given.items()}
        sent = {name: codes[rows] for name, codes in self.sent.items()}
        return Batch(self.matrix[rows], findings, None, sent, given)
