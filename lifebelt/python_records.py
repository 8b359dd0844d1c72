"""Converts records that hold Python, NumPy or pandas values to plain JSON values."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any


def is_one_record(records: Any) -> bool:
    """True of a mapping, and of one row of a DataFrame."""
    return hasattr(records, "keys") and not hasattr(records, "columns")


def plain_records(records: Any) -> Iterator[dict[str, Any]]:
    """`records` is a DataFrame, or any iterable of mappings."""
    rows: Iterable[Mapping[str, Any]] = records
    if hasattr(records, "columns"):
        if len(set(records.columns)) < len(records.columns):
            raise ValueError("The DataFrame has two columns of one name. Rename or drop one.")
        rows = records.to_dict("records")
    return map(plain_record, rows)


def plain_record(record: Mapping[str, Any]) -> dict[str, Any]:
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
