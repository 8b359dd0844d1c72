"""pandas DataFrames."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from lifebelt.model.errors import LifebeltError
from lifebelt.tables.cells import Cells
from lifebelt.tables.reading.header import column_names
from lifebelt.tables.table import Origin, Table


def read_frame(frame: object) -> Table:
    if not isinstance(frame, pd.DataFrame):
        raise LifebeltError(f"A table must be a pandas DataFrame; got {type(frame).__name__}.")
    origin = Origin("The DataFrame", "row", is_typed=True)
    names = column_names([str(name) for name in frame.columns], origin.name)
    columns = {name: _cells(frame.iloc[:, place]) for place, name in enumerate(names)}
    return Table(origin, columns, frame.index)  # type: ignore[arg-type]


def _cells(series: "pd.Series[Any]") -> Cells:
    # Arrow would guess one type for an object column, and so might turn True into 1.0.
    is_mixed = series.dtype == object and pd.api.types.infer_dtype(series) != "string"
    # Arrow would store periods and intervals as numbers, but a file would have them as text.
    kind = series.cat.categories.dtype if series.dtype == "category" else series.dtype
    if not is_mixed and not isinstance(kind, pd.PeriodDtype | pd.IntervalDtype):
        try:
            return Cells.of_arrow(pa.array(series))
        except (pa.ArrowException, TypeError, UnicodeError):
            pass  # a type that Arrow lacks, such as a sparse one
    values = series.astype(object).where(series.notna(), None)
    return Cells.of_values(each.item() if isinstance(each, np.generic) else each for each in values)
