"""Chooses a booster's parameters by cross-validation, on several cores, and fits it."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from lightgbm.basic import LightGBMError

from lifebelt.model.errors import OptionError
from lifebelt.model.reporter import Advance, Reporter
from lifebelt.model.values import Floats
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.boosting import Boosting, Parameters, fit
from lifebelt.training.fitting.cores import (
    in_own_process,
    in_processes,
    may_start_a_process,
    usable_cores,
)
from lifebelt.training.fitting.ensemble import Ensemble
from lifebelt.training.fitting.folds import ONE_FOLD_FROM, folds
from lifebelt.training.fitting.mixing import Mixture, best_alone, mix
from lifebelt.training.fitting.parameters import (
    default_parameters,
    fitting_beta,
    grid,
    recipes,
    without_recipes,
)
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


@dataclass(frozen=True)
class _Method:
    beta: float
    seed: int
    published: bool

    def mix(self, data: Dataset, validations: Sequence[Validation]) -> Mixture:
        return best_alone(validations) if self.published else mix(data, validations, self.seed)


def fit_trees(
    data: Dataset, options: TrainingOptions, reporter: Reporter, published: bool = False
) -> Fitted:
    """By the recipes, a grid search, or the user's own parameters, as the options say.

    The `published` method fits one booster at the given beta, with no recipes or recalibration.
    """
    beta = options.loss_beta if published else fitting_beta(options.loss_beta)
    method, given = _Method(beta, options.seed, published), options.parameters
    candidates = grid(data) if options.tune else recipes(data)
    if published:
        candidates = without_recipes(data, candidates)
    try:
        if options.tune:
            return _fit_tuned(data, _overridden(candidates, given), method, reporter)
        if given:
            candidates = [{**default_parameters(data), **given}]
        return _fit_best(data, candidates, method, reporter)
    except LightGBMError as error:
        if not given:
            raise
        raise OptionError("parameters", f"was refused by LightGBM: {error}".strip()) from None


def _overridden(candidates: Sequence[Parameters], given: Parameters) -> list[Parameters]:
    """The distinct candidates that remain once the given parameters are set in each."""
    changed = [{**each, **given} for each in candidates if not (given and "linear" in each)]
    return [each for place, each in enumerate(changed) if each not in changed[:place]]


def _fit_best(
    data: Dataset, candidates: Sequence[Parameters], method: _Method, reporter: Reporter
) -> Fitted:
    with reporter.progress("Cross-validating", sum(map(most_trees, candidates))) as advance:
        if len(candidates) == 1:
            return _fit_one(data, candidates[0], method, advance)
        work = [
            partial(cross_validate, data, each, method.beta, method.seed) for each in candidates
        ]
        with _validating(work, advance) as jobs:
            mixture = method.mix(data, [job.result() for job in jobs])
    with reporter.progress("Fitting", None):
        return _fit_mixture(data, mixture, method, _MORE_TREES)


def _fit_one(data: Dataset, parameters: Parameters, method: _Method, advance: Advance) -> Fitted:
    """Fits and validates at the same time. With more than two cores, each gets half of them."""
    cores = usable_cores()
    grow = partial(_grow_both, data, parameters, method, cores)
    # GOSS's sample depends on the number of threads.
    is_deterministic = parameters.get("data_sample_strategy") != "goss"
    if cores > 2 and len(data) >= ONE_FOLD_FROM and is_deterministic and may_start_a_process():
        trees, validation = in_own_process(partial(grow, (cores + 1) // 2), advance)
    else:
        trees, validation = grow(1, advance)
    mixture = method.mix(data, [validation])
    return Ensemble([trees], mixture.weights, mixture.shift), mixture


def _grow_both(
    data: Dataset,
    parameters: Parameters,
    method: _Method,
    cores: int,
    threads_each: int,
    advance: Advance,
) -> tuple[Trees, Validation]:
    """Grows the final trees while another thread finds their number by early stopping."""
    beta, seed = method.beta, method.seed
    final = Boosting(data, None, {**parameters, "num_threads": threads_each}, beta, seed)

    def measure(advance: Advance) -> Validation:
        # Created in this thread, because LightGBM's log level is thread-local.
        boosters = [final.on_fold(data, *fold) for fold in folds(data, seed)]
        return validate(data, boosters, parameters, beta, seed, advance)

    with _validating([measure], advance) as [job]:
        while cores > 1 and not job.done() and final.rounds < most_trees(parameters):
            final.grow()
        validation = job.result()
    return final.trees(validation.rounds), validation


def _fit_tuned(
    data: Dataset, candidates: Sequence[Parameters], method: _Method, reporter: Reporter
) -> Fitted:
    """Grid search, measured by nested cross-validation."""
    searches = 1 + len(folds(data, method.seed))
    with reporter.progress("Tuning", searches * len(candidates)) as advance:

        def score(train: Dataset, matrix: Floats) -> Floats:
            return _search(train, candidates, method, advance)[0].log_odds(matrix)

        final, best = _search(data, candidates, method, advance)
        # The winner's own held-out scores are optimistic, so repeat the search in each fold.
        return final, replace(best, log_odds=out_of_fold(data, method.seed, score))


def _fit_mixture(data: Dataset, mixture: Mixture, method: _Method, more_trees: float = 0) -> Fitted:
    boosters = []
    for part in mixture.parts:
        rounds = min(part.rounds + int(more_trees * part.rounds), most_trees(part.parameters))
        boosters.append(fit(data, part.parameters, rounds, method.beta, method.seed))
    return Ensemble(boosters, mixture.weights, mixture.shift), mixture


def _search(
    data: Dataset, candidates: Sequence[Parameters], method: _Method, advance: Advance
) -> Fitted:
    """Fits the best mixture of the candidates. Advances once for each."""
    jobs = [partial(cross_validate, data, each, method.beta, method.seed) for each in candidates]
    validations = []
    # Processes, not threads: on a small table most of the time is spent in Python.
    for validation in in_processes(jobs, usable_cores()):
        validations.append(validation)
        advance(1)
    return _fit_mixture(data, method.mix(data, validations), method)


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
