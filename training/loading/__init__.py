"""From a table to a `Dataset`: with a new schema for training, or with a model's own."""

from dataclasses import replace

import pyarrow

from lifebelt.model.errors import OptionError
from lifebelt.model.records.names import Names
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.wording import excerpt, listing
from lifebelt.tables.reading import Data
from lifebelt.training.dataset import Dataset
from lifebelt.training.loading.own_table import load_own_table
from lifebelt.training.loading.passengers import load_passengers
from lifebelt.training.options import TableOptions


def load_training(data: "Data | None", options: TableOptions, reporter: Reporter) -> Dataset:
    """With no target, `data` holds passengers. With no data, they are the bundled ones."""
    if options.target is None:
        for name in ("positive", "drop", "types", "group", "time"):
            if getattr(options, name):
                rule = f"is for your own table; add {reporter.option('target')}"
                raise OptionError(name, rule)
        dataset = load_passengers(data, options.decimal, reporter)
    elif data is None:
        raise OptionError("target", "needs DATA, the table that has that column")
    else:
        dataset = load_own_table(data, options.target, options, reporter)
    pyarrow.default_memory_pool().release_unused()  # the table's text, which may be most of it
    return replace(dataset, schema=_with_directions(dataset.schema, options))


def _with_directions(schema: Schema, options: TableOptions) -> Schema:
    """Marks the numbers in which the probability must be monotone."""
    numbers = [each.name for each in schema.features if each.type in ("number", "integer")]
    names = Names({name: name for name in numbers})
    directions: dict[str, str] = {}
    for direction in ("increasing", "decreasing"):
        for wanted in getattr(options, direction):
            name = names.find(wanted)
            if name is None:
                rule = f"takes a numeric feature, which here are {listing(numbers) or 'none'}"
                raise OptionError(direction, f"{rule}; got {excerpt(wanted)}")
            if directions.setdefault(name, direction) != direction:
                raise OptionError(direction, f"names {excerpt(name)}, which is also increasing")
    features = tuple(
        each.model_copy(update={"monotone": directions.get(each.name)}) for each in schema.features
    )
    return schema.model_copy(update={"features": features})
