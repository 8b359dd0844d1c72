"""Chooses a booster's parameters by cross-validation, on several cores, and fits it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from lightgbm.basic import LightGBMError

from lifebelt.cores import usable_cores
from lifebelt.model.errors import OptionError
from lifebelt.model.reporter import Advance, Reporter
from lifebelt.model.values import Floats
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.boosting import Parameters, fit
from lifebelt.training.fitting.ensemble import Ensemble
from lifebelt.training.fitting.folds import ONE_FOLD_FROM, folds
from lifebelt.training.fitting.halving import surviving_recipes
from lifebelt.training.fitting.mixing import Mixture, best_alone, mix
from lifebelt.training.fitting.parameters import (
    default_parameters,
    fitting_beta,
    grid,
    recipes,
)
from lifebelt.training.fitting.processes import in_own_process, in_processes, may_start_a_process
from lifebelt.training.fitting.racing import race
from lifebelt.training.fitting.validation import (
    Validation,
    cross_validate,
    most_trees,
    out_of_fold,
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
    try:
        if options.tune:
            candidates = [*grid(data), *([] if published else recipes(data, len(data)))]
            return _fit_tuned(data, _overridden(candidates, given), method, reporter)
        if given or published:
            return _fit_best(data, [{**default_parameters(data), **given}], method, 0, reporter)
        candidates = surviving_recipes(data, len(data), recipes, beta, options.seed, reporter)
        return _fit_best(data, candidates, method, _MORE_TREES, reporter)
    except LightGBMError as error:
        if not given:
            raise
        raise OptionError("parameters", f"was refused by LightGBM: {error}".strip()) from None


def _overridden(candidates: Sequence[Parameters], given: Parameters) -> list[Parameters]:
    """The distinct candidates that remain once the given parameters are set in each."""
    changed = [{**each, **given} for each in candidates if not (given and "linear" in each)]
    return [each for place, each in enumerate(changed) if each not in changed[:place]]


def _fit_best(
    data: Dataset,
    candidates: Sequence[Parameters],
    method: _Method,
    more_trees: float,
    reporter: Reporter,
) -> Fitted:
    """Several candidates get a thread each. On a large table, a lone one gets every core."""
    cores, first = usable_cores(), candidates[0]
    # GOSS's sample depends on the number of threads.
    is_divisible = len(candidates) == 1 and first.get("data_sample_strategy") != "goss"
    if is_divisible and cores > 1 and len(data) >= ONE_FOLD_FROM and may_start_a_process():
        with reporter.progress("Cross-validating and fitting", most_trees(first)) as advance:
            work = partial(_fit_on_threads, data, first, method, more_trees, cores)
            return in_own_process(work, advance)
    with reporter.progress("Cross-validating", sum(map(most_trees, candidates))) as advance:
        found = race(data, candidates, method.beta, method.seed, advance)
    with reporter.progress("Fitting", None):
        return _fit_mixture(data, method.mix(data, found), method, more_trees)


def _fit_on_threads(
    data: Dataset,
    parameters: Parameters,
    method: _Method,
    more_trees: float,
    threads: int,
    advance: Advance,
) -> Fitted:
    threaded = {**parameters, "num_threads": threads}
    found = cross_validate(data, threaded, method.beta, method.seed, advance)
    trees, mixture = _fit_mixture(data, method.mix(data, [found]), method, more_trees)
    return trees, replace(mixture, parts=[replace(found, parameters=parameters)])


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
