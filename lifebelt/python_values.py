"""Python's, NumPy's and pandas' values as plain ones, for records and for a table's cells alike."""

import datetime
from decimal import Decimal
from types import NoneType
from typing import Any


def plain_value(value: Any) -> Any:
    """None, text, a number, a boolean, a list or a dict. A float32 gets its shortest decimal form.

    NumPy's and pandas' types are told by name, so that a client needs neither library.
    """
    if type(value) in (str, int, bool, NoneType):
        return value
    match type(value).__name__:
        case "NAType" | "NaTType":
            return None
        case "float32":
            value = float(str(value))
        case "datetime64":  # at nanoseconds, `tolist` gives an integer
            return None if value != value else str(value)
        case "timedelta64":
            value = value.astype("timedelta64[us]")
    if hasattr(value, "tolist"):
        value = value.tolist()
    match value:
        case Decimal() if value.as_tuple().exponent == 0:
            return int(value)  # warehouses store ids as decimals, which a float would round
        case Decimal():
            return None if value.is_nan() else float(value)
        case float():
            return None if value != value else value
        case None | str() | int() | list() | dict():
            return value
        case tuple():
            return list(value)
        case bytes():
            return value.decode(errors="backslashreplace")
        case datetime.date() | datetime.time():
            return value.isoformat()
        case datetime.timedelta():  # as pandas writes one to a file
            clock = datetime.datetime.min + value % datetime.timedelta(days=1)
            return f"{value.days} days {clock.time()}"
    return str(value)
