"""The schema: which features a record has, and how they become LightGBM's columns.

The trees read *inputs*: one for each feature, and a few more for the parts of a date. An input is
one float, its *code*: a number as it is, a date as seconds since 1970, a category as its position
in `categories`, and NaN when missing. A *matrix* is such floats, (records, inputs).
"""

from typing import Literal, NamedTuple

import numpy as np

from lifebelt.model.costs import CostRule
from lifebelt.model.kinds import AnyFeature
from lifebelt.model.kinds.date import DateFeature
from lifebelt.model.kinds.feature import Feature
from lifebelt.model.kinds.input import Input
from lifebelt.model.values import Floats, Frozen, Value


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


class OneHotSet(Frozen):
    """Yes/no features of which no training row had two set, as when a table is already one-hot."""

    features: tuple[str, ...]
    """Their names."""
    is_complete: bool
    """Whether every training row had one of them set."""


class CodedFeatures(Frozen):
    """A reason code, and the features whose contributions it sums."""

    code: str
    """As the file of reasons gave it."""
    text: str
    """Its phrase."""
    features: tuple[str, ...]
    """Their names."""


class Schema(Frozen):
    kind: Literal["passengers", "table"]
    """Whether the records are the built-in passengers."""
    target: str
    """The outcome's column in the training table."""
    positive: str
    """The outcome whose probability is predicted."""
    negative: str
    """The other outcome."""
    outcome_values: tuple[Value, Value] | None = None
    """The negative and the positive outcome as the table held them, if their names do not tell."""
    favourable: str | None = None
    """The prediction that is good for the person, if training was told."""
    reason_codes: tuple[CodedFeatures, ...] = ()
    """If there are any, each feature has one."""
    features: tuple[AnyFeature, ...]
    """In the order of the training table."""
    time: DateFeature | None = None
    """The record's own time. It is no feature, but each date's age is taken at it."""
    cost: CostRule | None = None
    """Set if each record has its own threshold."""
    weight: str | None = None
    """The ignored column that said how many real records each training row stood for."""
    group: str | None = None
    """The ignored column that said which training rows belonged together."""
    time_column: str | None = None
    """The column that gave each training row's time."""
    missing: tuple[str, ...] = ()
    """The words that training was told to read as blanks, in every column."""
    input_order: tuple[str, ...] = ()
    """The order in which the trees read the features, if it is another."""
    ignored: tuple[str, ...] = ()
    """Accepted in a record, and not used."""
    identifier: str | None = None
    """The ignored column that names each row, if there is one."""
    one_hot_sets: tuple[OneHotSet, ...] = ()
    """The explanation `changes` never suggests a record that breaks one of these."""
    examples: tuple[Example, ...] = ()
    """Records to start from."""

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def record_fields(self) -> tuple[Feature, ...]:
        """What a record may give: the features, and then its time and its amount."""
        others = (self.time, self.cost.amount if self.cost else None)
        return (*self.features, *(each for each in others if each and each.name not in self.names))

    def feature(self, name: str) -> AnyFeature:
        return self.features[self.names.index(name)]

    def inputs(self) -> list[Input]:
        by_name = {feature.name: feature for feature in self.features}
        time = self.time.name if self.time else None
        return [each for name in self.input_order or by_name for each in by_name[name].inputs(time)]

    def own_inputs(self) -> dict[str, Input]:
        """By feature: the input that holds its own code, and not a part derived from it."""
        return {each.name: each for each in self.inputs() if not each.part}

    def places(self) -> dict[str, int]:
        """By feature: the index of its own input."""
        return {each.name: place for place, each in enumerate(self.inputs()) if not each.part}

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

    def column_inputs(self) -> list[Input]:
        """The input behind each of LightGBM's columns."""
        return [each for each in self.inputs() for _ in range(each.width)]
