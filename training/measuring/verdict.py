"""What a result comes to. The terminal, the exit status and a report only show it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from lifebelt.model.errors import LifebeltError

Part = tuple[str | None, str]  # a segment's column and value, or None and a period's start


@dataclass(frozen=True)
class Problem:
    check: str  # the name of the check that found it
    text: str
    parts: frozenset[Part] = frozenset()  # those that failed it


@dataclass(frozen=True)
class Verdict:
    status: Literal["ok", "attention", "unknown"]  # unknown if the rows cannot judge
    title: str
    problems: Sequence[Problem] = ()
    remarks: Sequence[str] = ()  # details and advice, which follow the problems
    worse: frozenset[Part] = frozenset()  # for the tables to mark, even if a comparison excuses it

    def as_dict(self) -> dict[str, Any]:
        problems = [{"check": each.check, "text": each.text} for each in self.problems]
        return {"status": self.status, "problems": problems}

    def lines(self) -> list[str]:
        problems = (f"- {each.text}" for each in self.problems)
        return [f"{self.title} (status: {self.status}).", *problems, *self.remarks]

    def require_ok(self) -> None:
        if self.status != "ok":
            raise LifebeltError("\n".join(self.lines()))
