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
_MOST_ROWS = 1000
_ENOUGH_ROWS = 500  # with so many, a leading importance is good to about 10%
_FEWEST_ROWS = 100
_EASY_WORK = 2_000_000  # a model gets more than enough rows only while they cost this little
_MOST_WORK = 30_000_000  # and fewer only if they would take more than some seconds
_DECIMALS = 8  # so that the file is the same with and without the compiled core


def with_learnt(contents: ModelFile, data: Dataset) -> ModelFile:
    model = Predictor(file.dump(contents), Path("in memory"))
    features = model.schema.features
    rows = _sample(model, data, _row_count(model))
    sizes = {name: round(size, _DECIMALS) for name, size in importance(model, rows).items()}
    effects = {}
    found = in_threads(lambda feature: effect(model, feature, rows), features)
    for feature, exact in zip(features, found, strict=True):
        rounded = tuple(round(each, _DECIMALS) for each in exact.probabilities)
        effects[feature.name] = exact.model_copy(update={"probabilities": rounded})
    learnt = Learnt(rows=len(rows.matrix), importance=sizes, effects=effects)
    return contents.model_copy(update={"learnt": learnt})


def _row_count(model: Predictor) -> int:
    features = len(model.schema.features)
    wanted = max(_EASY_WORK // (features * model.scorer.trees), _ENOUGH_ROWS)
    # SHAP visits every leaf, and each feature's effect reads every other feature.
    work_per_row = model.leaves + features**2
    affordable = max(_MOST_WORK // work_per_row, _FEWEST_ROWS)
    return min(wanted, affordable, _MOST_ROWS)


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
