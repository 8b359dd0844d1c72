"""The reference study: logistic regression against tuned LightGBM at three betas."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lifebelt.model.metrics import Metrics
from lifebelt.model.odds import cost_threshold
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import Floats
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting import tuning
from lifebelt.training.fitting.boosting import Parameters, fit
from lifebelt.training.fitting.folds import describe_folds, folds, held_out_fifth
from lifebelt.training.fitting.parameters import grid
from lifebelt.training.fitting.validation import HeldOut, out_of_fold
from lifebelt.training.measuring.baseline import baseline_log_odds
from lifebelt.training.measuring.metrics import Interval, Scores

# At beta 1 the weighted loss is LightGBM's standard one.
_BOOSTED = {1.0: "Tuned LightGBM", 1.5: "Weighted loss, beta 1.5", 2.5: "Weighted loss, beta 2.5"}


@dataclass(frozen=True)
class Contender:
    name: str
    beta: float
    metrics: Metrics  # on the test rows
    intervals: dict[str, Interval | None]
    cross_validation: Metrics  # on the training rows
    settings: Parameters

    def as_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "beta": self.beta,
            **self.metrics.model_dump(),
            "intervals": self.intervals,
            "cross_validation": self.cross_validation.model_dump(),
            "settings": self.settings,
        }


@dataclass(frozen=True)
class Study:
    train_rows: int
    test_rows: int
    validation: str  # how the training rows were split, in words
    models: list[Contender]

    def as_dict(self) -> dict[str, Any]:
        return {**vars(self), "models": [model.as_dict() for model in self.models]}


def split_rows(data: Dataset, last_rows: int | None, seed: int) -> tuple[Dataset, Dataset]:
    """Training rows and test rows. The test rows are the `last_rows`, or else a fifth."""
    rows = np.arange(len(data.labels))
    if last_rows:
        train, test = np.split(rows, [-last_rows])
    else:
        train, test = held_out_fifth(data, seed)
    return data.take(train), data.take(test)


def compare_models(train: Dataset, test: Dataset, seed: int, reporter: Reporter) -> Study:
    """The test rows' labels are used for nothing but the final counts."""

    def contender(
        name: str, beta: float, log_odds: Floats, held_out: HeldOut, settings: Parameters
    ) -> Contender:
        scores = Scores(test.labels, log_odds, cost_threshold(beta))
        validated = Scores(train.labels[held_out.rows], held_out.log_odds, cost_threshold(beta))
        intervals = scores.intervals(seed)
        return Contender(name, beta, scores.metrics(), intervals, validated.metrics(), settings)

    baseline = baseline_log_odds(train, test.matrix), out_of_fold(train, seed, baseline_log_odds)
    models = [contender("Logistic regression", 1.0, *baseline, settings={})]
    candidates = grid(train)
    searches = len(_BOOSTED) * (1 + len(folds(train, seed)))
    with reporter.progress("Tuning", searches * len(candidates)) as advance:
        for beta, name in _BOOSTED.items():
            best = tuning.search(train, candidates, beta, seed, advance)
            log_odds = fit(train, best.parameters, best.rounds, beta, seed).log_odds(test.matrix)
            held_out = tuning.nested(train, candidates, beta, seed, advance)
            settings = {**best.parameters, "trees": best.rounds}
            models.append(contender(name, beta, log_odds, held_out, settings))
    return Study(len(train), len(test), describe_folds(train), models)
