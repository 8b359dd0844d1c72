"""Counts the lines and cells of a sheet or text file that are no part of its table."""

from collections import Counter

from lifebelt.tables.table import Origin

SIDE_REMARKS = "cells beside the table"


class LeftOut:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first_line: dict[str, int] = {}

    def add(self, what: str, line: int) -> None:
        self._counts[what] += 1
        self._first_line.setdefault(what, line)

    def note(self, origin: Origin) -> str | None:
        parts = []
        for what, line in sorted(self._first_line.items(), key=lambda each: each[1]):
            more = f" and {self._counts[what] - 1:,} more" if self._counts[what] > 1 else ""
            parts.append(f"{what} ({origin.place(line)}{more})")
        return f"{origin.name}: left out {', '.join(parts)}." if parts else None
