"""The arguments and options that several commands share."""

import csv
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, get_origin

from pydantic.fields import FieldInfo
from typer import Argument, Option

from lifebelt.arguments import Flag, OptionSet
from lifebelt.cli.terminal import STANDARD_OUTPUT, flag
from lifebelt.model.atomic import check_distinct
from lifebelt.model.errors import OptionError
from lifebelt.model.wording import excerpt
from lifebelt.training.options import FAVOURABLE_HELP, SINCE_HELP, UNTIL_HELP

MODEL = Path("model.json")

_FORMATS = "CSV, TSV, xlsx, Parquet, JSON, JSON Lines or a prediction log; - for standard input."

Data = Annotated[str, Argument(metavar="DATA", help=_FORMATS)]
OptionalData = Annotated[
    str | None, Argument(metavar="[DATA]", help=f"{_FORMATS} Default: the bundled passengers.")
]
Threshold = Annotated[
    float | None, Option(metavar="P", help="The least probability of a positive prediction.")
]
Favourable = Annotated[str | None, Option(metavar="OUTCOME", help=FAVOURABLE_HELP)]
Time = Annotated[
    str | None,
    Option(metavar="COLUMN", help="Each row's date.  [default: a log's, or the model's]"),
]
Since = Annotated[str | None, Option(metavar="T", help=SINCE_HELP)]
Until = Annotated[str | None, Option(metavar="T", help=UNTIL_HELP)]
Every = Annotated[
    str | None, Option(metavar="day|week|month", help="Also give results for each period.")
]
Out = Annotated[Path, Option(help="The model file to write.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
OptionalModelPath = Annotated[Path | None, Option(help="The model file.  [default: model.json]")]

Command = Callable[..., None]


def check_stdout(inputs: Mapping[str, object]) -> None:
    """A shell may have pointed standard output at one of the command's inputs."""
    check_distinct({STANDARD_OUTPUT: "/dev/stdout"}, inputs)


def model_unless(option: str, given: str | None, model: Path | None, **own: object) -> Path | None:
    """The model file, or None if `option` replaces it. `own` are the options that need `option`."""
    if given is not None:
        if model:
            raise OptionError(option, "takes the place of --model; give only one of the two")
        return None
    for name, value in own.items():
        if value is not None:
            raise OptionError(name, f"needs {flag(option)}; a model file has its own")
    return model or MODEL


def flags_of(*sets: type[OptionSet], without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Gives a command a flag for each option in `sets`. They arrive in its `**flags`."""

    def add_flags(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        options = [option for each in sets for option in each.model_fields.items()]
        flags = [
            _as_flag(name, field)
            for name, field in options
            if name not in without and _shown(field)
        ]
        command.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
        return command

    return add_flags


def _shown(field: FieldInfo) -> list[Flag]:
    return [each for each in field.metadata if isinstance(each, Flag)]


def _as_flag(name: str, field: FieldInfo) -> inspect.Parameter:
    """The parameter from which Typer makes the flag. One that takes several values repeats.

    A flag that is not given is None, so that one given at its default can be told from it.
    """
    [shown] = _shown(field)
    takes: Any = field.annotation
    spelling, help_text = flag(name), shown.help
    if get_origin(takes) in (Sequence, Mapping):
        takes, help_text = list[str], f"{help_text} Repeats."
    elif takes is bool:
        spelling += f"/{flag(f'no_{name}')}"
    elif takes not in (int, float | None):
        takes = str
    annotation = Annotated[takes | None, Option(spelling, metavar=shown.metavar, help=help_text)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _read_orders(flags: Mapping[str, Any]) -> dict[str, list[str]] | str:
    """Values are split as a line of CSV is, so that one in quotes may hold a comma."""
    if flags.get("order") == [""]:
        return ""  # which unsets an earlier model's
    orders = {}
    for pair in flags.get("order") or ():
        column, equals, values = pair.partition("=")
        if not equals or column in orders:
            raise OptionError("order", f"takes COLUMN=A,B,C, once a column; got {excerpt(pair)}")
        orders[column] = next(csv.reader([" ".join(values.splitlines())], skipinitialspace=True))
    return orders


def read_options(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The options of training that were given."""
    types = {}
    for pair in flags["types"] or ():
        column, equals, kind = pair.rpartition("=")
        if not equals:
            raise OptionError("types", f"takes COLUMN=KIND; got {excerpt(pair)}")
        types[column] = kind.strip().lower()
    parameters = {}
    for pair in filter(None, flags.get("parameters") or ()):
        name, equals, value = map(str.strip, pair.partition("="))
        if not equals or name in parameters:
            raise OptionError("parameters", f"takes NAME=VALUE, once a name; got {excerpt(pair)}")
        parameters[name] = value
    read = {**flags, "types": types, "parameters": parameters, "order": _read_orders(flags)}
    return {name: read[name] for name, given in flags.items() if given is not None}
