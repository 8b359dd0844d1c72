"""What a result comes to. The terminal, the exit status and a report only show it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from lifebelt.model.errors import LifebeltError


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

    def as_dict(self) -> dict[str, Any]:
        return {"status": self.status, "problems": [asdict(each) for each in self.problems]}

    def lines(self) -> list[str]:
        problems = (f"- {each.text}" for each in self.problems)
        return [f"{self.title} (status: {self.status}).", *problems, *self.remarks]

    def require_ok(self) -> None:
        if self.status != "ok":
            raise LifebeltError("\n".join(self.lines()))
