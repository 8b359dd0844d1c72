"""`lifebelt import`, and its summary."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from lifebelt.api.importing import run_import
from lifebelt.cli import arguments as shared
from lifebelt.cli.terminal import TerminalReporter, print_headline, print_lines, print_table
from lifebelt.model.predictor import Description
from lifebelt.model.wording import counted
from lifebelt.tables.options import ReadingOptions
from lifebelt.tables.reading import DataSource
from lifebelt.training.options import REASONS_HELP, TrainingOptions

_SPARE_OUT = Path("lifebelt-model.json")


@shared.flags_of(ReadingOptions)
def import_booster(
    booster: Annotated[
        Path, typer.Argument(metavar="BOOSTER", help="LightGBM's text model, or XGBoost's JSON.")
    ],
    data: shared.Data,
    target: Annotated[str | None, Option(metavar="COLUMN", help="DATA's outcome, if any.")] = None,
    positive: Annotated[str | None, Option(metavar="VALUE", help="The model's class 1.")] = None,
    beta: Annotated[
        float | None, Option(help="The weight on positives.  [default: its scale_pos_weight]")
    ] = None,
    init_score: Annotated[
        float | None, Option(help="The raw score that training started from.")
    ] = None,
    missing: Annotated[float | None, Option(help="XGBoost's number for a missing value.")] = None,
    threshold: shared.Threshold = None,
    favourable: shared.Favourable = None,
    reasons: Annotated[str | None, Option(metavar="FILE", help=REASONS_HELP)] = None,
    name: Annotated[str | None, Option(help="The model's name in /model and /v2.")] = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help=f"The model file to write.  [default: {shared.MODEL}]"),
    ] = None,
    **flags: Any,
) -> None:
    """Make a model file from your own LightGBM or XGBoost model, and DATA, a sample of its rows."""
    options = TrainingOptions.among(locals() | {"missing": ()})  # a number here, and not words
    shared.check_stdout({"DATA": data, "the booster": booster, "--reasons": reasons})
    sample, reporter = DataSource(data, ReadingOptions(**flags)), TerminalReporter()
    out = out or _default_out(booster, reporter)
    model = run_import(booster, sample, options, init_score, missing, out, reporter)
    _print_summary(model._predictor.describe(), reporter, out)


def _default_out(booster: Path, reporter: TerminalReporter) -> Path:
    """XGBoost's users often call their own file model.json too."""
    with suppress(OSError):
        if booster.samefile(shared.MODEL):
            reporter.note(f"{booster} is kept. Give other commands `--model {_SPARE_OUT}`.")
            return _SPARE_OUT
    return shared.MODEL


def _print_summary(model: Description, reporter: TerminalReporter, out: Path) -> None:
    print_table(("Column", "Type"), reporter.columns.items(), texts=2)
    if model.metrics:
        print_lines(model.metrics.in_words(model.threshold, model.positive), "")
        print_headline("On the sample", {"Model": model.metrics})
        print_lines("If the model was fitted on these rows, the figures flatter it.")
    line = f"Wrote {out}: model {model.id}, {counted(model.trees, 'tree')}."
    if library := reporter.agrees_with:
        line += (
            f" It answers as {library} does on all {model.provenance.rows:,} rows of the sample."
        )
    print_lines(line)
