"""The types of the public calls' arguments, each with the rule that its error message gives."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, ParamSpec, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetPydanticSchema,
    ValidationError,
    ValidationInfo,
    WrapValidator,
    validate_call,
)

from lifebelt.model.errors import OptionError
from lifebelt.model.options import as_list
from lifebelt.model.wording import as_text, excerpt

if TYPE_CHECKING:
    from lifebelt.any_frame import Frame
else:
    Frame = object  # its libraries load on first use

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_LONGEST_NAME, _LONGEST_PATH = 255, 4095  # bytes; past these, the system refuses even to look


@dataclass(frozen=True)
class Flag:
    """How `--help` shows an option."""

    metavar: str | None
    help: str


class OptionSet(BaseModel):
    """Options that travel together. Raises `OptionError` on a wrong value."""

    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True, defer_build=True)

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """The options among a function's arguments. Its other arguments are ignored."""
        return cls(**{name: arguments[name] for name in cls.model_fields if name in arguments})


def must(rule: str) -> WrapValidator:
    """Turns a failure of the checks before it into an `OptionError` that names the option."""

    def validate(given: Any, check: Callable[[Any], Any], info: ValidationInfo) -> Any:
        try:
            return check(given)
        except (ValidationError, TypeError):
            raise OptionError(str(info.field_name), f"must {rule}; got {excerpt(given)}") from None

    return WrapValidator(validate)


def checked_by(check: Callable[[Any], object]) -> GetPydanticSchema:
    """For a type that pydantic cannot check, such as any library's DataFrame. `check` raises."""

    def validate(given: Any) -> Any:
        check(given)
        return given

    return GetPydanticSchema(lambda _, schema: schema(Annotated[Any, BeforeValidator(validate)]))


def checked(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Validates each switch, and each argument whose type has a rule, as the types below do.

    The other arguments are options, which `Options` or an `OptionSet` validates.
    """

    @wraps(function)
    def arguments(*args: Any, **kwargs: Any) -> Any:
        return args, kwargs

    hints = function.__annotations__
    arguments.__annotations__ = {name: _checked_type(hint) for name, hint in hints.items()}
    signature = inspect.signature(function)
    validate = validate_call(config=ConfigDict(defer_build=True))(arguments)

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> _Result:
        signature.bind(*args, **kwargs)  # a missing or unknown argument is a TypeError, as usual
        args, kwargs = validate(*args, **kwargs)
        return function(*args, **kwargs)

    return call


def _checked_type(hint: object) -> object:
    if hint is bool:
        return Switch
    return hint if hasattr(hint, "__metadata__") else Any


def check_path(given: Any) -> None:
    path = os.fspath(given)
    encoded = str.encode(path, errors="surrogateescape")
    longest = max(map(len, encoded.replace(b"\\", b"/").split(b"/")))
    if not path or "\0" in path or longest > _LONGEST_NAME or len(encoded) > _LONGEST_PATH:
        raise ValueError("not a path")


def _check_output(given: Any) -> None:
    if given is not None:
        check_path(given)


def check_source(given: Any) -> None:
    """A path, or an object. The call's reader refuses one that it does not know."""
    if isinstance(given, str | os.PathLike):
        check_path(given)
    elif getattr(given, "ndim", 2) not in (1, 2):
        raise ValueError("not a table")


def _as_name(given: object) -> str:
    if callable(given) or type(given) is object:
        raise TypeError("not a value")
    return as_text(given)


def _text(given: object) -> str | None:
    return None if given is None else _as_name(given)


def _names(given: object) -> list[str]:
    return [_as_name(name) for name in as_list(given) if name is not None]


AnyPath = str | os.PathLike[str]
A_SOURCE = checked_by(check_source)
A_TABLE = must("be a DataFrame or a valid path")

Switch = Annotated[bool, must("be True or False")]
# A column's name or an outcome. In a DataFrame, either may be a number.
Name = Annotated[str | None, BeforeValidator(_text), must("be text")]
Names = Annotated[Sequence[str], BeforeValidator(_names), must("be a name or a list of names")]
FilePath = Annotated[AnyPath, checked_by(check_path), must("be a valid path")]
Output = Annotated[AnyPath | None, checked_by(_check_output), must("be a valid path, or None")]
Data = Annotated[AnyPath | Frame, A_SOURCE, A_TABLE]
OptionalData = Annotated[AnyPath | Frame | None, A_SOURCE, A_TABLE]
