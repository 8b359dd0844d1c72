"""What a result comes to. The terminal, the exit status and a report only show it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Problem:
    check: str  # the name of the check that found it
    text: str


@dataclass(frozen=True)
class Verdict:
    status: Literal["ok", "attention", "unknown"]  # unknown if the rows cannot judge
    title: str
    problems: Sequence[Problem] = ()
    remarks: Sequence[str] = ()  # details and advice, which follow the problems
