"""The reference study: logistic regression against tuned LightGBM at three betas."""

import numpy as np

from lifebelt.model.metrics import Metrics
from lifebelt.model.odds import cost_threshold
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import Floats, Frozen
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.boosting import Parameters
from lifebelt.training.fitting.choosing import fit_trees
from lifebelt.training.fitting.folds import describe_folds, folds, held_out_fifth
from lifebelt.training.fitting.validation import out_of_fold
from lifebelt.training.measuring.baseline import baseline_log_odds
from lifebelt.training.measuring.metrics import Interval, Scores
from lifebelt.training.options import TrainingOptions

# At beta 1 the weighted loss is LightGBM's standard one.
_BOOSTED = {1.0: "Tuned LightGBM", 1.5: "Weighted loss, beta 1.5", 2.5: "Weighted loss, beta 2.5"}


class Contender(Metrics):
    """A model, with its metrics on the test rows."""

    name: str
    beta: float
    intervals: dict[str, Interval | None]
    cross_validation: Metrics  # on the training rows
    settings: Parameters


class Study(Frozen):
    train_rows: int
    test_rows: int
    validation: str  # how the training rows were split, in words
    models: list[Contender]


def split_rows(data: Dataset, last_rows: int | None, seed: int) -> tuple[Dataset, Dataset]:
    """Training rows and test rows. The test rows are the `last_rows`, or else a fifth."""
    rows = np.arange(len(data.labels))
    if last_rows:
        train, test = np.split(rows, [-last_rows])
    else:
        train, test = held_out_fifth(data, seed)
    return data.split(train, test)


def compare_models(
    train: Dataset, test: Dataset, seed: int, reporter: Reporter, published: bool = False
) -> Study:
    """The test rows' labels are used for nothing but the final counts."""
    held_out_rows = train.take(np.concatenate([rows for _, rows in folds(train, seed)]))

    def contender(
        name: str, beta: float, settings: Parameters, tested: Floats, held_out: Floats
    ) -> Contender:
        scores = Scores(test, tested, cost_threshold(beta), seed)
        validated = Scores(held_out_rows, held_out, cost_threshold(beta))
        return Contender(
            **dict(scores.metrics()),
            name=name,
            beta=beta,
            intervals=scores.intervals(),
            cross_validation=validated.metrics(),
            settings=settings,
        )

    baseline = baseline_log_odds(train, test.matrix), out_of_fold(train, seed, baseline_log_odds)
    models = [contender("Logistic regression", 1.0, {}, *baseline)]
    for beta, name in _BOOSTED.items():
        options = TrainingOptions(beta=beta, seed=seed, tune=True)
        final, best = fit_trees(train, options, reporter, published)
        settings = {**best.parameters, "trees": sum(part.rounds for part in best.parts)}
        models.append(contender(name, beta, settings, final.log_odds(test.matrix), best.log_odds))
    return Study(
        train_rows=len(train),
        test_rows=len(test),
        validation=describe_folds(train, seed),
        models=models,
    )
