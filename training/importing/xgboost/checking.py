"""Checks a sample for what XGBoost's file leaves out, and gets XGBoost's own answers to it."""

import json
import math
import re
import warnings

import numpy as np
import pandas as pd

from lifebelt.model.errors import LifebeltError
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import Floats
from lifebelt.model.wording import excerpt
from lifebelt.training.importing.xgboost.reading import XGBoostModel

_USUAL_SENTINELS = (-999, -9999, -99999, -999999)


def check_missing(model: XGBoostModel, frame: pd.DataFrame, reporter: Reporter) -> None:
    """Comparing answers cannot show a forgotten `missing`, since XGBoost has lost it too."""
    if model.is_missing_known:
        return
    for name, least in frame.select_dtypes("number").min().items():
        if least in _USUAL_SENTINELS:
            raise LifebeltError(
                f"Nothing was imported: {excerpt(name)} holds {least:g}, and only an estimator "
                "records whether that meant a missing value. If XGBoost was told so, give "
                f"{reporter.option('missing', int(least))}. If it is an ordinary number, give "
                f"{reporter.option('missing', math.nan)}."
            )


def xgboost_totals(
    model: XGBoostModel, frame: pd.DataFrame, reporter: Reporter
) -> tuple[Floats, Floats] | None:
    """Each row's sum of the trees, and how far XGBoost's float32 arithmetic may have moved it."""
    try:
        import xgboost
    except ImportError:
        reporter.note("XGBoost is not installed, so the answers were not compared with its own.")
        return None
    # An older XGBoost misreads a newer one's base_score.
    installed = [int(part) for part in re.findall(r"\d+", xgboost.__version__)[:2]]
    if installed < model.version[:2]:
        reporter.note("This XGBoost is older than the model, so the answers were not compared.")
        return None

    def numbers(column: "pd.Series[float]") -> "pd.Series[float] | pd.Series[int]":
        return column.cat.codes.where(column.notna()) if column.dtype == "category" else column

    text = json.dumps(model.document, ensure_ascii=False)
    matrix = np.column_stack([numbers(column) for _, column in frame.items()])
    try:
        with warnings.catch_warnings(action="ignore"):  # about a file of an older version
            booster = xgboost.Booster({"nthread": 1}, [], bytearray(text, "utf-8"))
            margins = booster.predict(
                xgboost.DMatrix(matrix, missing=model.missing, nthread=1),
                output_margin=True,
                validate_features=False,
                iteration_range=(0, model.rounds),
            ).astype(np.float64)
    except xgboost.core.XGBoostError as error:
        reason = str(error).partition("\n")[0]
        raise LifebeltError(f"XGBoost itself cannot score the sample: {reason}") from error
    tolerance = 2**-21 * math.sqrt(len(model.trees)) * (4 + np.abs(margins))
    return margins - model.init_score, tolerance
