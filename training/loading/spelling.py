"""Notes the table's decimal mark on the features whose text depends on it."""

from lifebelt.model.records.numbers import COMMA, POINT
from lifebelt.model.reporter import Reporter
from lifebelt.model.schema import Feature, Schema, Spelling
from lifebelt.tables.cells import Cells
from lifebelt.tables.decimal_mark import DecimalMark
from lifebelt.tables.table import Table


def with_decimal_mark(
    draft: Schema, table: Table, given: str | None, reporter: Reporter
) -> tuple[Schema, str]:
    """The schema with the mark noted, and the mark."""
    settler = DecimalMark(given, reporter)
    numeric = [feature.name for feature in draft.features if feature.type == "number"]
    settler.settle(table, dict.fromkeys(numeric, Spelling()), may_stop=True)
    mark = settler.mark or POINT
    features = tuple(_noted(each, table.columns[each.name], mark) for each in draft.features)
    return draft.model_copy(update={"features": features}), mark


def _noted(feature: Feature, cells: Cells, mark: str) -> Feature:
    if feature.type != "number":
        return feature
    has_comma = len(cells.rows_matching(COMMA)) > 0
    grouped = has_comma if mark == POINT else len(cells.rows_matching(r"\d\.\d")) > 0
    if not has_comma and not grouped:
        return feature
    spelling = feature.spelling.model_copy(update={"decimal": mark, "grouped": grouped})
    return feature.model_copy(update={"spelling": spelling})
