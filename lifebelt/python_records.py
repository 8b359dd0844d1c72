"""What `Model.predict` and `Client.predict` take, and how its values become plain JSON ones."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

from lifebelt.model.errors import LifebeltError

if TYPE_CHECKING:
    import pandas

Record = Mapping[str, Any]
Records: TypeAlias = "Iterable[Record] | pandas.DataFrame"
Several = str | Sequence[str]  # an option that may repeat


class Asked(TypedDict, total=False):
    explain: Several
    threshold: float | None
    vary: Several


def is_one_record(records: Any) -> bool:
    """True of a mapping, and of one row of a DataFrame."""
    return hasattr(records, "keys") and not hasattr(records, "columns")


def plain_records(records: Any) -> Iterator[dict[str, Any]]:
    """`records` is a DataFrame, or any iterable of mappings."""
    try:
        if hasattr(records, "columns"):
            if len(set(records.columns)) < len(records.columns):
                raise ValueError("The DataFrame has two columns of one name. Rename or drop one.")
            records = records.to_dict("records")
        yield from map(_plain_record, records)
    except (TypeError, ValueError) as error:
        raise LifebeltError(str(error)) from error


def _plain_record(record: Record) -> dict[str, Any]:
    if not hasattr(record, "items"):
        raise TypeError(f"A record maps field names to values; got {type(record).__name__}.")
    return {str(name): _plain(value) for name, value in record.items()}


def _plain(value: Any) -> Any:
    """Unwraps NumPy values, turns NaN, NA and NaT into None, and other objects into text."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if type(value).__name__ == "datetime64":  # its `tolist` may give an integer of nanoseconds
        value = None if value != value else str(value)
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or value != value:
        return None
    if isinstance(value, tuple):
        return list(value)
    return value if isinstance(value, str | int | float | list | dict) else str(value)
