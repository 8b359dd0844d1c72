"""What every kind of feature has, and what each must say for itself."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import SerializerFunctionWrapHandler, model_serializer

from lifebelt.model.kinds.input import Input
from lifebelt.model.records.dates import DayOrder
from lifebelt.model.records.fields import Field
from lifebelt.model.values import Floats, Frozen, Value
from lifebelt.model.wording import as_text

Search = Callable[[float], Floats]  # from a record's code, the codes to try, the nearest first
Datatype = Literal["BOOL", "INT64", "FP64", "BYTES"]

# In a model file and in GET /model, every feature has these keys, whatever its kind.
_EVERY_KEY = {
    **dict.fromkeys(("name", "type", "required")),
    **{"categories": [], "encoding": "value", "codes": []},
    **dict.fromkeys(("minimum", "maximum", "seen_minimum", "seen_maximum", "fill", "fill_by")),
    **dict.fromkeys(("missing_is_zero", "monotone", "spelling", "dates")),
}


class Layout(Frozen):
    """How the training table laid out its amounts, as in $12,500.50 or 12 500,50 kr."""

    before: str = ""
    """The unit, with its space, if it came before the digits."""
    after: str = ""
    """The same, if it came after them."""
    thousands: str = ""
    """What stood between groups of three digits."""
    decimals: int = 0
    """How many decimals to write, at least."""


class Spelling(Frozen):
    """How the training table wrote a feature's values. A record may write them so too."""

    unit: str | None = None
    """What stood beside each number, such as $ or %."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, if the numbers had a comma or grouped thousands."""
    grouped: bool = False
    """Whether the other mark grouped thousands."""
    layout: Layout | None = None
    """How to write a number for people, if the table's were more than bare digits."""
    missing: tuple[str, ...] = ()
    """The words that stood for a missing value."""
    no_and_yes: tuple[str, str] | None = None
    """How false and true were written."""
    numeric_codes: bool = False
    """Whether a category such as 007 is also matched by its number, 7."""
    day_order: DayOrder | None = None
    """How a date such as 01/02/2024 is read."""
    first_year: int | None = None
    """A two-digit year is in the hundred years from this one. By default, from 1969."""

    @property
    def takes_nan(self) -> bool:
        return "nan" in map(str.lower, self.missing)


class Fill(NamedTuple):
    """What stands in for a missing value."""

    code: float
    reason: str  # follows "not given; used"
    group: tuple[str, int] | None = None  # limits it to the records with this feature at this code
    is_guess: bool = True  # False if it is just how training wrote a missing value


class Usual(NamedTuple):
    """The range of codes that training saw, and the warning for a code outside it."""

    low: float
    high: float
    warning: str


class Feature(Frozen):
    """One thing that the model knows about a record."""

    kind: ClassVar[str]  # as `--type` names it

    name: str
    """Its name in a record."""
    type: str
    """The kind of value that it takes."""
    required: bool = False
    """Whether a record without it is refused."""
    fill: Value | None = None
    """Stands in for a missing value, if set."""
    missing_is_zero: bool = False
    """Whether an imported model reads a missing value as 0."""
    spelling: Spelling = Spelling()
    """How the training table wrote it."""

    # No return type, or pydantic would put that in OpenAPI in place of the fields.
    @model_serializer(mode="wrap")
    def _with_every_key(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        return _EVERY_KEY | dump(self)

    # From a record to the trees.

    def field(self) -> Field:
        """What reads its values, and gives their JSON Schema."""
        raise NotImplementedError

    def datatype(self) -> Datatype:
        """The type of its tensor in /v2."""
        return "BYTES"

    def usual(self) -> Usual | None:
        """None if no value deserves a warning."""
        return None

    def fills(self, inputs: Mapping[str, Input]) -> list[Fill]:
        """Empty if a missing value stays missing. `inputs` has every feature's own, by name."""
        return []

    def inputs(self, time: str | None = None) -> list[Input]:
        """Its own input, then any that derive from it. `time` names the record's time, if any."""
        return [Input(self.name)]

    # For explanations, drift and reports.

    def search(self, split_points: Sequence[float]) -> Search:
        """The values that the explanation `changes` tries. By default, none."""
        return lambda _: np.empty(0)

    def drift_input(self) -> Input:
        """The input whose bins stand for this feature in drift."""
        return self.inputs()[0]

    def described(self) -> Self:
        """As `GET /model` shows it, which may be less than the model file holds."""
        return self

    def evidence(self, given: object, upwards: bool) -> tuple[Value | None, str] | None:
        """For a reason: the value, and what in it moved the answer. None if its code says all."""
        return None

    def is_measurement(self) -> bool:
        """Whether its values surely measure something, and so cannot be an entity's names."""
        return False

    def value(self, code: float) -> Value | None:
        """A code, which is not NaN, as a record would give it. None if that cannot be told."""
        raise NotImplementedError

    def value_or_null(self, code: float) -> Value | None:
        return None if math.isnan(code) else self.value(code)

    def value_in_words(self, code: float) -> str:
        return as_text(self.value(code))

    def seen_in_words(self) -> str:
        """What training saw, such as "1 to 71, in months". Empty if that is not known."""
        return ""

    def fill_in_words(self) -> str | None:
        """What a missing value becomes, for the model's card. None if it has no fill-in."""
        return None if self.fill is None else f"Filled in with {as_text(self.fill)}"
