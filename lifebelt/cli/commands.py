"""The commands. Each imports its own libraries, so that `serve` stays small."""

import sys
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import lifebelt
from lifebelt.cli import arguments as shared
from lifebelt.cli import summaries
from lifebelt.cli.terminal import TerminalReporter, print_json
from lifebelt.model.atomic import check_distinct
from lifebelt.model.errors import OptionError
from lifebelt.model.options import EXPLANATIONS, Options
from lifebelt.reporting import reporting_to

app = typer.Typer(
    help="Train a cost-weighted LightGBM classifier, and serve validated, explained predictions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"lifebelt {version('lifebelt')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    _: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def train(
    data: shared.OptionalData = None,
    beta: Annotated[float, Option(help="A missed positive's cost, in false alarms.")] = 1.5,
    seed: shared.Seed = 0,
    tune: Annotated[bool, Option("--tune", help="Search for LightGBM's parameters.")] = False,
    out: shared.Out = shared.MODEL,
    report: Annotated[Path | None, Option(help="Also write the model's card, as HTML.")] = None,
    target: shared.Target = None,
    positive: shared.Positive = None,
    drop: shared.Drop = None,
    types: shared.Types = None,
    group: shared.Group = None,
    time: shared.Time = None,
    increasing: shared.Increasing = None,
    decreasing: shared.Decreasing = None,
    name: shared.Name = None,
    decimal: shared.Decimal = None,
    threshold: shared.Threshold = None,
    flag_rate: Annotated[
        float | None, Option(metavar="SHARE", help="Pick the threshold that flags this share.")
    ] = None,
    as_json: shared.AsJson = False,
) -> None:
    """Fit a model and write its file."""
    reporter = TerminalReporter()
    with reporting_to(reporter):
        model = lifebelt.train(
            data,
            target=target,
            positive=positive,
            drop=drop or (),
            types=shared.read_types(types),
            decimal=decimal,
            group=group,
            time=time,
            increasing=increasing or (),
            decreasing=decreasing or (),
            beta=beta,
            threshold=threshold,
            flag_rate=flag_rate,
            seed=seed,
            tune=tune,
            name=name,
            out=out,
            report=report,
        )
    if as_json:
        print_json(summaries.training_result(model.describe(), reporter))
    else:
        summaries.print_training(model.describe(), reporter.descriptions, out)


@app.command("import")
def import_lightgbm(
    booster: Annotated[Path, typer.Argument(metavar="BOOSTER", help="LightGBM's text model.")],
    data: shared.Data,
    target: Annotated[str | None, Option(metavar="COLUMN", help="DATA's outcome, if any.")] = None,
    positive: Annotated[str | None, Option(metavar="VALUE", help="The model's class 1.")] = None,
    beta: Annotated[float, Option(help="The weight that training gave to positives.")] = 1.0,
    init_score: Annotated[float, Option(help="The raw score that training started from.")] = 0.0,
    threshold: shared.Threshold = None,
    name: shared.Name = None,
    out: shared.Out = shared.MODEL,
    decimal: shared.Decimal = None,
) -> None:
    """Make a model file from your own LightGBM model, and DATA, a sample of its rows."""
    reporter = TerminalReporter()
    with reporting_to(reporter):
        model = lifebelt.from_lightgbm(
            booster,
            data,
            target=target,
            positive=positive,
            decimal=decimal,
            beta=beta,
            init_score=init_score,
            threshold=threshold,
            name=name,
            out=out,
        )
    summaries.print_import(model.describe(), reporter.descriptions, out)


@app.command()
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
) -> None:
    """Measure a model on a labelled file."""
    with reporting_to(TerminalReporter()):
        result = lifebelt.load(model).evaluate(
            data, threshold=threshold, against=against, labels=labels, decimal=decimal
        )
    show = print_json if as_json else summaries.print_evaluation
    show(result)


@app.command()
def drift(
    data: shared.Data,
    model: shared.ModelPath = shared.MODEL,
    as_json: shared.AsJson = False,
    report: Annotated[Path | None, Option(help="Also draw training and now, as HTML.")] = None,
    strict: Annotated[bool, Option("--strict", help="Exit 1 if any feature drifted.")] = False,
    decimal: shared.Decimal = None,
) -> None:
    """Rank features by how far a file or a prediction log has moved from training."""
    check_distinct({"report": report}, {"the model file": model})
    with reporting_to(TerminalReporter()):
        result = lifebelt.load(model).drift(data, report=report, decimal=decimal)
    show = print_json if as_json else summaries.print_drift
    show(result)
    if strict and result["drifted"]:
        raise typer.Exit(1)


@app.command()
def compare(
    data: shared.OptionalData = None,
    as_json: shared.AsJson = False,
    seed: shared.Seed = 0,
    target: shared.Target = None,
    positive: shared.Positive = None,
    drop: shared.Drop = None,
    types: shared.Types = None,
    group: shared.Group = None,
    time: shared.Time = None,
    increasing: shared.Increasing = None,
    decreasing: shared.Decreasing = None,
    decimal: shared.Decimal = None,
) -> None:
    """Compare logistic regression with tuned LightGBM at beta 1, 1.5 and 2.5."""
    from lifebelt.training.loading import load_training
    from lifebelt.training.loading.passengers import REFERENCE_TEST_ROWS
    from lifebelt.training.measuring.comparison import compare_models, split_rows
    from lifebelt.training.options import FitOptions, TableOptions

    reporter = TerminalReporter()
    options = FitOptions(seed=seed)
    table_options = TableOptions(
        target,
        positive,
        drop or (),
        decimal,
        shared.read_types(types),
        group,
        time,
        increasing or (),
        decreasing or (),
    )
    dataset = load_training(data, table_options, reporter)
    parts = split_rows(dataset, REFERENCE_TEST_ROWS if data is None else None, options.seed)
    show = print_json if as_json else summaries.print_comparison
    show(compare_models(*parts, options.seed, reporter))


@app.command()
def predict(
    data: shared.Data,
    model: shared.OptionalModelPath = None,
    url: Annotated[str | None, Option(help="Score through this running service instead.")] = None,
    out: Annotated[
        Path | None, Option(help="Its ending decides the format.  [default: CSV]")
    ] = None,
    explain: Annotated[
        list[str] | None,
        Option(metavar="|".join(EXPLANATIONS), help="Add an explanation. Repeats."),
    ] = None,
    decimal: shared.Decimal = None,
    threshold: shared.Threshold = None,
    vary: Annotated[
        list[str] | None, Option(metavar="FEATURE", help="Limits --explain changes. Repeats.")
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Fail if a feature has no column.")] = False,
    submission: Annotated[
        bool, Option("--submission", help="Write only the id and the predicted outcome.")
    ] = False,
) -> None:
    """Score every row of a file. With --url, LIFEBELT_API_KEY gives the key."""
    from lifebelt.cli.remote import RemoteBackend
    from lifebelt.model.predictor import Predictor
    from lifebelt.tables.decimal_mark import read_mark
    from lifebelt.tables.scored_file import score_file
    from lifebelt.tables.scoring import Backend, LocalBackend, TableScorer

    if model and url is not None:
        raise OptionError("url", "replaces --model; give one of them, not both")
    if submission and explain:
        raise OptionError("submission", "has no room for --explain; give one of them")
    model = model or shared.MODEL
    options = Options(explain=explain, threshold=threshold, vary=vary)
    decimal = read_mark(decimal)
    check_distinct({"out": out or "/dev/stdout"}, {"DATA": data, "the model file": model})
    # A bar would draw over rows that go to the same terminal.
    reporter = TerminalReporter(shows_progress=bool(out) or not sys.stdout.isatty())
    with ExitStack() as stack:
        backend: Backend
        if url is None:
            backend = LocalBackend(Predictor.load(model))
        else:
            backend = stack.enter_context(RemoteBackend(url))
        scorer = TableScorer(backend, options, decimal, reporter, strict)
        score_file(scorer, data, out, reporter, submission)


@app.command()
def serve(
    model: shared.OptionalModelPath = None,
    host: Annotated[str | None, Option(help="[default: 127.0.0.1]")] = None,
    port: Annotated[int | None, Option(min=0, max=65535, help="[default: 8000]")] = None,
    workers: Annotated[int | None, Option(min=1, help="Processes.  [default: 1]")] = None,
    root_path: Annotated[str | None, Option(metavar="PREFIX", help="A proxy's prefix.")] = None,
) -> None:
    """Serve a model file over HTTP. Each option is also a variable, such as LIFEBELT_PORT."""
    from lifebelt.service import server

    given = {"model": model, "host": host, "port": port, "workers": workers, "root_path": root_path}
    server.serve({name: value for name, value in given.items() if value is not None})
