"""`lifebelt import`, and its summary."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from lifebelt.api.importing import run_import
from lifebelt.cli import arguments as shared
from lifebelt.cli.terminal import TerminalReporter, print_headline, print_lines, print_table
from lifebelt.model.predictor import Description
from lifebelt.tables.options import ReadingOptions
from lifebelt.tables.reading import DataSource
from lifebelt.training.options import REASONS_HELP, TrainingOptions


@shared.flags_of(ReadingOptions)
def import_lightgbm(
    booster: Annotated[Path, typer.Argument(metavar="BOOSTER", help="LightGBM's text model.")],
    data: shared.Data,
    target: Annotated[str | None, Option(metavar="COLUMN", help="DATA's outcome, if any.")] = None,
    positive: Annotated[str | None, Option(metavar="VALUE", help="The model's class 1.")] = None,
    beta: Annotated[
        float | None, Option(help="The weight on positives.  [default: its scale_pos_weight]")
    ] = None,
    init_score: Annotated[float, Option(help="The raw score that training started from.")] = 0.0,
    threshold: shared.Threshold = None,
    favourable: shared.Favourable = None,
    reasons: Annotated[str | None, Option(metavar="FILE", help=REASONS_HELP)] = None,
    name: Annotated[str | None, Option(help="The model's name in /model and /v2.")] = None,
    out: shared.Out = shared.MODEL,
    **flags: Any,
) -> None:
    """Make a model file from your own LightGBM model, and DATA, a sample of its rows."""
    options = TrainingOptions.among(locals())
    shared.check_stdout({"DATA": data, "the booster": booster, "--reasons": reasons})
    sample, reporter = DataSource(data, ReadingOptions(**flags)), TerminalReporter()
    model = run_import(booster, sample, options, init_score, out, reporter)
    _print_summary(model._predictor.describe(), reporter.columns, out)


def _print_summary(model: Description, columns: Mapping[str, str], out: Path) -> None:
    print_table(("Column", "Type"), columns.items(), texts=2)
    if model.metrics:
        print_lines(model.metrics.in_words(model.threshold, model.positive), "")
        print_headline("On the sample", {"Model": model.metrics})
        print_lines("If the model was fitted on these rows, the figures flatter it.")
    print_lines(
        f"Wrote {out}: model {model.id}, {model.trees:,} trees. It answers as LightGBM does "
        f"on all {model.provenance.rows:,} rows of the sample."
    )
