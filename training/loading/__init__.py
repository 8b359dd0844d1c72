"""From a table to a `Dataset`: read it, recognise its columns, and encode its rows."""

from dataclasses import replace

import pyarrow

from lifebelt.model.errors import OptionError
from lifebelt.model.records.names import NameIndex
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Schema
from lifebelt.model.wording import excerpt, listing
from lifebelt.tables.options import ReadingOptions
from lifebelt.tables.reading import Data, DataSource
from lifebelt.training.columns.labels import with_favourable
from lifebelt.training.kinds.number import number_features
from lifebelt.training.loading.own_table import load_own_table
from lifebelt.training.loading.passengers import BUNDLED, load_passengers
from lifebelt.training.loading.prepare import Encoded
from lifebelt.training.loading.reason_codes import with_reason_codes
from lifebelt.training.loading.selection import Selection
from lifebelt.training.options import TrainingOptions


def training_source(data: "Data | None", reading: ReadingOptions, target: str | None) -> DataSource:
    """With no `data`, the bundled passengers."""
    if data is None and target is not None:
        raise OptionError("target", "needs DATA, the table that has that column")
    return DataSource(BUNDLED if data is None else data, reading)


def load_training(source: DataSource, options: TrainingOptions, reporter: Reporter) -> Encoded:
    """A whole table, whose features are thus settled and can be given their reason codes."""
    encoded = load_rows(source, options, reporter)
    schema = with_reason_codes(encoded.data.schema, options, reporter)
    return replace(encoded, data=replace(encoded.data, schema=schema))


def load_rows(
    source: DataSource, options: TrainingOptions, reporter: Reporter, sampled: float = 1.0
) -> Encoded:
    """With no target, the table holds passengers. `sampled` is its share of a larger table."""
    if options.target is None:
        columns = ("drop", "types", "order", "missing", "group", "time", "weight", "cost")
        for name in ("positive", "true_rate", *columns):
            if getattr(options, name):
                raise OptionError(name, f"is for your own table; add {reporter.option('target')}")
        encoded = load_passengers(source, Selection.for_training(options), reporter)
    else:
        encoded = load_own_table(source, options.target, options, reporter, sampled)
    # Arrow would otherwise keep the memory that held the table's text, all through the fit.
    pyarrow.default_memory_pool().release_unused()
    schema = _with_directions(encoded.data.schema, options, reporter)
    schema = with_favourable(schema, options.favourable)
    return replace(encoded, data=replace(encoded.data, schema=schema))


def _with_directions(schema: Schema, options: TrainingOptions, reporter: Reporter) -> Schema:
    """Marks the features in which the probability must be monotone."""
    ordered = [each.name for each in schema.inputs() if each.ordered]
    booleans = [each.name for each in schema.features if each.kind == "boolean"]
    allowed = [*number_features(schema), *ordered, *booleans]
    names = NameIndex.of(allowed)
    directions: dict[str, str] = {}
    for direction in ("increasing", "decreasing"):
        for wanted in getattr(options, direction):
            name = names.find(wanted)
            if name is None:
                raise OptionError(
                    direction,
                    "takes a numeric feature, a yes/no one, or a category with "
                    f"{reporter.option('order')}, which here are {listing(allowed) or 'none'}; "
                    f"got {excerpt(wanted)}",
                )
            if directions.setdefault(name, direction) != direction:
                raise OptionError(direction, f"names {excerpt(name)}, which is also increasing")
    features = tuple(
        each.model_copy(update={"monotone": directions[each.name]})
        if each.name in directions
        else each
        for each in schema.features
    )
    return schema.model_copy(update={"features": features})
