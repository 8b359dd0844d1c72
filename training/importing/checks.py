"""Checks an imported model against its library's own answers, and the sample's outcomes."""

import math
from collections.abc import Mapping
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

from lifebelt.model.errors import LifebeltError
from lifebelt.model.odds import sigmoid
from lifebelt.model.records.numbers import POINT, is_bare_number
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import Floats
from lifebelt.model.wording import as_text
from lifebelt.tables.cells import Cell, Cells
from lifebelt.tables.table import Table
from lifebelt.training.dataset import Dataset
from lifebelt.training.importing.source import UsersBooster
from lifebelt.training.importing.xgboost.checking import check_missing, xgboost_totals
from lifebelt.training.importing.xgboost.reading import XGBoostModel
from lifebelt.training.measuring.checks import calibration_z_score

_TOLERANCE = 1e-9
_BOOLEANS = {"true": True, "false": False}
# The mean probability is wrong if it is this far from the rate, in standard errors and log-odds.
_STANDARD_ERRORS, _LEAST_SHIFT = 4, 0.2
_SHIFTS = np.linspace(-7, 7, 281)


def check_answers(
    source: UsersBooster,
    table: Table,
    rows: Dataset,
    lists: Mapping[str, Any],
    ours: Floats,
    reporter: Reporter,
) -> None:
    """`ours` is the sum of the trees for each of `rows`, and `lists` pandas' categories by name.

    The library gets the sample as pandas would hold it.
    """
    codes = rows.schema.codes(rows.matrix)
    frame = {}
    for name, categories in lists.items():
        cells = table.columns[name]
        if categories is not None:
            frame[name] = _categorical(cells, categories)[rows.rows]
        else:
            bare = cells.bare_numbers(POINT)
            frame[name] = codes[name] if bare is None else bare[rows.rows]
    if isinstance(source, XGBoostModel):
        check_missing(source, pd.DataFrame(frame), reporter)
        answers = xgboost_totals(source, pd.DataFrame(frame), reporter)
        if answers is None:
            return
        theirs, tolerance = answers
    else:
        theirs, tolerance = _lightgbm_totals(source, pd.DataFrame(frame)), np.array(_TOLERANCE)
    differing = np.flatnonzero(~(np.abs(ours - theirs) <= tolerance))
    if len(differing):
        first = differing[0]
        place = table.place(np.arange(len(table))[rows.rows][first], None)
        raise LifebeltError(
            f"Nothing was imported: in {len(differing):,} rows of {table.name} the answer is not "
            f"{source.library}'s. In {place} its trees sum to {theirs[first]:.9g}, and ours to "
            f"{ours[first]:.9g}. Look there for a category that is spelt otherwise than in "
            "training."
        )
    reporter.agrees_with = source.library


def _lightgbm_totals(source: UsersBooster, frame: pd.DataFrame) -> Floats:
    booster = source.live or lightgbm.Booster(model_str=source.text)
    if not source.live:
        booster.pandas_categorical = source.pandas_categories
    return np.asarray(booster.predict(frame, raw_score=True, num_threads=1))


def _categorical(cells: Cells, categories: list[Any]) -> Any:
    """Only a category's own text or number matches it. A file may pad that with spaces."""
    exact = {as_text(each): place for place, each in enumerate(categories)}
    padded = {text.strip(): place for text, place in exact.items()}
    typed = {each: place for place, each in enumerate(categories) if isinstance(each, int | float)}

    def place_of(cell: Cell) -> int:
        text = as_text(cell).strip()
        value = float(text) if is_bare_number(text) else _BOOLEANS.get(text.lower(), math.nan)
        return exact.get(as_text(cell), padded.get(text, typed.get(value, -1)))

    column = cells.factored()
    places = np.array([-1 if cell is None else place_of(cell) for cell in column.distinct])
    return pd.Categorical.from_codes(places[column.places], pd.Index(categories))


def own_beta(source: UsersBooster, init_score: float, reporter: Reporter) -> float:
    """The weight that training gave to positives. Only the binary objective reads its own."""
    parameters = source.parameters if source.objective == "binary" else {}
    beta = reporter.option("beta")
    if parameters.get("is_unbalance") == "1" or source.has_class_weights:
        raise LifebeltError(
            "The model was trained with class weights, so its scores are not probabilities. Give "
            f"the positives' weight divided by the negatives' as {beta}. For balanced classes, "
            "that is training's negative rows divided by its positive ones. "
            f"{reporter.option('beta', 1)} keeps the scores as they are."
        )
    if source.objective == "custom" and not init_score:
        reporter.warn(
            "The model was trained with a custom objective, so its scores may not be true "
            f"probabilities. Give any weight on positives as {beta}, and any "
            f"{reporter.option('init_score')}."
        )
    weight = float(parameters.get("scale_pos_weight", 1))
    if weight != 1:
        reporter.note(
            f"Beta is the model's scale_pos_weight, {weight:g}. {source.library}'s own answer "
            "is the weighted score."
        )
    return weight


def warn_of_shift(labels: Floats, log_odds: Floats, beta: float, reporter: Reporter) -> None:
    """Warns if the probabilities are too high or too low for the sample's outcomes."""
    probability = sigmoid(log_odds)
    if abs(calibration_z_score(labels, probability)) <= _STANDARD_ERRORS:
        return
    shift = min(_SHIFTS, key=lambda each: abs(sigmoid(log_odds - each).sum() - labels.sum()))
    if abs(shift) >= _LEAST_SHIFT:
        likely = float(f"{beta * math.exp(shift):.2g}")
        reporter.warn(
            f"On the sample, the mean probability is {probability.mean():.3f} but the observed "
            f"rate is {labels.mean():.3f}. If training weighted the positives, give that weight, "
            f"which looks like {reporter.option('beta', likely)}. If it had a starting score, "
            f"give {reporter.option('init_score')}."
        )
