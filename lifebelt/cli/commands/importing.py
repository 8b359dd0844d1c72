"""`lifebelt import`, and its summary."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from lifebelt.cli import arguments as shared
from lifebelt.cli.summaries import print_opening
from lifebelt.cli.terminal import TerminalReporter, print_line, print_table
from lifebelt.model.metrics import HEADLINE
from lifebelt.model.wording import figure
from lifebelt.training.options import TrainingOptions

if TYPE_CHECKING:
    from lifebelt.model.predictor import Description


def import_lightgbm(
    booster: Annotated[Path, typer.Argument(metavar="BOOSTER", help="LightGBM's text model.")],
    data: shared.Data,
    target: Annotated[str | None, Option(metavar="COLUMN", help="DATA's outcome, if any.")] = None,
    positive: Annotated[str | None, Option(metavar="VALUE", help="The model's class 1.")] = None,
    beta: Annotated[float, Option(help="The weight that training gave to positives.")] = 1.0,
    init_score: Annotated[float, Option(help="The raw score that training started from.")] = 0.0,
    threshold: shared.Threshold = None,
    name: Annotated[str | None, Option(help="The model's name in /model and /v2.")] = None,
    out: shared.Out = shared.MODEL,
    decimal: shared.Decimal = None,
) -> None:
    """Make a model file from your own LightGBM model, and DATA, a sample of its rows."""
    options = TrainingOptions.among(locals())
    from lifebelt.api.importing import run_import
    from lifebelt.training.loading.source import DataSource

    reporter = TerminalReporter()
    model = run_import(booster, DataSource(data, decimal), options, init_score, out, reporter)
    _print_summary(model._predictor.describe(), reporter.descriptions, out)


def _print_summary(model: "Description", columns: Mapping[str, str], out: Path) -> None:
    print_table(("Column", "Type"), columns.items(), texts=2)
    if model.metrics:
        print_opening(model.metrics, model.threshold, model.positive)
        rows = ((title, figure(getattr(model.metrics, key))) for key, title in HEADLINE.items())
        print_table(("On the sample", "Model"), rows)
        print_line("If the model was fitted on these rows, the figures flatter it.")
    print_line(
        f"Wrote {out}: model {model.id}, {model.trees:,} trees. It answers as LightGBM does "
        f"on all {model.provenance.rows:,} rows of the sample."
    )
