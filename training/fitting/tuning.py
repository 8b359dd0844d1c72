"""Grid search, and its honest measurement by an outer cross-validation."""

import signal
from collections.abc import Sequence

from joblib import Parallel, delayed, parallel_config

from lifebelt.model.reporter import Advance
from lifebelt.model.values import Floats
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.boosting import Parameters, fit
from lifebelt.training.fitting.cores import usable_cores
from lifebelt.training.fitting.validation import HeldOut, Validation, cross_validate, out_of_fold


def search(
    data: Dataset, candidates: Sequence[Parameters], beta: float, seed: int, advance: Advance
) -> Validation:
    """The candidate with the least cross-validated loss. Advances once for each."""
    # Processes, not threads: on a small table most of the time is spent in Python. They ignore
    # Ctrl-C, which the parent handles, or each would print a traceback.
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

    def score(train: Dataset, matrix: Floats) -> Floats:
        best = search(train, candidates, beta, seed, advance)
        return fit(train, best.parameters, best.rounds, beta, seed).log_odds(matrix)

    return out_of_fold(data, seed, score)
