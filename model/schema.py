"""The schema: which features a record has, and how they become LightGBM's columns.

Between the encoder and LightGBM, a feature is one float: a number as it is, a category as its
position in `categories`, and NaN when missing. A *matrix* is such floats, (records, features).
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

Floats = NDArray[np.float64]
Category = bool | int | str
Value = bool | int | float | str

UNKNOWN = -1.0  # the code of a category that training never saw


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class GroupFill(Frozen):
    """A fill-in value for each category of another feature."""

    feature: str
    label: str = Field(description="What a warning calls that feature.")
    values: tuple[float, ...]


class Feature(Frozen):
    name: str
    type: Literal["number", "integer", "boolean", "category"]
    required: bool = False
    categories: tuple[Category, ...] = ()
    encoding: Literal["value", "one_hot", "native"] = "value"
    minimum: float | None = Field(default=None, description="A smaller number is refused.")
    maximum: float | None = Field(default=None, description="A larger number is refused.")
    seen_minimum: float | None = Field(default=None, description="The smallest number in training.")
    seen_maximum: float | None = Field(default=None, description="The largest number in training.")
    fill: Value | None = Field(default=None, description="Stands in for a missing value, if set.")
    fill_by: GroupFill | None = None

    @property
    def width(self) -> int:
        """How many of LightGBM's columns the feature takes."""
        return len(self.categories) if self.encoding == "one_hot" else 1

    def columns(self, codes: Floats) -> Floats:
        """(records,) -> (records, width)"""
        if self.encoding == "one_hot":
            return np.equal.outer(codes, np.arange(self.width)).astype(np.float64)
        if self.encoding == "native":
            codes = np.where(codes == UNKNOWN, np.nan, codes)
        return codes[:, None]


class Example(Frozen):
    label: str
    record: dict[str, Value | None]


class Owner(NamedTuple):
    """Where one of LightGBM's columns comes from."""

    feature: int  # the feature's index
    place: int  # among that feature's columns


class Schema(Frozen):
    kind: Literal["passengers", "table"]
    target: str = Field(description="The outcome's column in the training table.")
    positive: str = Field(description="The outcome whose probability is predicted.")
    negative: str
    features: tuple[Feature, ...]
    ignored: tuple[str, ...] = Field(default=(), description="Accepted in a record, and not used.")
    examples: tuple[Example, ...] = ()

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def feature(self, name: str) -> Feature:
        return self.features[self.names.index(name)]

    def columns(self, matrix: Floats) -> Floats:
        """LightGBM's input: (records, features) -> (records, columns)."""
        columns = np.empty((len(matrix), sum(feature.width for feature in self.features)))
        start = 0
        for feature, codes in zip(self.features, matrix.T, strict=True):
            columns[:, start : start + feature.width] = feature.columns(codes)
            start += feature.width
        return columns

    def owners(self) -> list[Owner]:
        """One for each of LightGBM's columns."""
        return [
            Owner(index, place)
            for index, feature in enumerate(self.features)
            for place in range(feature.width)
        ]
