"""Labelled, encoded rows: what fitting and measuring work on."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.schema import Floats, Schema


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    matrix: Floats  # (rows, features)
    labels: Floats  # (rows,) of 1 and 0
    descriptions: Mapping[str, str] = field(default_factory=dict)  # of the table's columns

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: NDArray[Any]) -> "Dataset":
        return replace(self, matrix=self.matrix[rows], labels=self.labels[rows])

    def sha256(self) -> str:
        """The same for the same rows, in any order."""
        rows = np.empty((len(self), 1 + self.matrix.shape[1]), "<f8")
        rows[:, 0] = self.labels
        rows[:, 1:] = self.matrix
        # Zero and NaN each have more than one bit pattern.
        rows += 0.0
        rows[np.isnan(rows)] = np.inf
        rows_as_bytes = rows.view(f"S{rows[0].nbytes}")
        rows_as_bytes.sort(axis=0)
        return hashlib.sha256(rows.data).hexdigest()
