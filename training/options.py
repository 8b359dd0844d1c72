"""Training's options, each with its default, its help text and its rule.

The flags of `lifebelt train` and `lifebelt compare` are made from these fields. `lifebelt.train`
spells them out as keywords, so that editors can show them, and a test keeps the two alike.
"""

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Annotated, Any, Self, cast, get_args

from lifebelt.model.errors import OptionError
from lifebelt.model.kinds import KIND_NAMES
from lifebelt.model.options import as_list
from lifebelt.model.values import Value
from lifebelt.model.wording import as_text, excerpt, listing
from lifebelt.tables.periods import read_moment
from lifebelt.training.fitting.overrides import read_parameters

_KINDS = listing(KIND_NAMES)

LEAST_BETA, MOST_BETA = 0.01, 100.0
_DEFAULT_BETA = 1.5
_MOST_SEED = 2**31 - 1  # LightGBM's limit

# Other commands have these options too.
SINCE_HELP = "Only rows from then on: an ISO date or time, or an age such as 7d or 12h."
UNTIL_HELP = "Only rows before then."
LABELS_HELP = "Outcomes by id, if DATA has none."
LABEL_TIME_HELP = "When each of --labels became known. It joins the last record before that."


@dataclass(frozen=True)
class Option:
    # Takes the option's name and the user's value. Returns it in plain form, or raises OptionError.
    read: Callable[[str, Any], Any]
    metavar: str | None
    help: str


def is_number(given: Any, least: float, most: float) -> bool:
    return bool(isinstance(given, Real) and least <= cast(float, given) <= most)


def _text(option: str, given: object) -> str | None:
    """A column's name or an outcome. In a DataFrame, either may be a number."""
    return None if given is None else as_text(given)


def _columns(option: str, given: object) -> list[str]:
    return list(map(str, as_list(given)))


def _kinds(option: str, given: Any) -> dict[str, str]:
    try:
        kinds = {str(column): kind for column, kind in dict(given or {}).items()}
    except (TypeError, ValueError):
        rule = "must be a dict of kinds by column"
        raise OptionError(option, f"{rule}; got {excerpt(given)}") from None
    for kind in kinds.values():
        if not isinstance(kind, str) or kind not in KIND_NAMES:
            raise OptionError(option, f"takes one of {_KINDS} for each column; got {excerpt(kind)}")
    return kinds


def _beta(option: str, given: Any) -> float | None:
    if given is None:
        return None
    if not is_number(given, LEAST_BETA, MOST_BETA):
        rule = f"must be from {LEAST_BETA:g} to {MOST_BETA:g}"
        raise OptionError(option, f"{rule}; got {excerpt(given)}")
    return float(given)


def _share(option: str, given: Any) -> float | None:
    if given is not None and not is_number(given, 0, 1):
        raise OptionError(option, f"must be a number from 0 to 1; got {excerpt(given)}")
    return None if given is None else float(given)


def _money(option: str, given: Any) -> float | None:
    if given is not None and not (is_number(given, 0, sys.float_info.max) and given > 0):
        raise OptionError(option, f"must be a number above 0; got {excerpt(given)}")
    return None if given is None else float(given)


def _seed(option: str, given: Any) -> int:
    if not isinstance(given, Integral) or not 0 <= int(given) <= _MOST_SEED:
        rule = f"must be a whole number from 0 to {_MOST_SEED}"
        raise OptionError(option, f"{rule}; got {excerpt(given)}")
    return int(given)


def _switch(option: str, given: object) -> bool:
    return bool(given)


def _as_given(option: str, given: object) -> object:
    return given


def _address(option: str, given: object) -> object:
    if given is not None and not (isinstance(given, str) and re.fullmatch(r"\S+:\d{1,5}/?", given)):
        raise OptionError(option, f"takes an address such as tcp://HOST:8786; got {excerpt(given)}")
    return given


