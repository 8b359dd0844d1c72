"""Labelled, encoded rows: what fitting and measuring work on."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.schema import Floats, Schema


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    matrix: Floats  # (rows, inputs)
    labels: Floats  # (rows,) of 1 and 0
    descriptions: Mapping[str, str] = field(default_factory=dict)  # of the table's columns
    warnings: Mapping[str, int] = field(default_factory=dict)  # by field: the rows filled in
    unfilled: Floats | None = None  # the matrix before any fill-in, until rows are taken
    rows: NDArray[np.intp] | slice = field(default_factory=lambda: slice(None))  # of the table
    # For validation: each row's group, and its place in time.
    groups: NDArray[np.intp] | None = None
    times: Floats | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: NDArray[Any]) -> "Dataset":
        return replace(
            self,
            matrix=self.matrix[rows],
            labels=self.labels[rows],
            unfilled=None,
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
        )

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


def row_hashes(columns: Iterable[Floats]) -> NDArray[np.uint64]:
    """Equal for rows with equal codes, on any machine."""
    hashes: NDArray[np.uint64] = np.zeros(1, np.uint64)
    for codes in columns:
        bits = np.where(np.isnan(codes), np.inf, codes + 0.0).view(np.uint64)
        # The finaliser of SplitMix64, which spreads each bit over all of them.
        hashes = (hashes ^ bits) + np.uint64(0x9E3779B97F4A7C15)
        hashes = (hashes ^ (hashes >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        hashes = (hashes ^ (hashes >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        hashes ^= hashes >> np.uint64(31)
    return hashes
