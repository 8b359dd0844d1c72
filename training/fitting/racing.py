"""Cross-validates candidates side by side, and stops each that can no longer catch the leader."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from lifebelt.cores import usable_cores
from lifebelt.model.reporter import Advance
from lifebelt.training.dataset import Dataset
from lifebelt.training.fitting.boosting import Parameters, silence_this_thread
from lifebelt.training.fitting.validation import Run, Validation, patience_of

_LAP = 10  # trees; all wait for each other after so many, so the cores do not affect the result
_HORIZON = 4  # a candidate is trusted to keep its pace for so many times the trees that it has


def race(
    data: Dataset, candidates: Sequence[Parameters], beta: float, seed: int, advance: Advance
) -> list[Validation]:
    """One that was stopped keeps the trees that it had, and may still be mixed in."""
    with ThreadPoolExecutor(usable_cores(), initializer=silence_this_thread) as pool:
        running = runs = list(pool.map(lambda each: Run(data, each, beta, seed), candidates))
        while running:
            trees_left = sum(run.trees_left for run in running)
            list(pool.map(lambda run: run.grow(_LAP), running))
            leading_loss = min(min(run.curve) for run in runs)
            running = [run for run in running if not run.is_over and _may_reach(run, leading_loss)]
            advance(trees_left - sum(run.trees_left for run in running))
    return [run.validation() for run in runs]


def _may_reach(run: Run, loss: float) -> bool:
    """Learning only slows down, so the pace of the last tenth of the trees is a hopeful guess."""
    trees = len(run.curve)
    if trees <= max(_LAP, patience_of(run.parameters)):
        return True
    recent, best = max(_LAP, trees // 10), min(run.curve)
    pace = (min(run.curve[:-recent]) - best) / recent
    return best - pace * min(_HORIZON * trees, run.trees_left) <= loss
