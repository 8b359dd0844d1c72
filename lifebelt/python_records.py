"""What `Model.predict` and `Client.predict` take, and how its values become plain JSON ones."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

from lifebelt.any_frame import Frame, as_pandas, is_frame
from lifebelt.model.errors import LifebeltError
from lifebelt.python_values import plain_value

Record = Mapping[str, Any]
Records: TypeAlias = "Iterable[Record] | Frame"
Several = str | Sequence[str]  # an option that may repeat
_Pairs = Iterable[tuple[Any, Any]]  # a record's names and values


class Asked(TypedDict, total=False):
    explain: Several
    threshold: float | None
    vary: Several


def is_one_record(records: Any) -> bool:
    """True of a mapping, and of one row of a DataFrame."""
    return hasattr(records, "keys") and not hasattr(records, "columns")


def plain_records(records: Any, wants_exact: Callable[[], bool]) -> Iterator[dict[str, Any]]:
    """`records` is a DataFrame, or any iterable of mappings.

    A float32 becomes its shortest decimal form, unless the model `wants_exact` values.
    """
    try:
        for record in _rows(as_pandas(records)) if is_frame(records) else map(_pairs, records):
            yield {str(name): _plain(value, wants_exact) for name, value in record}
    except (TypeError, ValueError, OverflowError) as error:
        raise LifebeltError(str(error)) from error


def _rows(frame: Any) -> Iterator[_Pairs]:
    names = list(frame.columns)
    if len(set(names)) < len(names):
        raise ValueError("The DataFrame has two columns of one name. Rename or drop one.")
    rows = zip(range(len(frame)), *(_values(frame[name]) for name in names), strict=True)
    return (zip(names, row, strict=True) for _, *row in rows)


def _pairs(record: Any) -> _Pairs:
    if not hasattr(record, "items"):
        raise TypeError(f"A record maps field names to values; got {type(record).__name__}.")
    is_series = hasattr(record, "to_numpy")
    return zip(record.index, _values(record), strict=True) if is_series else record.items()


def _values(series: Any) -> Any:
    """A series' own iterator would hide that its numbers are float32."""
    array = series.to_numpy()
    return array if array.dtype == "float32" else series


def _plain(value: Any, wants_exact: Callable[[], bool]) -> Any:
    is_exact = type(value).__name__ == "float32" and wants_exact()
    return plain_value(float(value) if is_exact else value)
