"""`lifebelt train`, and its summary."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from lifebelt.api.training import run_training
from lifebelt.cli import arguments as shared
from lifebelt.cli.terminal import (
    TerminalReporter,
    print_gains,
    print_headline,
    print_json,
    print_lines,
    print_table,
)
from lifebelt.model.predictor import Description, Predictor
from lifebelt.model.wording import counted
from lifebelt.tables.options import ReadingOptions
from lifebelt.training.options import TrainingOptions


@shared.flags_of(ReadingOptions, TrainingOptions)
def train(
    data: shared.OptionalData = None,
    like: Annotated[
        Path | None, Option(metavar="MODEL", help="Start from its options. A flag overrules one.")
    ] = None,
    out: shared.Out = shared.MODEL,
    report: Annotated[Path | None, Option(help="Also write the model's card, as HTML.")] = None,
    as_json: shared.AsJson = False,
    **flags: Any,
) -> None:
    """Fit a model and write its file."""
    from lifebelt.training.loading import training_source
    from lifebelt.training.retraining import settle_options

    tables = {"DATA": data, "--labels": flags["labels"], "--reasons": flags["reasons"]}
    shared.check_stdout({**tables, "--like": like})
    earlier, reporter = Predictor.load(like) if like else None, TerminalReporter()
    options = settle_options(shared.read_options(flags), data, earlier, reporter)
    source = training_source(data, ReadingOptions.among(flags), options.target)
    model = run_training(source, options, out, report, reporter)._predictor.describe()
    if as_json:
        print_json(_as_dict(model, reporter))
    else:
        _print_summary(model, reporter.columns, out)


def _as_dict(description: Description, reporter: TerminalReporter) -> dict[str, Any]:
    """What `train --json` prints."""
    model = description.model_dump(mode="json")
    kinds = {each.name: each.kind for each in description.features}
    names = reporter.columns or [*kinds, *model["ignored"]]
    return {
        "model": model["id"],
        "trees": model["trees"],
        "threshold": model["threshold"],
        "columns": {name: kinds.get(name, "left out") for name in names},
        "metrics": model["metrics"],
        "baseline_metrics": model["baseline_metrics"],
        "warnings": reporter.warnings,
    }


def _print_summary(model: Description, columns: Mapping[str, str], out: Path) -> None:
    provenance, metrics, baseline = model.provenance, model.metrics, model.baseline_metrics
    assert metrics and baseline, "a trained model has both"
    print_lines(metrics.in_words(None if model.cost else model.threshold, model.positive), "")
    if columns:
        print_table(("Column", "Type"), columns.items(), texts=2)
    print_headline("Out of fold", {"Model": metrics, "Logistic baseline": baseline})
    print_gains(metrics)
    print_lines(f"Measured by {provenance.validation}.")
    if provenance.tuned:
        chosen = ", ".join(f"{name} {value}" for name, value in provenance.parameters.items())
        print_lines(f"Chosen parameters: {chosen}.")
    print_lines(
        f"Wrote {out}: model {model.id}, {counted(model.trees, 'tree')}, beta {model.beta:g}, "
        f"from {provenance.rows:,} rows of which {provenance.positives:,} are '{model.positive}'."
    )
