"""Training on a Dask cluster. This module loads no Dask, so that it can say when that is needed."""

from importlib.util import find_spec

from lifebelt.model.errors import LifebeltError, OptionError
from lifebelt.model.reporter import Reporter
from lifebelt.tables.reading import DataSource
from lifebelt.training.fitting.choosing import Fitted
from lifebelt.training.loading.prepare import Encoded
from lifebelt.training.options import TrainingOptions

# Any other option is refused, so that a new one is not silently ignored.
_WORKING = (
    "target positive drop types weight true_rate increasing decreasing beta threshold flag_rate "
    "cost false_alarm_cost missing seed parameters name scheduler favourable reasons order "
    "inherited"
)
_INSTEAD = "Leave it out, or train on one machine"


def is_dask_frame(data: object) -> bool:
    """By Dask's own protocol for its collections, which needs no import."""
    return hasattr(type(data), "__dask_graph__") and hasattr(type(data), "columns")


def is_distributed(source: DataSource, options: TrainingOptions) -> bool:
    return options.scheduler is not None or is_dask_frame(source.data)


def fit_distributed(
    source: DataSource, options: TrainingOptions, reporter: Reporter
) -> tuple[Encoded, Fitted]:
    """A sample of the encoded rows, and the trees that the workers fitted to all of them."""
    _check_options(options)
    if not (find_spec("dask") and find_spec("distributed")):
        raise LifebeltError("Training on a cluster needs Dask: pip install 'lifebelt[dask]'")
    from lifebelt.training.distributed.job import run_job

    return run_job(source, options, reporter)


def _check_options(options: TrainingOptions) -> None:
    if options.target is None:
        raise OptionError("target", "is needed on Dask")
    defaults = TrainingOptions()
    for name in (each for each in TrainingOptions.model_fields if each not in _WORKING.split()):
        if getattr(options, name) is not getattr(defaults, name):
            raise OptionError(name, f"does not work on Dask. {_INSTEAD}")
    if "text" in {**options.inherited.kinds, **options.types}.values():
        raise OptionError("types", f"cannot make a column text on Dask. {_INSTEAD}")
    if options.parameters.get("extra_trees"):  # it needs each number's rank in the whole table
        raise OptionError("parameters", f"cannot set extra_trees on Dask. {_INSTEAD}")
