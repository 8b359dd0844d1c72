"""The schema: which features a record has, and how they become LightGBM's columns.

The trees read *inputs*: one for each feature, and a few more for the parts of a date. An input is
one float, its *code*: a number as it is, a date as seconds since 1970, a category as its position
in `categories`, and NaN when missing. A *matrix* is such floats, (records, inputs).
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

Floats = NDArray[np.float64]
Category = bool | int | str
Value = bool | int | float | str
Encoding = Literal["value", "one_hot", "native"]
DayOrder = Literal["day first", "month first"]
DatePart = Literal["month", "weekday", "hour", "age"]

UNKNOWN = -1.0  # the code of a category that training never saw

MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class GroupFill(Frozen):
    """A fill-in value for each category of another feature."""

    feature: str
    """The other feature."""
    label: str
    """What a warning calls that feature."""
    values: tuple[float, ...]
    """In the order of its categories."""


class Spelling(Frozen):
    """How the training table wrote a feature's values. A record may write them so too."""

    unit: str | None = None
    """What stood beside each number, such as $ or %."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, if the numbers had a comma or grouped thousands."""
    grouped: bool = False
    """Whether the other mark grouped thousands."""
    missing: tuple[str, ...] = ()
    """The words that stood for a missing value."""
    no_and_yes: tuple[str, str] | None = None
    """How false and true were written."""
    numeric_codes: bool = False
    """Whether a category such as 007 is also matched by its number, 7."""
    day_order: DayOrder | None = None
    """How a date such as 01/02/2024 is read."""

    @property
    def takes_nan(self) -> bool:
        return "nan" in map(str.lower, self.missing)


class Dates(Frozen):
    """What a date feature holds."""

    kind: Literal["date", "date and time", "time"]
    """A `time` is a time of day, with no date."""
    parts: tuple[DatePart, ...] = ()
    """What the trees read besides its position in time."""
    earliest: str | None = None
    """The first in training, in ISO 8601."""
    latest: str | None = None
    """The last in training."""


class Feature(Frozen):
    """One thing that the model knows about a record."""

    name: str
    """Its name in a record."""
    type: Literal["number", "integer", "boolean", "category", "date"]
    """The kind of value that it takes."""
    required: bool = False
    """Whether a record without it is refused."""
    categories: tuple[Category, ...] = ()
    """The values of a category or a boolean."""
    encoding: Encoding = "value"
    """How LightGBM is given it."""
    codes: tuple[int, ...] = ()
    """The number that LightGBM knows each category by, if that is not its position."""
    minimum: float | None = None
    """A smaller number is refused."""
    maximum: float | None = None
    """A larger number is refused."""
    seen_minimum: float | None = None
    """The smallest number in training."""
    seen_maximum: float | None = None
    """The largest number in training."""
    fill: Value | None = None
    """Stands in for a missing value, if set."""
    fill_by: GroupFill | None = None
    """Stands in for a missing value, by the category of another feature."""
    missing_is_zero: bool = False
    """Whether an imported model reads a missing value as 0."""
    monotone: Literal["increasing", "decreasing"] | None = None
    """The only way in which the probability may move as this number rises."""
    spelling: Spelling = Spelling()
    """How the training table wrote it."""
    dates: Dates | None = None
    """Set for a date."""


@dataclass(frozen=True)
class Input:
    """One column of a matrix: a feature's own code, or a `part` that is derived from it."""

    feature: Feature
    part: DatePart | None = None

    @property
    def categories(self) -> tuple[Category, ...]:
        if self.part is None:
            return self.feature.categories
        return {"month": MONTHS, "weekday": WEEKDAYS}.get(self.part, ())

    @property
    def width(self) -> int:
        """How many of LightGBM's columns it takes."""
        return len(self.categories) if self.feature.encoding == "one_hot" else 1

    def columns(self, codes: Floats) -> Floats:
        """(records,) -> (records, width)"""
        if self.feature.encoding == "one_hot":
            return np.equal.outer(codes, np.arange(self.width)).astype(np.float64)
        if self.feature.categories:
            codes = np.where(codes == UNKNOWN, np.nan, codes)
        if self.feature.codes:
            positions = np.nan_to_num(codes).astype(np.intp)
            codes = np.where(np.isnan(codes), np.nan, np.take(self.feature.codes, positions))
        return codes[:, None]


class Owner(NamedTuple):
    """Where one of LightGBM's columns comes from."""

    input: int  # the input's index
    place: int  # among that input's columns


class Example(Frozen):
    """A record to start from."""

    label: str
    """What it is an example of."""
    record: dict[str, Value | None]
    """Its values, by feature."""


class Schema(Frozen):
    kind: Literal["passengers", "table"]
    """Whether the records are the built-in passengers."""
    target: str
    """The outcome's column in the training table."""
    positive: str
    """The outcome whose probability is predicted."""
    negative: str
    """The other outcome."""
    features: tuple[Feature, ...]
    """In the order of the training table."""
    time: Feature | None = None
    """The record's own time. It is no feature, but each date's age is taken at it."""
    input_order: tuple[str, ...] = ()
    """The order in which the trees read the features, if it is another."""
    ignored: tuple[str, ...] = ()
    """Accepted in a record, and not used."""
    identifier: str | None = None
    """The ignored column that names each row, if there is one."""
    examples: tuple[Example, ...] = ()
    """Records to start from."""

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def features_and_time(self) -> tuple[Feature, ...]:
        """All that a record may give."""
        return (*self.features, self.time) if self.time else self.features

    def feature(self, name: str) -> Feature:
        return self.features[self.names.index(name)]

    def inputs(self) -> list[Input]:
        by_name = {feature.name: feature for feature in self.features}
        inputs = []
        for name in self.input_order or by_name:
            feature = by_name[name]
            inputs.append(Input(feature))
            if feature.dates:
                inputs += [Input(feature, part) for part in feature.dates.parts]
        return inputs

    def places(self) -> dict[str, int]:
        """By feature: where its own code is among the inputs."""
        return {each.feature.name: at for at, each in enumerate(self.inputs()) if not each.part}

    def codes(self, matrix: Floats) -> dict[str, Floats]:
        """By feature: its own column of `matrix`."""
        return {name: matrix[:, place] for name, place in self.places().items()}

    def owners(self) -> list[Owner]:
        """One for each of LightGBM's columns."""
        inputs = enumerate(self.inputs())
        return [Owner(index, place) for index, each in inputs for place in range(each.width)]

    def columns(self, matrix: Floats) -> Floats:
        """LightGBM's input: (records, inputs) -> (records, columns)."""
        inputs = self.inputs()
        columns = np.empty((len(matrix), sum(each.width for each in inputs)))
        start = 0
        for each, codes in zip(inputs, matrix.T, strict=True):
            columns[:, start : start + each.width] = each.columns(codes)
            start += each.width
        return columns

    def column_features(self) -> list[Feature]:
        """The feature behind each of LightGBM's columns."""
        return [each.feature for each in self.inputs() for _ in range(each.width)]
