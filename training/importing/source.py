"""Reads the model to import, given as a text file, a `Booster` or an estimator."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightgbm

from lifebelt.model.errors import LifebeltError
from lifebelt.model.wording import as_text
from lifebelt.training.importing.text import BoosterText, read_booster


@dataclass(frozen=True)
class Source:
    booster: BoosterText
    live: lightgbm.Booster | None = None  # the user's own object, if there is one
    classes: tuple[str, ...] = ()  # an estimator's: the negative outcome, then the positive
    has_class_weights: bool = False


def read_source(model: Any) -> Source:
    if isinstance(model, str | os.PathLike):
        try:
            text = Path(model).read_text("utf-8", errors="replace")
        except OSError as error:
            raise LifebeltError(f"Cannot read {model}: {error.strerror}.") from error
        return Source(read_booster(text, str(model)))
    if isinstance(model, lightgbm.Booster):
        return Source(read_booster(model.model_to_string(), "The booster"), model)
    if hasattr(model, "steps"):
        raise LifebeltError(
            "A pipeline's other steps cannot be served. Give its LightGBM step, and a sample that "
            "those steps have transformed."
        )
    if not isinstance(model, lightgbm.LGBMModel):
        raise LifebeltError(f"Give an LGBMClassifier or a Booster; got {type(model).__name__}.")
    if not model.__sklearn_is_fitted__():
        raise LifebeltError("The estimator is not fitted yet. Call its `fit` first.")
    classes = model.classes_.tolist() if isinstance(model, lightgbm.LGBMClassifier) else ()
    return Source(
        read_booster(model.booster_.model_to_string(), "The estimator"),
        model.booster_,
        tuple(map(as_text, classes)),
        model.class_weight is not None,
    )
