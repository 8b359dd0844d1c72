"""Polars frames and Arrow tables, in and out. Every other module sees only pandas.

Polars is not a dependency, so its frames are recognised by the names of their classes.
"""

import re
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from lifebelt.model.errors import LifebeltError

if TYPE_CHECKING:
    import pandas


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Frame: TypeAlias = "pandas.DataFrame | ArrowStream"

_NAMELESS_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


def is_frame(given: object) -> bool:
    # On the type, since reading a lazy frame's `columns` would resolve its query.
    return hasattr(type(given), "columns") or hasattr(given, "__arrow_c_stream__")


def is_stored_index(name: str) -> bool:
    """Whether a column is an index with no name, as pandas and Dask store one in Arrow."""
    return bool(_NAMELESS_INDEX.fullmatch(name))


def as_pandas(frame: Any) -> "pandas.DataFrame":
    """The columns stay in Arrow, so they keep their types, and most are not copied."""
    import pandas as pd

    if isinstance(frame, pd.DataFrame):
        return frame
    if _is_polars(frame, "LazyFrame"):
        raise LifebeltError("A LazyFrame has no rows yet. Give the result of its `collect()`.")
    if _is_polars(frame, "DataFrame"):
        columns = [(each.name, _polars_values(each)) for each in frame.get_columns()]
    else:
        table = _arrow_table(frame)
        columns = list(zip(table.column_names, map(_arrow_values, table.columns), strict=True))
    columns = [(name, values) for name, values in columns if not is_stored_index(name)]
    # By place, since a name may be doubled.
    converted = pd.DataFrame(dict(enumerate(values for _, values in columns)), copy=False)
    return converted.set_axis([name for name, _ in columns], axis="columns")


def same_kind(original: Any, frame: "pandas.DataFrame") -> Any:
    """`frame` as the kind that `original` is. For any other Arrow stream, an Arrow table."""
    import pandas as pd
    import pyarrow as pa

    if isinstance(original, pd.DataFrame):
        return frame
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    if _is_polars(original, "DataFrame"):
        return type(original)(table)
    if isinstance(original, pa.RecordBatch):
        return pa.record_batch(
            [each.combine_chunks() for each in table.columns], schema=table.schema
        )
    return table


def plain_type(arrow_type: Any) -> Any:
    """The type without dictionary encoding or views, which few of Arrow's kernels accept."""
    import pyarrow as pa

    if pa.types.is_dictionary(arrow_type):
        return plain_type(arrow_type.value_type)
    views = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    return next((plain for view, plain in views.items() if view == arrow_type), arrow_type)


def without_views(array: Any) -> Any:
    import pyarrow as pa

    wanted = plain_type(array.type)
    if pa.types.is_dictionary(array.type):
        wanted = pa.dictionary(array.type.index_type, wanted, array.type.ordered)
    return array if wanted == array.type else array.cast(wanted)


def _is_polars(given: object, name: str) -> bool:
    classes = type(given).__mro__
    return any(each.__module__.startswith("polars.") and each.__name__ == name for each in classes)


def _arrow_table(frame: object) -> Any:
    import pyarrow as pa

    rule = "A table must be a pandas DataFrame, a Polars one or an Arrow table"
    refusal = LifebeltError(f"{rule}; got {type(frame).__name__}.")
    if not hasattr(frame, "__arrow_c_stream__"):
        raise refusal
    try:
        return pa.table(frame)
    except pa.ArrowException as error:  # such as the stream of a single column
        raise refusal from error


def _polars_values(series: Any) -> Any:
    import pandas as pd

    # Arrow has no 128-bit integers, and would get objects as their addresses.
    if str(series.dtype) in ("Object", "Int128", "UInt128"):
        return pd.Series(series.to_list(), dtype=object)
    return _arrow_values(series.to_arrow())


def _arrow_values(array: Any) -> Any:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_run_end_encoded(array.type):
        array = pc.run_end_decode(array)
    if pa.types.is_nested(array.type):  # pandas cannot convert those that hold views
        return pd.Series(array.to_pylist(), dtype=object)
    if pa.types.is_floating(array.type):
        return array.to_numpy(zero_copy_only=False)  # null and NaN become one, as in pandas
    return pd.arrays.ArrowExtensionArray(without_views(array))
