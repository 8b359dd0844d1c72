"""Checks an imported model against LightGBM's own answers, and the sample's outcomes."""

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
from lifebelt.training.measuring.checks import calibration_z_score

_TOLERANCE = 1e-9
_BOOLEANS = {"true": True, "false": False}
# The mean probability is wrong if it is this far from the rate, in standard errors and log-odds.
_STANDARD_ERRORS, _LEAST_SHIFT = 4, 0.2
_SHIFTS = np.linspace(-7, 7, 281)


def check_answers(
    source: UsersBooster, table: Table, rows: Dataset, lists: Mapping[str, Any], ours: Floats
) -> None:
    """`ours` is the sum of the trees for each of `rows`, and `lists` pandas' categories by name.

    LightGBM gets the sample as pandas would hold it, and finds the categories' codes itself.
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
    booster = source.live or lightgbm.Booster(model_str=source.text)
    if not source.live:
        booster.pandas_categorical = source.pandas_categories
    theirs = np.asarray(booster.predict(pd.DataFrame(frame), raw_score=True, num_threads=1))
    differing = np.flatnonzero(~(np.abs(ours - theirs) <= _TOLERANCE))
    if len(differing):
        first = differing[0]
        raise LifebeltError(
            f"Nothing was imported: in {len(differing):,} rows of {table.name} the answer is not "
            f"LightGBM's. In {table.place(np.arange(len(table))[rows.rows][first], None)} its "
            f"trees sum to {theirs[first]:.9g}, and ours to {ours[first]:.9g}. Look there for a "
            "category that is spelt otherwise than in training."
        )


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


def warn_of_weighting(source: UsersBooster, reporter: Reporter) -> None:
    """For a model imported with no beta, whose own parameters suggest that it needs one."""
    parameters = source.parameters
    weight = parameters.get("scale_pos_weight", "1")
    beta = reporter.option("beta")
    if weight != "1":
        cause = f"scale_pos_weight {weight}"
        fix = f"give that as {beta}"
    elif parameters.get("is_unbalance") == "1" or source.has_class_weights:
        cause = "class weights"
        fix = f"give the positives' weight divided by the negatives' as {beta}"
    elif source.objective == "custom":
        cause = "a custom objective"
        fix = f"give any weight on positives as {beta}, and any {reporter.option('init_score')}"
    else:
        return
    reporter.warn(
        f"The model was trained with {cause}, so its scores may not be true probabilities. "
        f"To make them so, {fix}."
    )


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
