"""Progress and warnings on stderr, and tables on stdout. Users' text is never markup."""

import json
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from rich.console import Console

from lifebelt.model.errors import LifebeltError
from lifebelt.model.line_breaks import pieces, wrap
from lifebelt.model.metrics import HEADLINE, Metrics
from lifebelt.model.reporter import Advance, Reporter
from lifebelt.model.wording import as_text, figure, percent, printable

STANDARD_OUTPUT = "standard output"

_COLUMN_GAP, _LONGEST_WORD = 3, 20  # characters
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


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], texts: int = 1) -> None:
    """The first `texts` columns are aligned left, and the others, which hold figures, right."""
    from rich import box
    from rich.table import Table  # slow to load

    console, cells = _console(), [list(map(printable, row)) for row in (header, *rows)]
    widths = _column_widths(list(zip(*cells, strict=True)), console.width)
    titles, *body = (["\n".join(lines) for lines in map(wrap, row, widths)] for row in cells)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, title in enumerate(titles):
        table.add_column(title, justify="left" if index < texts else "right", overflow="fold")
    for row in body:
        table.add_row(*row)
    console.print(table, "")


def _column_widths(columns: Sequence[Sequence[str]], room: int) -> list[int]:
    """Narrows the widest columns, but not below their longest words, which rich would cut."""
    widths = [max(1, *map(len, column)) for column in columns]
    least = [
        max(
            (len(word.strip()) for cell in column for word in pieces(cell, _LONGEST_WORD)),
            default=1,
        )
        for column in columns
    ]
    for _ in range(sum(widths) + _COLUMN_GAP * (len(widths) - 1) - room):
        if loose := [index for index, width in enumerate(widths) if width > max(1, least[index])]:
            widths[max(loose, key=widths.__getitem__)] -= 1
    return widths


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
