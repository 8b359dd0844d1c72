"""What training needs from each kind of column."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lifebelt.model.values import Floats
from lifebelt.training.columns.column import TrainingColumn, Verdict


@dataclass(frozen=True)
class Declined:
    """A column is not of this kind. A `reason` is given if the user may have expected it to be."""

    reason: str | None = None


@dataclass(frozen=True)
class Kind:
    # Takes a column, leaves it out of the model, or declines it so that the next kind may try.
    recognise: Callable[[TrainingColumn], Verdict | Declined]
    # For a column that the user says is of this kind.
    build: Callable[[TrainingColumn], Verdict]
    # What the training rows' codes add to a feature, as values for its fields.
    fit: Callable[[Any, Floats], dict[str, Any]] = lambda feature, codes: {}
    # Whether a word such as NA is a value of this kind, and not a missing one.
    keeps_missing_words: bool = False
