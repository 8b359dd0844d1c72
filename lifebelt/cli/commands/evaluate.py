"""`lifebelt evaluate`, and its summary."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lifebelt.cli import arguments as shared
from lifebelt.cli.terminal import (
    TerminalReporter,
    print_gains,
    print_json,
    print_lines,
    print_table,
    with_interval,
)
from lifebelt.model.metrics import HEADLINE
from lifebelt.model.predictor import Predictor
from lifebelt.model.wording import figure, percent
from lifebelt.tables.reading import DataSource

if TYPE_CHECKING:
    from lifebelt.training.measuring.evaluation import Comparison, Evaluation, Measurement


def evaluate(
    data: shared.Data,
    model: shared.ModelPath = shared.MODEL,
    as_json: shared.AsJson = False,
    decimal: shared.Decimal = None,
    threshold: shared.Threshold = None,
    against: Annotated[
        Path | None, Option(metavar="OTHER_MODEL", help="Compare with it, on the same rows.")
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="FILE", help="Outcomes by id, if DATA has none.")
    ] = None,
    weight: Annotated[
        str | None, Option(metavar="COLUMN", help="How many real records each row stands for.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Resample its groups.  [default: the model's]")
    ] = None,
) -> None:
    """Measure a model on a labelled file."""
    from lifebelt.training.measuring import evaluation

    ours, theirs = Predictor.load(model), Predictor.load(against) if against else None
    source = DataSource(data, decimal)
    options = evaluation.EvaluationOptions(threshold, theirs, labels, weight, group)
    result = evaluation.evaluate(ours, source, options, TerminalReporter())
    if as_json:
        print_json(result.as_dict())
    else:
        _print_summary(result)


def _print_summary(result: "Evaluation") -> None:
    ours = result.measurement
    negative, positive = ours.classes
    tn, fp, fn, tp = (f"{count:,.0f}" for _, count in ours.confusion)
    print_lines(ours.headline(), "")
    print_table(
        ("Confusion matrix", f"Predicted {negative}", f"Predicted {positive}"),
        [(f"Really {negative}", tn, fp), (f"Really {positive}", fn, tp)],
    )
    print_table(
        ("Class", "Precision", "Recall", "F1", "Rows"),
        (
            (
                name,
                figure(each.precision),
                figure(each.recall),
                figure(each.f1),
                f"{each.rows:,.0f}",
            )
            for name, each in ours.classes.items()
        ),
    )
    print_table(
        ("Figure", "Value (95% interval)"),
        (
            (title, with_interval(getattr(ours, key), ours.intervals[key]))
            for key, title in HEADLINE.items()
        ),
    )
    print_gains(ours)
    print_lines(
        f"Model {ours.model} on {ours.rows:,} rows. "
        f"Mean probability {ours.mean_probability:.3f}, "
        f"against an observed rate of {ours.observed_rate:.3f}."
    )
    if counts := result.labels:
        print_lines(
            f"{counts.matched:,} records have an outcome, and {counts.records_unmatched:,} have "
            f"none. {counts.labels_unmatched:,} outcomes have no record. Repeats left out: "
            f"{counts.records_repeated:,} records and {counts.labels_repeated:,} outcomes."
        )
    if result.comparison:
        _print_comparison(ours, result.comparison)


def _print_comparison(ours: "Measurement", comparison: "Comparison") -> None:
    theirs = comparison.against
    rows = []
    for key, title in HEADLINE.items():
        difference, text = comparison.differences[key], "n/a"
        if difference.value is not None and difference.interval:
            text = "{:+.3f} ({:+.3f} to {:+.3f})".format(difference.value, *difference.interval)
        rows.append((title, *(figure(getattr(each, key)) for each in (ours, theirs)), text))
    print_lines("")
    print_table(("Figure", ours.model, theirs.model, "Difference (95% interval)"), rows)
    print_lines(f"They decide differently on {percent(comparison.decisions_changed)} of the rows.")
    print_lines(comparison.verdict)
