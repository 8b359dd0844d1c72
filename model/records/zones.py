"""The names of time zones, as they follow a time."""

from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

# Abbreviations by their offset from UTC, in hours.
_ABBREVIATIONS = {
    -10: "hst", -9: "akst", -8: "pst akdt", -7: "mst pdt", -6: "mdt", -5: "est cdt", -4: "edt",
    -3: "adt art brt", 0: "gmt utc wet", 1: "cet mez wat west", 2: "cest eet mesz sast",
    3: "eat eest msk", 5: "pkt", 7: "ict wib", 8: "awst hkt myt pht sgt", 9: "jst kst",
    9.5: "acst", 10: "aest", 10.5: "acdt", 11: "aedt", 12: "nzst", 13: "nzdt",
}  # fmt: skip
_HOURS = {name: hours for hours, names in _ABBREVIATIONS.items() for name in names.split()}

# Each of these names several zones: IST is India, Ireland or Israel.
AMBIGUOUS_ZONES = ("amt", "ast", "bst", "cst", "gst", "ist", "sst")


def seconds_east(zone: str, local_time: float | None) -> float | None:
    """The offset of a zone such as "edt" or "europe/paris". None if it is unknown or ambiguous.

    A place's offset depends on `local_time`, which is in seconds since 1970.
    """
    if zone in _HOURS:
        return _HOURS[zone] * 3600.0
    if local_time is None or "/" not in zone or zone not in _places():
        return None
    try:
        moment = datetime(1970, 1, 1) + timedelta(seconds=local_time)
    except OverflowError:
        return None
    offset = ZoneInfo(_places()[zone]).utcoffset(moment)
    return None if offset is None else offset.total_seconds()


@cache
def _places() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
