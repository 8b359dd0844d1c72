"""`lifebelt evaluate`, and its summary."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
from lifebelt.cli.verdict import Strict, conclude
from lifebelt.model.errors import OptionError
from lifebelt.model.metrics import HEADLINE
from lifebelt.model.predictor import Predictor
from lifebelt.model.wording import figure, percent
from lifebelt.tables.options import ReadingOptions
from lifebelt.tables.periods import Timing, read_age
from lifebelt.tables.reading import DataSource
from lifebelt.training.options import LABEL_TIME_HELP, LABELS_HELP, NEGATIVE_AFTER_HELP

if TYPE_CHECKING:
    from lifebelt.monitoring.evaluation_result import Comparison, Evaluation, Measurement
    from lifebelt.training.measuring.segments import Segments
    from lifebelt.training.measuring.verdict import Part


@shared.flags_of(ReadingOptions)
def evaluate(
    data: shared.Data,
    model: shared.OptionalModelPath = None,
    probability: Annotated[
        str | None, Option(metavar="COLUMN", help="Measure these scores, in place of a model.")
    ] = None,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="With --probability: the outcome.")
    ] = None,
    positive: Annotated[
        str | None, Option(metavar="VALUE", help="With --probability: the outcome that it is of.")
    ] = None,
    as_json: shared.AsJson = False,
    threshold: shared.Threshold = None,
    against: Annotated[
        Path | None, Option(metavar="OTHER_MODEL", help="Compare with it, on the same rows.")
    ] = None,
    labels: Annotated[str | None, Option(metavar="FILE", help=LABELS_HELP)] = None,
    label_time: Annotated[str | None, Option(metavar="COLUMN", help=LABEL_TIME_HELP)] = None,
    negative_after: Annotated[str | None, Option(metavar="AGE", help=NEGATIVE_AFTER_HELP)] = None,
    weight: Annotated[
        str | None, Option(metavar="COLUMN", help="How many real records each row stands for.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Resample its groups.  [default: the model's]")
    ] = None,
    by: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Give results by its segments. Repeats.")
    ] = None,
    favourable: shared.Favourable = None,
    report: Annotated[Path | None, Option(help="Write the results as a page of HTML.")] = None,
    strict: Strict = False,
    time: shared.Time = None,
    since: shared.Since = None,
    until: shared.Until = None,
    every: shared.Every = None,
    **flags: Any,
) -> None:
    """Measure a model, or any model's scores, on a labelled file."""
    from lifebelt.monitoring import evaluation
    from lifebelt.monitoring.score_column import ScoreColumn
    from lifebelt.training.loading.selection import Selection

    model = shared.model_unless("probability", probability, model, target=target, positive=positive)
    if probability is not None and target is None:
        raise OptionError("probability", "needs --target, the column of outcomes")
    inputs = {"DATA": data, "the model file": model, "--against": against, "--labels": labels}
    shared.check_stdout(inputs)
    timing = Timing.of(time, since, until, every)
    selection = Selection(timing, labels, label_time, read_age(negative_after))
    ours = (
        Predictor.load(model) if model else ScoreColumn(probability or "", target or "", positive)
    )
    theirs = Predictor.load(against) if against else None
    source = DataSource(data, ReadingOptions(**flags))
    options = evaluation.EvaluationOptions(
        selection, threshold, theirs, weight, group, by or (), report, favourable
    )
    result = evaluation.evaluate(ours, source, options, TerminalReporter())
    if as_json:
        print_json(result.as_dict())
    else:
        _print_summary(result)
    conclude(result.verdict, as_json, strict)


def _print_summary(result: "Evaluation") -> None:
    whole, ours = result.whole, result.whole.measurement
    marks = result.marks()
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
    if ours.cost:
        print_lines(f"Money lost (95% interval): {_money(ours)}.", "")
    print_gains(ours)
    print_lines(
        f"Model {ours.model} on {ours.rows:,} rows. "
        f"Mean probability {ours.mean_probability:.3f}, "
        f"against an observed rate of {ours.observed_rate:.3f}."
    )
    if result.labels:
        print_lines(result.labels.in_words())
    if whole.served:
        print_lines(whole.served.summary())
    if result.periods:
        print_lines("")
        header, rows = result.period_table()
        print_table(
            header, ([_marked(start, marks.get((None, start))), *rest] for start, *rest in rows)
        )
    _print_segments(whole.segments, marks)
    if whole.comparison:
        _print_comparison(ours, whole.comparison)


def _marked(name: str, mark: str | None) -> str:
    return f"{name} ({mark})" if mark else name


def _print_segments(by_column: "Segments", marks: "Mapping[Part, str]") -> None:
    """As two tables for each column, since one would not fit 80 characters."""
    from lifebelt.monitoring.disparity import widest_gap

    for column, segments in by_column.items():
        print_lines("")
        titles = list(segments[0].cells())
        named = [(_marked(each.value, marks.get((column, each.value))), each) for each in segments]
        for part in (titles[:-5], titles[-5:]):
            print_table((column, *part), ((name, *each.cells_under(part)) for name, each in named))
        print_lines(widest_gap(column, segments))


def _money(of: "Measurement") -> str:
    assert of.cost, "only a cost rule prices mistakes"
    interval = of.intervals["cost"]
    return f"{of.cost.total:,.2f}" + (" ({:,.2f} to {:,.2f})".format(*interval) if interval else "")


def _print_comparison(ours: "Measurement", comparison: "Comparison") -> None:
    theirs = comparison.against
    rows = [("Threshold", ours.threshold_in_words(), theirs.threshold_in_words(), "")]
    for key, title in HEADLINE.items():
        text = comparison.differences[key].in_words()
        rows.append((title, figure(getattr(ours, key)), figure(getattr(theirs, key)), text))
    if cost := comparison.differences.get("cost"):
        rows.append(("Money lost", _money(ours), _money(theirs), cost.in_words(",.2f")))
    print_lines("")
    print_table(("Figure", *comparison.names, "Difference (95% interval)"), rows)
    print_lines(f"They decide differently on {percent(comparison.decisions_changed)} of the rows.")
    print_lines(*filter(None, [comparison.on_thresholds, comparison.verdict]))
