"""From a table to a `Dataset`: with a new schema for training, or with a model's own."""

from lifebelt.model.errors import OptionError
from lifebelt.model.reporter import Reporter
from lifebelt.tables.reading import Data
from lifebelt.training.dataset import Dataset
from lifebelt.training.loading.own_table import load_own_table
from lifebelt.training.loading.passengers import load_passengers
from lifebelt.training.options import TableOptions


def load_training(data: "Data | None", options: TableOptions, reporter: Reporter) -> Dataset:
    """With no target, `data` holds passengers. With no data, they are the bundled ones."""
    if options.target is None:
        for name in ("positive", "drop", "types"):
            if getattr(options, name):
                rule = f"is for your own table; add {reporter.option('target')}"
                raise OptionError(name, rule)
        return load_passengers(data, options.decimal, reporter)
    if data is None:
        raise OptionError("target", "needs DATA, the table that has that column")
    return load_own_table(data, options.target, options, reporter)
