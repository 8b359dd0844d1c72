"""Estimates how much of a table a model was trained on, from a bottom-k sketch of row hashes."""

import math

import numpy as np
from numpy.typing import NDArray

from lifebelt.model.file import ModelFile, Sketch
from lifebelt.training.dataset import Dataset, row_hashes

_MOST_HASHES = 4096
_HASH_BYTES = 5
_FEWEST_COMPARED = 20
_LEAST_CONTRAST = 0.2  # how much more often a training row must match the sketch than a new one
_STANDARD_ERRORS = 4


def _hashes(data: Dataset) -> NDArray[np.uint64]:
    # In single precision, so that a number saved with fewer digits is still the same.
    with np.errstate(over="ignore"):
        columns = (
            each.astype(np.float32).astype(np.float64) for each in (data.labels, *data.matrix.T)
        )
        return row_hashes(columns) >> np.uint64(64 - 8 * _HASH_BYTES)


def sketch_of(data: Dataset) -> Sketch:
    """Keeps only rows that occur once: a row that repeats may well occur in new data too."""
    hashes, counts = np.unique(_hashes(data), return_counts=True)
    unique = hashes[counts == 1]
    kept = unique[:_MOST_HASHES].tolist()
    return Sketch(
        hashes="".join(each.to_bytes(_HASH_BYTES).hex() for each in kept),
        largest=kept[-1] if len(unique) > _MOST_HASHES else 2 ** (8 * _HASH_BYTES),
        unique_rows=len(unique),
        pairs=int((counts == 2).sum()),
    )


def training_overlap(file: ModelFile, data: Dataset) -> float | None:
    """The share of rows that were trained on. None with no sketch, or too many equal rows."""
    if not file.provenance.imported and data.sha256() == file.provenance.data_sha256:
        return 1.0
    sketch, rows = file.sketch, file.provenance.rows
    if sketch is None:
        return None
    hashes = _hashes(data)
    compared = hashes[hashes <= sketch.largest]
    seen_match_rate = sketch.unique_rows / rows
    chance_match_rate = 2 * sketch.pairs / rows  # the Good-Turing estimate of a match by chance
    if len(compared) < _FEWEST_COMPARED or seen_match_rate - chance_match_rate < _LEAST_CONTRAST:
        return None

    step = 2 * _HASH_BYTES
    kept = [int(sketch.hashes[at : at + step], 16) for at in range(0, len(sketch.hashes), step)]
    matching = float(np.isin(compared, np.array(kept, np.uint64)).mean())
    # The error has two parts: which rows this table has, and how many pairs training had.
    likely = 2 * (sketch.pairs + 1) / rows
    standard_error = math.sqrt(likely / len(compared) + 2 * likely / rows)
    if matching - chance_match_rate <= _STANDARD_ERRORS * standard_error:
        return 0.0
    return min(1.0, (matching - chance_match_rate) / (seen_match_rate - chance_match_rate))
