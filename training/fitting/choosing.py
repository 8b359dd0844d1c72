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
from lightgbm.basic import LightGBMError

from lifebelt.model.errors import OptionError
from lifebelt.model.reporter import Advance, Reporter
from lifebelt.model.values import Floats
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.boosting import Boosting, Parameters, fit
from lifebelt.training.fitting.ensemble import Ensemble
from lifebelt.training.fitting.folds import folds
from lifebelt.training.fitting.mixing import Mixture, mix
from lifebelt.training.fitting.parameters import default_parameters, fitting_beta, grid, recipes
from lifebelt.training.fitting.validation import Validation, cross_validate, most_trees, out_of_fold
from lifebelt.training.options import TrainingOptions

Fitted = tuple[Ensemble, Mixture]  # the final trees, and the validations that chose them

# The final fit has a quarter more rows than a fold, so it can take more trees before it overfits.
_MORE_TREES = 0.2


def fit_trees(data: Dataset, options: TrainingOptions, reporter: Reporter) -> Fitted:
    """By the recipes, a search, or the user's own parameters, as the options say."""
    beta, given = fitting_beta(data, options.loss_beta), options.parameters
    try:
        if options.tune:
            return _fit_tuned(data, _overridden(grid(data), given), beta, options.seed, reporter)
        candidates = [{**default_parameters(data), **given}] if given else recipes(data)
        return _fit_best(data, candidates, beta, options.seed, reporter)
    except LightGBMError as error:
        if not given:
            raise
        raise OptionError("parameters", f"was refused by LightGBM: {error}".strip()) from None


def _overridden(candidates: Sequence[Parameters], given: Parameters) -> list[Parameters]:
    """The distinct candidates that remain once the given parameters are set in each."""
    changed = [{**each, **given} for each in candidates if not (given and "linear" in each)]
    return [each for place, each in enumerate(changed) if each not in changed[:place]]


def _fit_best(
    data: Dataset, candidates: Sequence[Parameters], beta: float, seed: int, reporter: Reporter
) -> Fitted:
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
            mixture = mix(data, [jobs[0].result()], seed)
            return Ensemble([final], mixture.weights, mixture.shift), mixture
        mixture = mix(data, [job.result() for job in jobs], seed)
    with reporter.progress("Fitting", None):
        return _fit_mixture(data, mixture, beta, seed, _MORE_TREES)


def _fit_tuned(
    data: Dataset, candidates: Sequence[Parameters], beta: float, seed: int, reporter: Reporter
) -> Fitted:
    """Grid search, measured by an outer cross-validation."""
    with reporter.progress("Tuning", (1 + len(folds(data, seed))) * len(candidates)) as advance:

        def score(train: Dataset, matrix: Floats) -> Floats:
            return _search(train, candidates, beta, seed, advance)[0].log_odds(matrix)

        final, best = _search(data, candidates, beta, seed, advance)
        # The winner's own held-out scores would flatter it. So search afresh inside each fold,
        # where no row helps to choose its own model.
        return final, replace(best, log_odds=out_of_fold(data, seed, score))


def _fit_mixture(
    data: Dataset, mixture: Mixture, beta: float, seed: int, more_trees: float = 0
) -> Fitted:
    boosters = []
    for part in mixture.parts:
        rounds = min(part.rounds + int(more_trees * part.rounds), most_trees(part.parameters))
        boosters.append(fit(data, part.parameters, rounds, beta, seed))
    return Ensemble(boosters, mixture.weights, mixture.shift), mixture


def _search(
    data: Dataset, candidates: Sequence[Parameters], beta: float, seed: int, advance: Advance
) -> Fitted:
    """Fits the best mixture of the candidates. Advances once for each."""
    # Processes, not threads: on a small table most of the time is spent in Python. They ignore
    # Ctrl-C, which the parent handles, or each would print a traceback.
    with parallel_config(
        "loky", initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
    ):
        results = Parallel(n_jobs=usable_cores(), return_as="generator")(
            delayed(cross_validate)(data, parameters, beta, seed) for parameters in candidates
        )
        validations = []
        for result in results:
            validations.append(result)
            advance(1)
    return _fit_mixture(data, mix(data, validations, seed), beta, seed)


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
