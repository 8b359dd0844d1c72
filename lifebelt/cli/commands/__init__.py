"""The commands, one in each module. Each imports its own libraries, so that `serve` stays small."""

from typing import Annotated

import typer
from typer import Option

from lifebelt.cli.commands import compare, drift, evaluate, importing, predict, serve, train
from lifebelt.cli.terminal import require_stdout

app = typer.Typer(
    help="Train a cost-weighted LightGBM classifier, and serve validated, explained predictions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(train.train)
app.command("import")(importing.import_booster)
app.command()(evaluate.evaluate)
app.command()(drift.drift)
app.command()(compare.compare)
app.command()(predict.predict)
app.command()(serve.serve)


def _print_version(wanted: bool) -> None:
    if wanted:
        from lifebelt.model.trees.core import version_in_words

        print(version_in_words())
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: typer.Context,
    _: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    if context.invoked_subcommand in ("evaluate", "drift", "compare"):
        require_stdout()
