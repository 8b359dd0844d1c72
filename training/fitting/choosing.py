"""The default way to a booster: the best of a few recipes, by cross-validation."""

from concurrent.futures import Future
from functools import partial
from threading import Event

from lifebelt.model.reporter import Advance, Reporter
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.boosting import Boosting, Parameters, fit
from lifebelt.training.fitting.cores import in_threads
from lifebelt.training.fitting.parameters import recipes
from lifebelt.training.fitting.validation import Validation, cross_validate, most_trees

# The final fit has a quarter more rows than a fold, and so bears more trees.
_MORE_TREES = 0.2


def choose_and_fit(
    data: Dataset, beta: float, seed: int, reporter: Reporter
) -> tuple[Validation, Boosting]:
    candidates = recipes(data)
    total = sum(map(most_trees, candidates))
    with reporter.progress("Cross-validating", total) as advance:
        if len(candidates) == 1:
            return _validate_while_fitting(data, candidates[0], beta, seed, advance)
        jobs = [partial(cross_validate, data, recipe, beta, seed) for recipe in candidates]
        chosen = min(in_threads(jobs, advance), key=lambda validation: validation.loss)
    rounds = min(chosen.rounds + int(_MORE_TREES * chosen.rounds), most_trees(chosen.parameters))
    with reporter.progress("Fitting", None):
        return chosen, fit(data, chosen.parameters, rounds, beta, seed)


def _validate_while_fitting(
    data: Dataset, parameters: Parameters, beta: float, seed: int, advance: Advance
) -> tuple[Validation, Boosting]:
    """With nothing to choose but the number of trees, a second core grows the final ones."""
    decided: Future[Validation] = Future()
    under_way = Event()

    def validate(step: Advance) -> None:
        def step_and_tell(amount: float) -> None:
            under_way.set()
            step(amount)

        try:
            decided.set_result(cross_validate(data, parameters, beta, seed, step_and_tell))
        except BaseException as error:
            decided.set_exception(error)
        under_way.set()

    def grow_ahead(step: Advance) -> Boosting:
        under_way.wait()  # each copies the table while it sets up, so they take turns
        # Made and grown in one thread, since LightGBM is silenced only in the one that made it.
        final = Boosting(data, None, parameters, beta, seed)
        while not decided.done() and final.rounds < most_trees(parameters):
            final.grow()
            step(0)
        rounds = decided.result().rounds
        while final.rounds < rounds:
            final.grow()
            step(0)
        final.stop_at(rounds)
        return final

    _, final = in_threads([validate, grow_ahead], advance)
    assert final is not None
    return decided.result(), final
