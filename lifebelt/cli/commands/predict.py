"""`lifebelt predict`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from lifebelt.cli import arguments as shared
from lifebelt.cli.terminal import TerminalReporter, require_stdout
from lifebelt.model.atomic import check_distinct
from lifebelt.model.errors import OptionError
from lifebelt.model.options import EXPLANATIONS, Options
from lifebelt.model.predictor import Predictor
from lifebelt.tables.options import ReadingOptions
from lifebelt.tables.reading import DataSource


class _NoPandas:
    """Makes `import pandas` fail, as if it were not installed.

    Arrow imports pandas whenever it can, which takes longer than scoring a small file does. It
    needs pandas only for a Parquet file's times in nanoseconds.
    """

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


@shared.flags_of(ReadingOptions)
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
    threshold: shared.Threshold = None,
    vary: Annotated[
        list[str] | None, Option(metavar="FEATURE", help="Limits --explain changes. Repeats.")
    ] = None,
    submission: Annotated[
        bool, Option("--submission", help="Write only the id and the predicted outcome.")
    ] = False,
    **flags: Any,
) -> None:
    """Score every row of a file. With --url, LIFEBELT_API_KEY gives the key."""
    from lifebelt.tables.dialect import Dialect
    from lifebelt.tables.scored_file import score_file
    from lifebelt.tables.scoring import TableScorer, local_backend

    if model and url is not None:
        raise OptionError("url", "replaces --model; give one of them, not both")
    if submission and explain:
        raise OptionError("submission", "has no room for --explain; give one of them")
    if not out:
        require_stdout("Leave it open, or name a file with --out.")
    model = model or shared.MODEL
    options = Options(explain=explain, threshold=threshold, vary=vary)
    source = DataSource(data, ReadingOptions(**flags))
    inputs = {"DATA": data, "the model file": model}
    check_distinct({"out": out}, inputs)
    shared.check_stdout(inputs)
    # A bar would draw over rows that go to the same terminal.
    reporter = TerminalReporter(shows_progress=bool(out) or not sys.stdout.isatty())
    with ExitStack() as stack:
        if data.lower().removesuffix(".gz").endswith((".csv", ".tsv")):
            sys.meta_path.insert(0, finder := _NoPandas())
            stack.callback(sys.meta_path.remove, finder)
        if url is None:
            backend = local_backend(Predictor.load(model))
        else:
            from lifebelt.cli.remote import remote_backend  # slow to load

            backend = stack.enter_context(remote_backend(url))
        scorer = TableScorer(backend, options, Dialect.of(source.reading), reporter)
        score_file(scorer, source, out, reporter, submission)
