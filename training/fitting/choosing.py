"""Chooses a booster's parameters by cross-validation, on several cores, and fits it.

Each booster has one thread. LightGBM's own OpenMP threads spin while they wait for each other, so
on a busy machine they can be many times slower than one thread.
"""

import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from joblib import Parallel, cpu_count, delayed, parallel_config

from lifebelt.model.reporter import Advance, Reporter
from lifebelt.model.values import Floats
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.boosting import Boosting, Parameters, fit
from lifebelt.training.fitting.folds import folds
from lifebelt.training.fitting.parameters import grid, recipes
from lifebelt.training.fitting.validation import Validation, cross_validate, most_trees, out_of_fold

Fitted = tuple[Boosting, Validation]  # the final booster, and the validation that chose it

# The final fit has a quarter more rows than a fold, so it can take more trees before it overfits.
_MORE_TREES = 0.2


def fit_best_recipe(data: Dataset, beta: float, seed: int, reporter: Reporter) -> Fitted:
    candidates = recipes(data)
    with (
        reporter.progress("Cross-validating", sum(map(most_trees, candidates))) as advance,
        _validating(data, candidates, beta, seed, advance) as jobs,
    ):
        if len(candidates) == 1:
            # Grow the final trees while a second core finds out how many of them to keep.
            # On a large table, each of the two is over a third of all the work of training.
            final = Boosting(data, None, candidates[0], beta, seed)
            rounds_ahead = most_trees(candidates[0]) if usable_cores() > 1 else 0
            while not jobs[0].done() and final.rounds < rounds_ahead:
                final.grow()
            final.stop_at(jobs[0].result().rounds)
            return final, jobs[0].result()
        chosen = min((job.result() for job in jobs), key=lambda each: each.loss)
    rounds = min(chosen.rounds + int(_MORE_TREES * chosen.rounds), most_trees(chosen.parameters))
    with reporter.progress("Fitting", None):
        return fit(data, chosen.parameters, rounds, beta, seed), chosen


def fit_tuned(data: Dataset, beta: float, seed: int, reporter: Reporter) -> Fitted:
    """Grid search, measured by an outer cross-validation."""
    candidates = grid(data)
    with reporter.progress("Tuning", (1 + len(folds(data, seed))) * len(candidates)) as advance:

        def score(train: Dataset, matrix: Floats) -> Floats:
            return _search(train, candidates, beta, seed, advance)[0].log_odds(matrix)

        final, best = _search(data, candidates, beta, seed, advance)
        # The winner's own held-out scores would flatter it. So search afresh inside each fold,
        # where no row helps to choose its own model.
        return final, replace(best, log_odds=out_of_fold(data, seed, score))


def _search(
    data: Dataset, candidates: Sequence[Parameters], beta: float, seed: int, advance: Advance
) -> Fitted:
    """Fits the candidate with the least cross-validated loss. Advances once for each."""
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
    return fit(data, best.parameters, best.rounds, beta, seed), best


@contextmanager
def _validating(
    data: Dataset, candidates: Sequence[Parameters], beta: float, seed: int, advance: Advance
) -> Iterator[list[Future[Validation]]]:
    """Cross-validates in threads. Leaving the block stops each when it next reports progress."""
    stopping = threading.Event()

    def step(amount: float) -> None:
        if stopping.is_set():
            raise CancelledError
        advance(amount)

    with ThreadPoolExecutor(usable_cores()) as pool:
        try:
            yield [pool.submit(cross_validate, data, each, beta, seed, step) for each in candidates]
        finally:
            stopping.set()  # or, after Ctrl-C, the pool would wait for every job to end
            pool.shutdown(cancel_futures=True)


def usable_cores() -> int:
    """How many cores the container's CPU limit and OMP_NUM_THREADS allow."""
    cores: int = cpu_count()
    wanted = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(wanted)) if wanted.isdecimal() and int(wanted) else cores
