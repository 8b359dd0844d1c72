"""What a user may choose about training, with the rules that hold in Python and in a terminal."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Literal, get_args

from lifebelt.model.errors import OptionError
from lifebelt.model.wording import excerpt, listing

Kind = Literal["number", "category", "boolean", "date"]

LEAST_BETA, MOST_BETA = 0.01, 100.0
MOST_SEED = 2**31 - 1  # LightGBM's
_MODEL_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


@dataclass(frozen=True)
class TableOptions:
    """How to read the training table."""

    target: str | None = None  # None for a passenger table
    positive: str | None = None
    drop: Sequence[str] = ()
    decimal: str | None = None
    types: Mapping[str, Kind] = field(default_factory=dict)
    group: str | None = None
    time: str | None = None
    increasing: Sequence[str] = ()
    decreasing: Sequence[str] = ()

    def __post_init__(self) -> None:
        for kind in self.types.values():
            if kind not in get_args(Kind):
                rule = f"takes one of {listing(get_args(Kind))} for each column"
                raise OptionError("types", f"{rule}; got {excerpt(kind)}")


@dataclass(frozen=True)
class FitOptions:
    beta: float = 1.5
    seed: int = 0
    tune: bool = False
    name: str | None = None
    threshold: float | None = None
    flag_rate: float | None = None

    def __post_init__(self) -> None:
        for option, share in (("threshold", self.threshold), ("flag_rate", self.flag_rate)):
            if share is not None and not (isinstance(share, Real) and 0 <= share <= 1):
                raise OptionError(option, f"must be a number from 0 to 1; got {excerpt(share)}")
        if self.flag_rate == 0:
            raise OptionError("flag_rate", "must be above 0, or no record is flagged")
        if self.threshold is not None and self.flag_rate is not None:
            raise OptionError("flag_rate", "picks the threshold itself; give only one of the two")
        if not isinstance(self.beta, Real) or not LEAST_BETA <= self.beta <= MOST_BETA:
            rule = f"must be from {LEAST_BETA:g} to {MOST_BETA:g}"
            raise OptionError("beta", f"{rule}; got {excerpt(self.beta)}")
        if not isinstance(self.seed, Integral) or not 0 <= self.seed <= MOST_SEED:
            rule = f"must be a whole number from 0 to {MOST_SEED}"
            raise OptionError("seed", f"{rule}; got {excerpt(self.seed)}")
        if self.name is not None and not _MODEL_NAME.fullmatch(str(self.name)):
            rule = "goes in URLs, so use up to 64 letters, digits, '.', '_' and '-'"
            raise OptionError("name", rule)
