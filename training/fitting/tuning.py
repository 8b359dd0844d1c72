"""Grid search, and its honest measurement by an outer cross-validation."""

import signal
from collections.abc import Sequence

import numpy as np
from joblib import Parallel, delayed, parallel_config

from lifebelt.model.reporter import Advance
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.boosting import Parameters, fit
from lifebelt.training.fitting.cores import usable_cores
from lifebelt.training.fitting.folds import folds
from lifebelt.training.fitting.validation import HeldOut, Validation, cross_validate


def search(
    data: Dataset, candidates: Sequence[Parameters], beta: float, seed: int, advance: Advance
) -> Validation:
    """The candidate with the least cross-validated loss. Advances once for each."""
    # Processes, because on small tables most of the time goes to Python. They leave Ctrl-C to
    # their parent, which would otherwise show each one's traceback.
    with parallel_config(
        "loky", initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
    ):
        results = Parallel(n_jobs=usable_cores(), return_as="generator")(
            delayed(cross_validate)(data, parameters, beta, seed) for parameters in candidates
        )
        best: Validation = next(results)
        advance(1)
        for result in results:
            best = result if result.loss < best.loss else best
            advance(1)
    return best


def nested(
    data: Dataset, candidates: Sequence[Parameters], beta: float, seed: int, advance: Advance
) -> HeldOut:
    """Searches afresh inside each fold, so that no row helps to choose its own model."""
    rows, log_odds = [], []
    for train, test in folds(data, seed):
        inner = data.take(train)
        best = search(inner, candidates, beta, seed, advance)
        rows.append(test)
        log_odds.append(
            fit(inner, best.parameters, best.rounds, beta, seed).log_odds(data.matrix[test])
        )
    return HeldOut(np.concatenate(rows), np.concatenate(log_odds))
