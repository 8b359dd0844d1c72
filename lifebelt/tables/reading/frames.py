"""Frames, of pandas or of another library."""

from typing import Any

import pandas as pd
import pyarrow as pa

from lifebelt.any_frame import as_pandas
from lifebelt.tables.cells import Cells, as_order, holds_float32
from lifebelt.tables.reading.header import column_names
from lifebelt.tables.table import Origin, Table

_NAME = "The DataFrame"


def read_frame(given: object) -> Table:
    frame = as_pandas(given)
    names = column_names([str(name) for name in frame.columns], _NAME)
    columns, narrow = {}, []
    for place, name in enumerate(names):
        series = frame.iloc[:, place]
        array = _to_arrow(series)
        columns[name] = _plain_cells(series) if array is None else Cells.of_arrow(array)
        if array is not None and holds_float32(array.type):
            narrow.append(name)
    origin = Origin(_NAME, "row", is_typed=True, float32_columns=tuple(narrow))
    return Table(origin, columns, frame.index)  # type: ignore[arg-type]


def _to_arrow(series: "pd.Series[Any]") -> Any:
    """None for a column that Arrow cannot hold as it is."""
    if isinstance(series.dtype, pd.SparseDtype):
        series = pd.Series(series.to_numpy())
    # Arrow would guess one type for an object column, and so might turn True into 1.0.
    is_mixed = series.dtype == object and pd.api.types.infer_dtype(series) != "string"
    # Arrow would store periods and intervals as numbers, but a file would have them as text.
    kind = series.cat.categories.dtype if series.dtype == "category" else series.dtype
    if is_mixed or isinstance(kind, pd.PeriodDtype | pd.IntervalDtype):
        return None
    try:
        return pa.array(series)
    except (pa.ArrowException, TypeError, UnicodeError):
        return None


def _plain_cells(series: "pd.Series[Any]") -> Cells:
    values = series.astype(object).where(series.notna(), None)
    cells = Cells.of_values(values)
    if series.dtype == "category" and series.cat.ordered:  # as `pandas.cut` gives
        cells.declared = as_order(Cells.of_values(series.cat.categories))
    return cells
