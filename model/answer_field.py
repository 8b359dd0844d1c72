"""How a method of `Predictions` becomes a field of the answer."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from inspect import getdoc
from typing import Any, Generic, TypeVar

from msgspec import Meta

from lifebelt.model.options import Explanation

_Column = TypeVar("_Column")


@dataclass(frozen=True, eq=False)
class AnswerField(Generic[_Column]):
    """Read like a property, it gives the field's column. That is computed once, on first use."""

    name: str
    description: str
    compute: Callable[[Any], _Column]
    json_type: Any
    explain: Explanation | None
    optional: bool
    in_files: frozenset[Explanation]
    spread: str | None

    def __get__(self, predictions: Any, _: type | None = None) -> _Column:
        # `functools.cached_property` would do, but until Python 3.12 it makes threads queue.
        column = predictions.__dict__[self.name] = self.compute(predictions)
        return column


def answer_field(
    json_type: Any,
    *,
    explain: Explanation | None = None,
    optional: bool = False,
    in_files: Collection[Explanation] = (),
    spread: str | None = None,
) -> Callable[[Callable[[Any], _Column]], AnswerField[_Column]]:
    """Declares a field. The method's docstring is its description in OpenAPI.

    json_type: the type of one record's value.
    explain:   the explanation that adds the field. Without one, every answer has it.
    optional:  whether a record may lack it all the same.
    in_files:  further explanations with which a scored file gets it.
    spread:    in a flat file each item gets a column, whose name starts with this.
    """

    def declare(compute: Callable[[Any], _Column]) -> AnswerField[_Column]:
        return AnswerField(
            name=compute.__name__,
            description=" ".join((getdoc(compute) or "").split()),
            compute=compute,
            json_type=json_type,
            explain=explain,
            optional=optional or explain is not None,
            in_files=frozenset([*in_files, explain] if explain else in_files),
            spread=spread,
        )

    return declare


def about(description: str) -> Meta:
    """Annotates a part of a field's value with its description in OpenAPI."""
    return Meta(description=description)
