"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lifebelt.model.errors import OptionError
from lifebelt.model.wording import excerpt

MODEL = Path("model.json")

_FORMATS = "CSV, TSV, xlsx, Parquet, JSON, JSON Lines or a prediction log; - for standard input."

Data = Annotated[str, Argument(metavar="DATA", help=_FORMATS)]
OptionalData = Annotated[
    str | None, Argument(metavar="[DATA]", help=f"{_FORMATS} Default: the bundled passengers.")
]
Target = Annotated[
    str | None, Option(metavar="COLUMN", help="The outcome. Without it, DATA holds passengers.")
]
Positive = Annotated[str | None, Option(metavar="VALUE", help="The outcome to predict.")]
Drop = Annotated[list[str] | None, Option(metavar="COLUMN", help="Leave out a column. Repeats.")]
Decimal = Annotated[
    str | None, Option(metavar="MARK", help="DATA's decimal mark, if unclear: . or ,")
]
Group = Annotated[
    str | None, Option(metavar="COLUMN", help="Keep the rows of each of its values in one fold.")
]
Time = Annotated[str | None, Option(metavar="COLUMN", help="Always validate on later rows.")]
Increasing = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="The probability only rises with it. Repeats.")
]
Decreasing = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="The probability only falls with it. Repeats.")
]
Threshold = Annotated[
    float | None, Option(metavar="P", help="The least probability of a positive prediction.")
]
Name = Annotated[str | None, Option(help="The model's name in /model and /v2.")]
Out = Annotated[Path, Option(help="The model file to write.")]
Seed = Annotated[int, Option(help="Fixes the folds and the sampling.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
ModelPath = Annotated[Path, Option(help="The model file.")]
OptionalModelPath = Annotated[Path | None, Option(help="The model file.  [default: model.json]")]
Types = Annotated[
    list[str] | None,
    Option("--type", metavar="COLUMN=KIND", help="number, category, boolean or date. Repeats."),
]


def read_types(given: list[str] | None) -> dict[str, Any]:
    types = {}
    for pair in given or ():
        column, equals, kind = pair.rpartition("=")
        if not equals:
            raise OptionError("types", f"takes COLUMN=KIND; got {excerpt(pair)}")
        types[column] = kind.strip().lower()
    return types
