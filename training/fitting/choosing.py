"""The default way to a booster: the best of a few recipes, by cross-validation."""

from functools import partial

from lifebelt.model.reporter import Advance, Reporter
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.boosting import Boosting, Parameters, fit
from lifebelt.training.fitting.cores import in_threads, usable_cores
from lifebelt.training.fitting.parameters import recipes
from lifebelt.training.fitting.validation import Validation, cross_validate, most_trees

# The final fit has a quarter more rows than a fold, so it can take more trees before it overfits.
_MORE_TREES = 0.2


def choose_and_fit(
    data: Dataset, beta: float, seed: int, reporter: Reporter
) -> tuple[Boosting, Validation]:
    candidates = recipes(data)
    total = sum(map(most_trees, candidates))
    with reporter.progress("Cross-validating", total) as advance:
        if len(candidates) == 1:
            return _validate_while_fitting(data, candidates[0], beta, seed, advance)
        jobs = [partial(cross_validate, data, recipe, beta, seed) for recipe in candidates]
        with in_threads(jobs, advance) as running:
            chosen = min((job.result() for job in running), key=lambda each: each.loss)
    rounds = min(chosen.rounds + int(_MORE_TREES * chosen.rounds), most_trees(chosen.parameters))
    with reporter.progress("Fitting", None):
        return fit(data, chosen.parameters, rounds, beta, seed), chosen


def _validate_while_fitting(
    data: Dataset, parameters: Parameters, beta: float, seed: int, advance: Advance
) -> tuple[Boosting, Validation]:
    """Grows the final trees while a second core finds out how many of them to keep.

    On a large table, each of the two is over a third of all the work of training.
    """
    final = Boosting(data, None, parameters, beta, seed)
    rounds_ahead = most_trees(parameters) if usable_cores() > 1 else 0
    with in_threads([partial(cross_validate, data, parameters, beta, seed)], advance) as [job]:
        while not job.done() and final.rounds < rounds_ahead:
            final.grow()
        validation = job.result()
    final.stop_at(validation.rounds)
    return final, validation
