"""A verdict in the terminal, and in the exit status."""

from typing import TYPE_CHECKING, Annotated

import typer

from lifebelt.cli.terminal import print_lines

if TYPE_CHECKING:
    from lifebelt.training.measuring.verdict import Verdict

_NOT_OK = 3

Strict = Annotated[bool, typer.Option("--strict", help="Exit 3 unless the status is ok.")]


def conclude(verdict: "Verdict", as_json: bool, strict: bool) -> None:
    if not as_json:
        print_lines("", *verdict.lines())
    if strict and verdict.status != "ok":
        raise typer.Exit(_NOT_OK)
