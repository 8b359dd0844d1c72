"""Whether a table is a sample, to be weighted as the model's training table was."""

from lifebelt.model.schema import Schema
from lifebelt.tables.cells import is_blank
from lifebelt.tables.reading.prediction_log import LOGGED_MODEL
from lifebelt.tables.table import Table


def own_weight_column(table: Table, schema: Schema) -> str | None:
    """None if that column is absent or empty, and for a log, which is the real traffic."""
    name = schema.weight and table.column_names.find(schema.weight)
    if not name or LOGGED_MODEL in table.columns:
        return None
    return None if all(map(is_blank, table.columns[name].values())) else name
