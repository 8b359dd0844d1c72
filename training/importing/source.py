"""Reads the model to import, given as a text file, a `Booster` or an estimator."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import lightgbm

from lifebelt.model.errors import LifebeltError
from lifebelt.model.wording import as_text
from lifebelt.training.importing.text import UsersBooster, read_booster


def read_source(model: Any) -> UsersBooster:
    if isinstance(model, str | os.PathLike):
        try:
            text = Path(model).read_text("utf-8", errors="replace")
        except OSError as error:
            raise LifebeltError(f"Cannot read {model}: {error.strerror}.") from error
        return read_booster(text, str(model))
    if isinstance(model, lightgbm.Booster):
        return replace(read_booster(model.model_to_string(), "The booster"), live=model)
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
    return replace(
        read_booster(model.booster_.model_to_string(), "The estimator"),
        live=model.booster_,
        classes=tuple(map(as_text, classes)),
        has_class_weights=model.class_weight is not None,
    )
