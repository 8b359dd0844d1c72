"""Where the tests reach into training. When its modules move, only this file should follow."""

from contextlib import contextmanager
from unittest.mock import patch

from lifebelt.model.reporter import Reporter
from lifebelt.tables.misfit import FitCheck
from lifebelt.tables.options import ReadingOptions
from lifebelt.training.fitting import boosting, choosing, folds, parameters
from lifebelt.training.loading import load_training, training_source
from lifebelt.training.measuring import metrics
from lifebelt.training.options import TrainingOptions


def dataset(data=None, encoding=None, **options):
    """The encoded rows, for unit tests of the loss and the folds. No data is the passengers."""
    return load_training(
        training_source(data, ReadingOptions(encoding=encoding), options.get("target")),
        TrainingOptions(**options),
        Reporter(),
    ).data


def few_trees(count=3):
    """Training tries one recipe, for at most `count` trees. For tests of how a table is read."""

    def recipes(data, rows):
        return [{**parameters.default_parameters(data), "num_iterations": count}]

    return patch.object(choosing, "recipes", recipes)


def any_table():
    """A model scores a table that does not fit it. For tests of how a few cells are read."""
    return patch.multiple(FitCheck, _absent=lambda _: [], _count=lambda *_: None)


def one_fold():
    """Training measures on one held-out fifth, as it does for a large table."""
    return patch.object(folds, "ONE_FOLD_FROM", 0)


def resampling(count):
    """A bootstrap interval rests on so many resamples."""
    return patch.object(metrics, "RESAMPLES", count)


def tuning_among(candidates):
    """`tune` and `compare` search only `candidates(data)`."""
    return patch.multiple(choosing, grid=candidates, recipes=lambda *_: [])


def small_grid(data):
    return parameters.grid(data)[::17]


def only_the_defaults(data):
    return [parameters.default_parameters(data)]


@contextmanager
def large_from(rows):
    """A table of so many rows is trained as a large one is."""
    with (
        patch.object(boosting, "_ROUNDED_FROM", 0),
        patch.object(choosing, "ONE_FOLD_FROM", rows),
        patch.object(folds, "ONE_FOLD_FROM", rows),
    ):
        yield
