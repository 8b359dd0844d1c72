"""The kinds of feature. Each is one type, which owns all that differs by kind."""

from typing import Annotated, get_args

from pydantic import Field

from lifebelt.model.kinds import boolean, category, date, number, text

# The registry: a new kind is added to this union.
_Kinds = (
    number.NumberFeature
    | category.CategoryFeature
    | boolean.BooleanFeature
    | date.DateFeature
    | text.TextFeature
)

AnyFeature = Annotated[_Kinds, Field(discriminator="type")]
KIND_NAMES: tuple[str, ...] = tuple(each.kind for each in get_args(_Kinds))
