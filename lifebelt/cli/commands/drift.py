"""`lifebelt drift`, and its summary."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from lifebelt.cli import arguments as shared
from lifebelt.cli.terminal import TerminalReporter, print_json, print_lines, print_table
from lifebelt.cli.verdict import Strict, conclude
from lifebelt.model.drift.result import Drift
from lifebelt.model.predictor import Predictor
from lifebelt.model.wording import figure, percent
from lifebelt.tables.options import ReadingOptions
from lifebelt.tables.periods import Timing
from lifebelt.tables.reading import DataSource

if TYPE_CHECKING:
    from lifebelt.monitoring.drift_result import DriftOverTime


@shared.flags_of(ReadingOptions)
def drift(
    data: shared.Data,
    model: shared.ModelPath = shared.MODEL,
    as_json: shared.AsJson = False,
    report: Annotated[Path | None, Option(help="Also draw training and now, as HTML.")] = None,
    strict: Strict = False,
    time: shared.Time = None,
    since: shared.Since = None,
    until: shared.Until = None,
    every: shared.Every = None,
    **flags: Any,
) -> None:
    """Rank features by how far a file or a prediction log has moved from training."""
    from lifebelt.monitoring.drift import measure_drift

    shared.check_stdout({"DATA": data, "the model file": model})
    timing = Timing.of(time, since, until, every)
    source = DataSource(data, ReadingOptions(**flags))
    result = measure_drift(Predictor.load(model), source, timing, report, TerminalReporter())
    if as_json:
        print_json(result.as_dict())
    else:
        _print_summary(result.whole)
        _print_periods(result)
    conclude(result.verdict, as_json, strict)


def _print_summary(result: Drift) -> None:
    moves = (f"- {result.features[name].text}" for name in (*result.drifted, *result.shifted))
    print_lines(result.summary, *moves, "")
    rows = (
        (name, figure(each.psi), percent(each.missing_rate), percent(each.training_missing_rate))
        for name, each in result.features.items()
    )
    print_table(("Feature", "PSI", "Missing now", "Missing in training"), rows)
    probability = result.probability
    print_lines(
        f"The mean probability is {figure(probability.mean)}, against "
        f"{figure(probability.training_mean)} in training (PSI {figure(probability.psi)}).",
        result.effect_in_words(),
        *result.notes,
    )


def _print_periods(result: "DriftOverTime") -> None:
    if result.periods:
        print_lines("")
        print_table(("Start", "Rows", "Flagged", "Estimated AUC", "Moved"), result.table())
    if result.verdict.status != "ok" and (latest := result.latest()):  # an ok verdict says it
        print_lines(latest[0])
