"""Training's options, each with its default, its help text and its rule.

The flags of `lifebelt train` and `lifebelt compare` are made from these fields. `lifebelt.train`
spells them out as keywords, so that editors can show them, and a test keeps the two alike.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from datetime import datetime, timedelta
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PlainSerializer, ValidationInfo, model_validator

from lifebelt.arguments import Flag, Name, Names, OptionalData, OptionSet, Switch, must
from lifebelt.model.errors import OptionError
from lifebelt.model.kinds import KIND_NAMES
from lifebelt.model.kinds.feature import Feature, Spelling
from lifebelt.model.records.names import NameIndex
from lifebelt.model.schema import CodedFeatures, Schema
from lifebelt.model.settings import options_in
from lifebelt.model.values import Frozen, Value
from lifebelt.model.wording import as_text, excerpt, listing
from lifebelt.tables.periods import read_age, read_moment, write_age
from lifebelt.training.fitting.overrides import read_parameters

_KINDS = listing(KIND_NAMES)

LEAST_BETA, MOST_BETA = 0.01, 100.0
_DEFAULT_BETA = 1.5
_MOST_SEED = 2**31 - 1  # LightGBM's limit

_OF_ONE_RUN = {"since", "until", "scheduler"}  # so a model file does not keep them

# Other commands have these options too.
SINCE_HELP = "Only rows from then on: an ISO date or time, or an age such as 7d or 12h."
UNTIL_HELP = "Only rows before then."
LABELS_HELP = "Outcomes by id, if DATA has none."
LABEL_TIME_HELP = "When each of --labels became known. It joins the last record before that."
NEGATIVE_AFTER_HELP = "A record with no outcome is negative once this old, such as 60d."
FAVOURABLE_HELP = "The prediction that is good for the person, for fairness and reason codes."
REASONS_HELP = "A table of feature, code and text, from which answers get reason codes."


def _kinds(given: Any) -> dict[str, str]:
    kinds = {str(column): kind for column, kind in dict(given or {}).items()}
    for kind in kinds.values():
        if not isinstance(kind, str) or kind not in KIND_NAMES:
            rule = f"takes one of {_KINDS} for each column"
            raise OptionError("types", f"{rule}; got {excerpt(kind)}")
    return kinds


def _orders(given: Any) -> dict[str, list[str]]:
    orders = {}
    for column, values in dict(given or {}).items():
        if isinstance(values, str | bytes | Set) or not isinstance(values, Iterable):
            raise OptionError("order", f"takes a list for each column; got {excerpt(values)}")
        order = ["" if each is None else as_text(each).strip() for each in values]
        if "" in order or len(order) == 1 or len(set(order)) < len(order):
            rule = f"needs two or more values for {excerpt(column)}, none blank or repeated"
            raise OptionError("order", f"{rule}; got {excerpt(','.join(order))}")
        orders[str(column)] = order
    return orders


def _moment(given: object, info: ValidationInfo) -> datetime | None:
    return read_moment(str(info.field_name), given)


_Kinds = Annotated[Mapping[str, str], BeforeValidator(_kinds), must("be a dict of kinds by column")]
_Orders = Annotated[
    Mapping[str, Sequence[str]], BeforeValidator(_orders), must("be a dict of lists by column")
]
_Moment = Annotated[datetime | None, BeforeValidator(_moment)]
_Age = Annotated[
    timedelta | None,
    BeforeValidator(read_age),
    PlainSerializer(write_age, when_used="json-unless-none"),
]
_Parameters = Annotated[Mapping[str, Value], BeforeValidator(read_parameters)]
_Number = Annotated[float | None, Field(strict=True, allow_inf_nan=False)]
_Share = Annotated[_Number, Field(ge=0, le=1), must("be a number from 0 to 1")]
_Money = Annotated[_Number, Field(gt=0), must("be a number above 0")]
_Beta = Annotated[
    _Number, Field(ge=LEAST_BETA, le=MOST_BETA), must(f"be from {LEAST_BETA:g} to {MOST_BETA:g}")
]
_Seed = Annotated[
    int, Field(ge=0, le=_MOST_SEED), must(f"be a whole number from 0 to {_MOST_SEED}")
]
_ModelName = Annotated[
    str | None,
    Field(strict=True, pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"),
    must("be up to 64 letters, digits, '.', '_' and '-', since it goes in URLs"),
]
_Address = Annotated[
    str | None,
    Field(strict=True, pattern=r"^\S+:\d{1,5}/?$"),
    must("be an address such as tcp://HOST:8786"),
]


class Inherited(Frozen):
    """What an earlier model made of its columns. The new table need not have them all."""

    kinds: Mapping[str, str] = {}
    orders: Mapping[str, Sequence[str]] = {}
    left_out: Sequence[str] = ()
    roles: Sequence[str] = ()  # the options, such as "weight", whose column that model chose
    identifier: str | None = None
    negative: str | None = None
    positive: str | None = None  # unless the user names one
    spellings: Mapping[str, Spelling] = {}
    reason_codes: Sequence[CodedFeatures] = ()  # unless the user gives others

    def keep_accepted(self, schema: Schema) -> Schema:
        """Has `schema` accept what that model's callers may send, though this table lacked it."""
        if schema.kind == "passengers":
            return schema
        fields = [each.name for each in schema.record_fields]
        known = NameIndex.of([*fields, *schema.ignored, schema.target])
        absent = sorted({name for name in self.left_out if not known.find(name)})
        cost = schema.cost
        kept = {
            "ignored": (*schema.ignored, *absent),
            "features": tuple(map(self._respelt, schema.features)),
            "time": schema.time and self._respelt(schema.time),
            "cost": cost and cost.model_copy(update={"amount": self._respelt(cost.amount)}),
        }
        return schema.model_copy(update=kept)

    def _respelt(self, feature: Feature) -> Feature:
        was, now = self.spellings.get(feature.name), feature.spelling
        if was is None or self.kinds.get(feature.name, feature.kind) != feature.kind:
            return feature
        kept: dict[str, Any] = {
            "unit": now.unit or was.unit,
            "day_order": now.day_order or was.day_order,
            "missing": tuple(dict.fromkeys((*now.missing, *was.missing))),
        }
        if now.decimal in (None, was.decimal):
            kept |= {"decimal": was.decimal, "grouped": now.grouped or was.grouped}
        return feature.model_copy(update={"spelling": now.model_copy(update=kept)})


