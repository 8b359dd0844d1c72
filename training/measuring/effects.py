"""What a model learnt, over many rows: each feature's importance, and its partial dependence."""

from dataclasses import dataclass

import numpy as np

from lifebelt.cores import in_threads
from lifebelt.model.file import Effect
from lifebelt.model.kinds.feature import Feature
from lifebelt.model.odds import sigmoid
from lifebelt.model.predictor import Predictor
from lifebelt.model.values import Floats, Value

_QUANTILES = np.linspace(0.025, 0.975, 20)
_MOST_CATEGORIES = 40
_CHUNKS = 16


@dataclass(frozen=True)
class Background:
    """The encoded rows over which a figure is averaged."""

    matrix: Floats
    weights: Floats | None
    times: Floats | None  # from which each date's age is counted


def importance(model: Predictor, rows: Background) -> dict[str, float]:
    """Each feature's mean absolute TreeSHAP value, largest first."""
    chunks = np.array_split(rows.matrix, min(_CHUNKS, len(rows.matrix)))
    values = np.concatenate(list(in_threads(model.shap.values, chunks)))
    sizes = np.average(np.abs(values), axis=0, weights=rows.weights)
    pairs = zip(model.schema.names, sizes.tolist(), strict=True)
    return dict(sorted(pairs, key=lambda pair: -pair[1]))


def effect(model: Predictor, feature: Feature, rows: Background) -> Effect:
    """The rows' mean probability, were each of some values put in all of them."""
    schema, name = model.schema, feature.name
    time = schema.time.name if schema.time else None
    first = model.encoder.places[name]
    inputs = dict(enumerate(feature.inputs(time), first))
    grid = _grid(rows.matrix[:, first], len(inputs[first].categories))
    values = tuple(dict.fromkeys(each for each in map(feature.value, grid) if each is not None))
    known = {time: rows.times} if time else {}
    matrix = rows.matrix.copy("F")  # by column, as the scorer reads it

    def mean_probability(value: Value) -> float:
        known[name] = np.full(len(matrix), model.encoder.fields[name].read(value))
        for place, each in inputs.items():
            matrix[:, place] = each.code(known)
        return float(np.average(sigmoid(model.log_odds(matrix)), weights=rows.weights))

    if values and name not in model.used_features:  # then every value gives the same
        return Effect(values=values, probabilities=(mean_probability(values[0]),) * len(values))
    return Effect(values=values, probabilities=tuple(map(mean_probability, values)))


def _grid(codes: Floats, categories: int) -> list[float]:
    """The commonest categories in their own order, or else a few values that the rows hold."""
    if categories:
        counts = np.bincount(codes[codes >= 0].astype(np.intp), minlength=categories)
        return sorted(np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES].astype(float).tolist())
    present = codes[~np.isnan(codes)]
    grid = np.unique(present)
    if len(grid) > len(_QUANTILES):
        # If one value, such as 0, fills most rows, their quantiles miss the rest of the range.
        common = np.unique(np.quantile(present, _QUANTILES, method="nearest"))
        spread = np.quantile(grid, _QUANTILES, method="nearest")
        grid = common if 2 * len(common) > len(_QUANTILES) else np.union1d(common, spread)
    return list(grid.tolist())