def _name(option: str, given: object) -> object:
    if given is not None and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", str(given)):
        raise OptionError(option, "goes in URLs, so use up to 64 letters, digits, '.', '_' and '-'")
    return given


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    target: Annotated[
        str | None, Option(_text, "COLUMN", "The outcome. Without it, DATA holds passengers.")
    ] = None
    positive: Annotated[str | None, Option(_text, "VALUE", "The outcome to predict.")] = None
    drop: Annotated[Sequence[str], Option(_columns, "COLUMN", "Leave out a column.")] = ()
    types: Annotated[
        Mapping[str, str], Option(_kinds, "COLUMN=KIND", f"A column's kind: one of {_KINDS}.")
    ] = field(default_factory=dict)
    group: Annotated[
        str | None, Option(_text, "COLUMN", "Keep the rows of each of its values in one fold.")
    ] = None
    time: Annotated[str | None, Option(_text, "COLUMN", "Always validate on later rows.")] = None
    # These three take more than text in Python: a DataFrame, a date or a timedelta.
    since: Annotated[Any, Option(read_moment, "T", SINCE_HELP)] = None
    until: Annotated[Any, Option(read_moment, "T", UNTIL_HELP)] = None
    labels: Annotated[Any, Option(_as_given, "FILE", LABELS_HELP)] = None
    label_time: Annotated[str | None, Option(_text, "COLUMN", LABEL_TIME_HELP)] = None
    weight: Annotated[
        str | None, Option(_text, "COLUMN", "How many real records each row stands for.")
    ] = None
    true_rate: Annotated[
        float | None, Option(_share, "SHARE", "The positives' real share, which gives the weights.")
    ] = None
    increasing: Annotated[
        Sequence[str], Option(_columns, "COLUMN", "The probability only rises with it.")
    ] = ()
    decreasing: Annotated[
        Sequence[str], Option(_columns, "COLUMN", "The probability only falls with it.")
    ] = ()
    beta: Annotated[
        float | None,
        Option(_beta, None, "A missed positive's cost, in false alarms.  [default: 1.5]"),
    ] = None
    threshold: Annotated[
        float | None, Option(_share, "P", "The least probability of a positive prediction.")
    ] = None
    flag_rate: Annotated[
        float | None, Option(_share, "SHARE", "Pick the threshold that flags this share.")
    ] = None
    cost: Annotated[
        str | None,
        Option(_text, "COLUMN", "What missing each record costs. It sets its threshold."),
    ] = None
    false_alarm_cost: Annotated[
        float | None, Option(_money, "AMOUNT", "With --cost: what a false alarm costs.")
    ] = None
    seed: Annotated[int, Option(_seed, None, "Fixes the folds and the sampling.")] = 0
    tune: Annotated[bool, Option(_switch, None, "Search for LightGBM's parameters.")] = False
    parameters: Annotated[
        Mapping[str, Value],
        Option(read_parameters, "NAME=VALUE", "A LightGBM parameter, in place of the recipes."),
    ] = field(default_factory=dict)
    name: Annotated[str | None, Option(_name, None, "The model's name in /model and /v2.")] = None
    scheduler: Annotated[
        str | None, Option(_address, "ADDRESS", "Train a folder of Parquet on this Dask cluster.")
    ] = None

    def __post_init__(self) -> None:
        for each in fields(self):
            _, option = get_args(each.type)
            object.__setattr__(self, each.name, option.read(each.name, getattr(self, each.name)))
        if self.flag_rate == 0:
            raise OptionError("flag_rate", "must be above 0, or no record is flagged")
        if self.threshold is not None and self.flag_rate is not None:
            raise OptionError("flag_rate", "picks the threshold itself; give only one of the two")
        if self.true_rate in (0, 1):
            raise OptionError("true_rate", "must be above 0 and below 1")
        if self.weight is not None and self.true_rate is not None:
            raise OptionError("true_rate", "sets the weights itself; give only one of the two")
        if self.cost is None and self.false_alarm_cost is not None:
            raise OptionError(
                "false_alarm_cost", "needs cost, the column with each record's amount"
            )
        if self.cost is not None:
            for name in ("beta", "threshold", "flag_rate"):
                if getattr(self, name) is not None:
                    raise OptionError(name, "contradicts a cost for each record; give only one")
            if self.false_alarm_cost is None:
                raise OptionError("false_alarm_cost", "is needed beside a cost for each record")

    @property
    def loss_beta(self) -> float:
        """A cost for each record is a rule for deciding, so the trees are then fitted at 1."""
        return self.beta or (_DEFAULT_BETA if self.cost is None else 1.0)

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """The options among a function's arguments. Its other arguments are ignored."""
        names = arguments.keys() & {each.name for each in fields(cls)}
        return cls(**{name: arguments[name] for name in names})
