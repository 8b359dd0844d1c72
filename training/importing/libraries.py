"""Tells which library a model is from, and hands it to that library's reader."""

import json
import os
import re
from pathlib import Path
from typing import Any

from lifebelt.model.errors import LifebeltError, OptionError
from lifebelt.model.reporter import Reporter
from lifebelt.training.importing import source as lightgbm
from lifebelt.training.importing.source import UsersBooster, refusing_damage
from lifebelt.training.importing.xgboost import reading as xgboost

_SAVE_AS_JSON = 'Load it in XGBoost, call `save_model("booster.json")`, and import that.'
_WHAT_IS_TAKEN = (
    "Lifebelt imports LightGBM's and XGBoost's models: save one with LightGBM's "
    '`booster_.save_model("booster.txt")` or XGBoost\'s `save_model("booster.json")`. Any other '
    "model can be watched through its scores, with `lifebelt evaluate DATA --probability COLUMN "
    "--target COLUMN` and `lifebelt drift DATA --reference TABLE`."
)
# By how a file starts: what it is, and what to do.
_OTHER_FILES = {
    rb"\{[LlIiU]": f"is in XGBoost's binary format, UBJSON. {_SAVE_AS_JSON}",
    rb"binf|CONFIG-offset": f"is in XGBoost's old binary format. {_SAVE_AS_JSON}",
    rb'booster\[0\]|0:\[|\[\s*\{\s*"nodeid"': f"is XGBoost's dump, not its model. {_SAVE_AS_JSON}",
    rb"\x80[\x02-\x05]": f"is a pickle, which is never loaded. {_WHAT_IS_TAKEN}",
    rb'CBM1|\{\s*"(ctr_data|features_info)"': f"is a CatBoost model. {_WHAT_IS_TAKEN}",
    rb"\x08[\x03-\x1f][\x12\x3a]": f"is an ONNX model. {_WHAT_IS_TAKEN}",
}
_LIBRARIES = {"sklearn": "scikit-learn", "catboost": "CatBoost", "onnx": "ONNX"}


def read_source(model: Any, missing: float | None, reporter: Reporter) -> UsersBooster:
    """`model` is the path of a file, a `Booster` or an estimator. `missing` is XGBoost's."""
    packages = [kind.__module__.partition(".")[0] for kind in type(model).__mro__]
    if isinstance(model, str | os.PathLike):
        source = _read_file(Path(model), missing, reporter)
    elif "lightgbm" in packages and hasattr(model, "predict"):
        source = lightgbm.read_live(model)
    elif "xgboost" in packages and hasattr(model, "save_model"):
        source = xgboost.read_live(model, missing, reporter)
    elif hasattr(model, "steps"):
        raise LifebeltError(
            "A pipeline's other steps cannot be served. Give its LightGBM or XGBoost step, and a "
            "sample that those steps have transformed."
        )
    else:
        owner = f"{_LIBRARIES[packages[0]]}'s " if packages[0] in _LIBRARIES else ""
        raise LifebeltError(
            f"Give an LGBMClassifier, an XGBClassifier or a Booster; got {owner}"
            f"{type(model).__name__}. {_WHAT_IS_TAKEN}"
        )
    if missing is not None and not isinstance(source, xgboost.XGBoostModel):
        raise OptionError("missing", "is only for an XGBoost model")
    return source


def _read_file(path: Path, missing: float | None, reporter: Reporter) -> UsersBooster:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise LifebeltError(f"Cannot read {path}: {error.strerror}.") from error
    for start, verdict in _OTHER_FILES.items():
        if re.match(start, data):
            raise LifebeltError(f"{path} {verdict}")
    text = data.decode(json.detect_encoding(data), errors="replace").lstrip()
    if re.match(r"tree[\r\n]", text):
        return lightgbm.read_booster(text, str(path))
    if text.startswith("{"):
        with refusing_damage(str(path)):
            document = json.loads(text)
        if "learner" in document:
            return xgboost.read_document(document, str(path), missing, reporter)
        if {"checksum", "format"} <= document.keys():
            raise LifebeltError(
                f"{path} is already a Lifebelt model file. Give it to `lifebelt serve --model`, "
                "or to `lifebelt.load`."
            )
    raise LifebeltError(
        f"{path} is neither LightGBM's text model nor XGBoost's JSON, and a pickle is never "
        f"loaded. {_WHAT_IS_TAKEN}"
    )
