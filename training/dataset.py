"""Labelled, encoded rows: what fitting and measuring work on."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.schema import Schema
from lifebelt.model.values import Floats

Rows = NDArray[np.intp]


class Learner(Protocol):
    """For an input whose codes are learnt from the labels, as a text's score is."""

    def codes(self, fitted: "Dataset", scored: Rows) -> tuple[Floats, Floats]:
        """Codes for `fitted`, each without its own label, and for the table's rows `scored`."""

    def is_familiar(self, fitted: "Dataset") -> NDArray[np.bool_]:
        """The rows whose code would be much the same had they not been learnt from."""

    def learnt(self, fitted: "Dataset") -> dict[str, Any]:
        """Values for the feature's fields, with which it can read any record."""


@dataclass(frozen=True)
class Dataset:
    """Every array holds one entry for each row, so a new per-row column is one more field."""

    schema: Schema
    matrix: Floats  # (rows, inputs)
    labels: Floats  # 1 or 0
    rows: NDArray[np.intp]  # each row's position in the table that was encoded
    groups: NDArray[np.intp] | None = None
    times: Floats | None = None
    weights: Floats | None = None  # how many real records each row stands for
    amounts: Floats | None = None  # for the schema's cost rule
    is_held_out: NDArray[np.bool_] | None = None  # if the rows' one fold is already chosen
    learners: Mapping[int, Learner] = field(default_factory=dict)  # by the matrix's column

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: NDArray[Any]) -> "Dataset":
        taken: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, **taken)

    def split(self, train: Rows, test: Rows) -> tuple["Dataset", "Dataset"]:
        """Rows to fit on and rows to measure on. No code in either depends on the test labels."""
        fitted, tested = self.take(train), self.take(test)
        for column, learner in self.learners.items():
            fitted.matrix[:, column], tested.matrix[:, column] = learner.codes(fitted, tested.rows)
        return fitted, tested

    def unit_weights(self) -> Floats | None:
        """The weights with a mean of 1, which LightGBM's and scikit-learn's penalties assume."""
        if self.weights is None:
            return None
        # Rounded, so that multiplying all weights by a constant gives exactly the same ones.
        weights: Floats = np.maximum((self.weights / self.weights.mean()).round(9), 1e-9)
        return weights

    def unit_weights_or_ones(self) -> Floats:
        weights = self.unit_weights()
        return np.ones(len(self)) if weights is None else weights

    def sha256(self) -> str:
        """A hash of the labels and the matrix that does not depend on the order of the rows."""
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
    """A hash of each row. Equal rows get equal hashes, on any machine."""
    hashes: NDArray[np.uint64] = np.zeros(1, np.uint64)
    for codes in columns:
        bits = np.where(np.isnan(codes), np.inf, codes + 0.0).view(np.uint64)
        # The finaliser of SplitMix64, which spreads each bit over all of them.
        hashes = (hashes ^ bits) + np.uint64(0x9E3779B97F4A7C15)
        hashes = (hashes ^ (hashes >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        hashes = (hashes ^ (hashes >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        hashes ^= hashes >> np.uint64(31)
    return hashes
