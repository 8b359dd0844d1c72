"""Sums up what a model learnt, for its file, which holds no rows to work that out from later."""

from pathlib import Path

import numpy as np

from lifebelt.cores import in_threads
from lifebelt.model import file
from lifebelt.model.file import Learnt, ModelFile
from lifebelt.model.predictor import Predictor
from lifebelt.training.dataset import Dataset
from lifebelt.training.measuring.effects import Background, effect, importance

_MOST_SCORED = 20_000
_WORK = 2_000_000  # rows times features times trees, so that a large model gets fewer rows
_MOST_ROWS, _ENOUGH_ROWS = 1000, 500  # with 500, a leading importance is good to about 10%
_MOST_WORK, _FEWEST_ROWS = 30_000_000, 100  # rows times leaves and pairs of features: some seconds
_DECIMALS = 8  # so that the file is the same with and without the compiled core


def with_learnt(contents: ModelFile, data: Dataset) -> ModelFile:
    model = Predictor(file.dump(contents), Path("in memory"))
    features = model.schema.features
    wanted = max(_WORK // (len(features) * model.scorer.trees), _ENOUGH_ROWS)
    affordable = max(_MOST_WORK // (model.leaves + len(features) ** 2), _FEWEST_ROWS)
    rows = _sample(model, data, min(wanted, affordable, _MOST_ROWS))
    sizes = {name: round(size, _DECIMALS) for name, size in importance(model, rows).items()}
    effects = {}
    found = in_threads(lambda feature: effect(model, feature, rows), features)
    for feature, exact in zip(features, found, strict=True):
        rounded = tuple(round(each, _DECIMALS) for each in exact.probabilities)
        effects[feature.name] = exact.model_copy(update={"probabilities": rounded})
    learnt = Learnt(rows=len(rows.matrix), importance=sizes, effects=effects)
    return contents.model_copy(update={"learnt": learnt})


def _sample(model: Predictor, data: Dataset, count: int) -> Background:
    """Drawn by weight, evenly from the lowest score to the highest, so that few rows will do."""
    if len(data) <= count:
        return Background(data.matrix, data.unit_weights(), data.times)
    if len(data) > _MOST_SCORED:
        data = data.take(np.random.default_rng(0).choice(len(data), _MOST_SCORED, replace=False))
    by_score = np.argsort(model.scorer.totals(data.matrix), kind="stable")
    ends = data.unit_weights_or_ones()[by_score].cumsum()
    sample = data.take(by_score[ends.searchsorted((np.arange(count) + 0.5) * ends[-1] / count)])
    return Background(sample.matrix, None, sample.times)
