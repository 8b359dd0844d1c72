"""Chooses a booster's parameters by cross-validation, on several cores, and fits it."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from joblib import Parallel, delayed, parallel_config
from lightgbm.basic import LightGBMError

from lifebelt.model.errors import OptionError
from lifebelt.model.reporter import Advance, Reporter
from lifebelt.model.values import Floats
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.boosting import Boosting, Parameters, fit
from lifebelt.training.fitting.cores import in_own_process, may_start_a_process, usable_cores
from lifebelt.training.fitting.ensemble import Ensemble
from lifebelt.training.fitting.folds import ONE_FOLD_FROM, folds
from lifebelt.training.fitting.mixing import Mixture, mix
from lifebelt.training.fitting.parameters import default_parameters, fitting_beta, grid, recipes
from lifebelt.training.fitting.trees import Trees
from lifebelt.training.fitting.validation import (
    Validation,
    cross_validate,
    most_trees,
    out_of_fold,
    validate,
)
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
    with reporter.progress("Cross-validating", sum(map(most_trees, candidates))) as advance:
        if len(candidates) == 1:
            return _fit_one(data, candidates[0], beta, seed, advance)
        work = [partial(cross_validate, data, each, beta, seed) for each in candidates]
        with _validating(work, advance) as jobs:
            mixture = mix(data, [job.result() for job in jobs], seed)
    with reporter.progress("Fitting", None):
        return _fit_mixture(data, mixture, beta, seed, _MORE_TREES)


def _fit_one(
    data: Dataset, parameters: Parameters, beta: float, seed: int, advance: Advance
) -> Fitted:
    """Two boosters grow side by side. With more than two cores, each gets half of them."""
    cores = usable_cores()
    grow = partial(_grow_both, data, parameters, beta, seed, cores)
    # GOSS draws other rows with more threads.
    is_repeatable = parameters.get("data_sample_strategy") != "goss"
    if cores > 2 and len(data) >= ONE_FOLD_FROM and is_repeatable and may_start_a_process():
        trees, validation = in_own_process(partial(grow, (cores + 1) // 2), advance)
    else:
        trees, validation = grow(1, advance)
    mixture = mix(data, [validation], seed)
    return Ensemble([trees], mixture.weights, mixture.shift), mixture


def _grow_both(
    data: Dataset,
    parameters: Parameters,
    beta: float,
    seed: int,
    cores: int,
    threads_each: int,
    advance: Advance,
) -> tuple[Trees, Validation]:
    """Grows the final trees while another thread finds out how many of them to keep."""
    final = Boosting(data, None, {**parameters, "num_threads": threads_each}, beta, seed)

    def measure(advance: Advance) -> Validation:
        # Made in the thread that grows them, since LightGBM is silenced thread by thread.
        boosters = [final.on_fold(data, *fold) for fold in folds(data, seed)]
        return validate(data, boosters, parameters, beta, seed, advance)

    with _validating([measure], advance) as [job]:
        while cores > 1 and not job.done() and final.rounds < most_trees(parameters):
            final.grow()
        validation = job.result()
    return final.trees(validation.rounds), validation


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
    work: Sequence[Callable[[Advance], Validation]], advance: Advance
) -> Iterator[list[Future[Validation]]]:
    """Cross-validates in threads. Leaving the block stops each when it next reports progress."""
    stopping = threading.Event()

    def step(amount: float) -> None:
        if stopping.is_set():
            raise CancelledError
        advance(amount)

    with ThreadPoolExecutor(usable_cores()) as pool:
        try:
            yield [pool.submit(each, step) for each in work]
        finally:
            stopping.set()  # or, after Ctrl-C, the pool would wait for every job to end
            pool.shutdown(cancel_futures=True)
