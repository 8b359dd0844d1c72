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
from lifebelt.training.options import TrainingOptions

if TYPE_CHECKING:
    from lifebelt.monitoring.drift_result import DriftOverTime

_OF_A_REFERENCE = ("drop", "types", "missing", "weight", "threshold")


@shared.flags_of(
    TrainingOptions, ReadingOptions, without=TrainingOptions.model_fields.keys() - _OF_A_REFERENCE
)
def drift(
    data: shared.Data,
    model: shared.OptionalModelPath = None,
    reference: Annotated[
        str | None, Option(metavar="TABLE", help="Compare with it, in place of a model.")
    ] = None,
    probability: Annotated[
        str | None, Option(metavar="COLUMN", help="With --reference: any model's scores.")
    ] = None,
    as_json: shared.AsJson = False,
    report: Annotated[Path | None, Option(help="Also draw training and now, as HTML.")] = None,
    strict: Strict = False,
    time: shared.Time = None,
    since: shared.Since = None,
    until: shared.Until = None,
    every: shared.Every = None,
    **flags: Any,
) -> None:
    """Rank features by how far a file or a prediction log has moved from training, or a table."""
    from lifebelt.monitoring.drift import measure_drift
    from lifebelt.monitoring.reference_table import ReferenceTable

    own = {name: flags.pop(name) for name in _OF_A_REFERENCE}
    model = shared.model_unless("reference", reference, model, probability=probability, **own)
    shared.check_stdout({"DATA": data, "the model file": model, "--reference": reference})
    timing, reading = Timing.of(time, since, until, every), ReadingOptions(**flags)
    options = TrainingOptions(**shared.read_options(own), time=time)
    table = ReferenceTable(DataSource(reference or "", reading), probability, options)
    baseline = Predictor.load(model) if model else table
    result = measure_drift(baseline, DataSource(data, reading), timing, report, TerminalReporter())
    if as_json:
        print_json(result.as_dict())
    else:
        if result.focus.start is not None:
            print_lines(f"These figures are of {result.focus.name}.")
        _print_summary(result.focus.drift, result.whole.notes)
        _print_periods(result)
    conclude(result.verdict, as_json, strict)


def _print_summary(result: Drift, notes: list[str]) -> None:
    moves = (f"- {result.features[name].text}" for name in (*result.drifted, *result.shifted))
    print_lines(result.summary, *moves, "")
    rows = (
        (name, figure(each.psi), percent(each.missing_rate), percent(each.training_missing_rate))
        for name, each in result.features.items()
    )
    print_table(("Feature", "PSI", "Missing", "Missing in training"), rows)
    if probability := result.probability:
        print_lines(
            f"The mean probability is {figure(probability.mean)}, against "
            f"{figure(probability.training_mean)} in training (PSI {figure(probability.psi)})."
        )
    print_lines(result.effect_in_words(), *notes)


def _print_periods(result: "DriftOverTime") -> None:
    if result.periods:
        print_lines("")
        print_table(("Start", "Rows", "Flagged", "Estimated AUC", "Moved"), result.table())
    for move in result.pooled_moves():
        print_lines(move)
    if result.verdict.status != "ok" and (latest := result.latest()):  # an ok verdict says it
        print_lines(latest[0])
