"""Progress and warnings on stderr, and tables on stdout. Users' text is never markup."""

import json
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions
from rich.measure import Measurement

from lifebelt.model.errors import LifebeltError
from lifebelt.model.line_breaks import wrap
from lifebelt.model.metrics import HEADLINE, Metrics
from lifebelt.model.reporter import Advance, Reporter
from lifebelt.model.wording import as_text, figure, percent, printable

STANDARD_OUTPUT = "standard output"

_PIPE_WIDTH = 200  # in a pipe or a file, long lines read better than wrapped ones


def _console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    return console


def require_stdout(fix: str = "Leave it open, or redirect it to a file.") -> None:
    """For a command whose result goes there. Python would drop what is printed, in silence."""
    if sys.stdout is None:
        raise LifebeltError(f"Standard output is closed. {fix}")


def flag(keyword: str) -> str:
    """The flag that stands for a keyword of the Python API."""
    if keyword == STANDARD_OUTPUT:
        return keyword
    singular = {"types": "type", "parameters": "parameter"}
    return "--" + singular.get(keyword, keyword).replace("_", "-")


class TerminalReporter(Reporter):
    def __init__(self, shows_progress: bool = True) -> None:
        super().__init__()
        self._shows_progress = shows_progress
        self._console = _console(stderr=True)

    def note(self, message: str) -> None:
        self._console.print(printable(message), soft_wrap=True)

    def warn(self, message: str) -> None:
        super().warn(message)
        self._console.print(f"Warning: {printable(message)}", style="yellow", soft_wrap=True)

    def option(self, name: str, value: object = None) -> str:
        if value is None or value is True:
            return flag(name)
        if isinstance(value, dict):
            [(column, kind)] = value.items()
            value = f"{column}={kind}"
        return f"{flag(name)} {shlex.quote(as_text(value))}"

    @contextmanager
    def progress(self, label: str, total: float | None) -> Iterator[Advance]:
        if not self._shows_progress or not self._console.is_terminal:
            yield self._logged(label, total if self._shows_progress else None)
            return
        from rich import progress  # slow to load

        columns = (
            progress.TextColumn(label),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
        )
        with progress.Progress(
            *columns, console=self._console, transient=True, redirect_stdout=False
        ) as bar:
            task = bar.add_task(label, total=total)
            yield lambda amount: bar.advance(task, amount)

    def _logged(self, label: str, total: float | None) -> Advance:
        """Progress for a log file: one line at each 10%, up to 90%."""
        done = 0.0

        def advance(amount: float) -> None:
            nonlocal done
            before = done
            done += amount
            if total and done < total and int(10 * done / total) > int(10 * before / total):
                self.note(f"{label}: {done / total:.0%}")

        return advance


@dataclass(frozen=True)
class _Cell:
    """Text that wraps between a name's words. rich alone knows only spaces."""

    text: str

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement(1, cell_len(printable(self.text)))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[str]:
        yield "\n".join(wrap(printable(self.text), options.max_width))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], texts: int = 1) -> None:
    """The first `texts` columns are aligned left, and the others, which hold figures, right."""
    from rich import box
    from rich.table import Table  # slow to load

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, name in enumerate(header):
        table.add_column(_Cell(name), justify="left" if index < texts else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(_Cell, row))
    _console().print(table, "")


def print_lines(*lines: str) -> None:
    _console().print(*map(printable, lines), sep="\n", soft_wrap=True)


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2))


def print_headline(title: str, columns: Mapping[str, Metrics]) -> None:
    rows = (
        (name, *(figure(getattr(metrics, key)) for metrics in columns.values()))
        for key, name in HEADLINE.items()
    )
    print_table((title, *columns), rows)


def print_gains(metrics: Metrics) -> None:
    rows = (
        (percent(g.flag_rate), f"{g.threshold:.3g}", percent(g.precision), percent(g.recall))
        for g in metrics.gains
    )
    print_table(("Gains: flagging", "Threshold", "Precision", "Recall"), rows)


def with_interval(value: float | None, interval: list[float] | None) -> str:
    return figure(value) + (" ({:.3f} to {:.3f})".format(*interval) if interval else "")