class TrainingOptions(OptionSet):
    """Its JSON holds all but `labels` and `reasons`, which are tables, and `inherited`."""

    inherited: Annotated[Inherited, Field(exclude=True)] = Inherited()

    target: Annotated[Name, Flag("COLUMN", "The outcome. Without it, DATA holds passengers.")] = (
        None
    )
    positive: Annotated[Name, Flag("VALUE", "The outcome to predict.")] = None
    drop: Annotated[Names, Flag("COLUMN", "Leave out a column.")] = ()
    types: Annotated[_Kinds, Flag("COLUMN=KIND", f"A column's kind: one of {_KINDS}.")] = Field(
        default={}
    )
    order: Annotated[_Orders, Flag("COLUMN=A,B,C", "A category's values, from the lowest.")] = (
        Field(default={})
    )
    missing: Annotated[Names, Flag("WORD", "Read it as a blank, in every column.")] = ()
    group: Annotated[Name, Flag("COLUMN", "Keep the rows of each of its values in one fold.")] = (
        None
    )
    time: Annotated[Name, Flag("COLUMN", "Always validate on later rows.")] = None
    since: Annotated[_Moment, Flag("T", SINCE_HELP)] = None
    until: Annotated[_Moment, Flag("T", UNTIL_HELP)] = None
    labels: Annotated[OptionalData, Field(exclude=True), Flag("FILE", LABELS_HELP)] = None
    label_time: Annotated[Name, Flag("COLUMN", LABEL_TIME_HELP)] = None
    negative_after: Annotated[_Age, Flag("AGE", NEGATIVE_AFTER_HELP)] = None
    weight: Annotated[Name, Flag("COLUMN", "How many real records each row stands for.")] = None
    true_rate: Annotated[
        _Share, Flag("SHARE", "The positives' real share, which gives the weights.")
    ] = None
    increasing: Annotated[Names, Flag("COLUMN", "The probability only rises with it.")] = ()
    decreasing: Annotated[Names, Flag("COLUMN", "The probability only falls with it.")] = ()
    beta: Annotated[
        _Beta, Flag(None, "A missed positive's cost, in false alarms.  [default: 1.5]")
    ] = None
    threshold: Annotated[_Share, Flag("P", "The least probability of a positive prediction.")] = (
        None
    )
    flag_rate: Annotated[_Share, Flag("SHARE", "Pick the threshold that flags this share.")] = None
    cost: Annotated[
        Name, Flag("COLUMN", "What missing each record costs. It sets its threshold.")
    ] = None
    false_alarm_cost: Annotated[
        _Money, Flag("AMOUNT", "With --cost: what a false alarm costs.")
    ] = None
    favourable: Annotated[Name, Flag("OUTCOME", FAVOURABLE_HELP)] = None
    reasons: Annotated[OptionalData, Field(exclude=True), Flag("FILE", REASONS_HELP)] = None
    seed: Annotated[_Seed, Flag(None, "Fixes the folds and the sampling.")] = 0
    tune: Annotated[Switch, Flag(None, "Search for LightGBM's parameters.")] = False
    parameters: Annotated[
        _Parameters, Flag("NAME=VALUE", "A LightGBM parameter, in place of the recipes.")
    ] = Field(default={})
    name: Annotated[_ModelName, Flag(None, "The model's name in /model and /v2.")] = None
    scheduler: Annotated[
        _Address, Flag("ADDRESS", "Train a folder of Parquet on this Dask cluster.")
    ] = None

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.flag_rate == 0:
            raise OptionError("flag_rate", "must be above 0, or no record is flagged")
        if self.threshold is not None and self.flag_rate is not None:
            raise OptionError("flag_rate", "picks the threshold itself; give only one of the two")
        if self.parameters.get("monotone_penalty") and not (self.increasing or self.decreasing):
            rule = "does nothing without a column that is increasing or decreasing"
            raise OptionError("parameters", f"sets monotone_penalty, which {rule}")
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
        return self

    def to_keep(self, schema: Schema) -> dict[str, Any]:
        """For the model file. Columns are as training settled them, however they were named."""
        kept = self.model_dump(mode="json", exclude=_OF_ONE_RUN) | options_in(schema)
        if self.target is not None:
            # A column stays out even if this table lacked it, since the next one may have it.
            absent = {*self.inherited.left_out} - {schema.target, *schema.names}
            kept["drop"] = sorted({*kept["drop"], *absent})
        return kept | {"beta": None if self.cost else self.loss_beta}

    @property
    def loss_beta(self) -> float:
        """A cost for each record is a rule for deciding, so the trees are then fitted at 1."""
        return self.beta or (_DEFAULT_BETA if self.cost is None else 1.0)
