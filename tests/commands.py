"""The `lifebelt` command, run inside the test's process.

A new process spends seconds on importing its libraries. Where the process itself is the point
(signals, redirections, imports), use `tests.servers.run_process`.
"""

import gc
import io
import os
import signal
import sys
import tempfile
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from lifebelt.cli.main import main


class CommandError(Exception):
    """The last message of a command that failed."""


@dataclass(frozen=True)
class Result:
    returncode: int
    stdout: str
    stderr: str

    @property
    def warnings(self):
        lines = self.stderr.splitlines()
        return [line.removeprefix("Warning: ") for line in lines if line.startswith("Warning: ")]

    def check(self):
        if self.returncode:
            raise CommandError(self.stderr.split("Error: ", 1)[-1])
        return self


def run(*arguments, cwd=".", stdin="", **environment):
    streams = {
        name: io.TextIOWrapper(io.BufferedRandom(io.BytesIO(content)), "utf-8", newline="")
        for name, content in (("stdin", stdin.encode()), ("stdout", b""), ("stderr", b""))
    }
    with (
        chdir(cwd),
        patch.dict(os.environ, environment),
        patch.multiple(sys, argv=["lifebelt", *map(str, arguments)], **streams),
        _process_settings_restored(),
    ):
        status = _exit_status()
    for stream in streams.values():
        stream.seek(0)
    return Result(status, streams["stdout"].read(), streams["stderr"].read())


def score_file(model, data, out, *flags):
    """Runs `lifebelt predict` with a `lifebelt.Model`."""
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder) / "model.json")
        return run("predict", data, "--model", path, "--out", out, *flags)


def _exit_status():
    try:
        main()
    except SystemExit as stop:
        if isinstance(stop.code, str):  # the interpreter would print it
            print(stop.code, file=sys.stderr)
            return 1
        return stop.code or 0
    return 0


@contextmanager
def _process_settings_restored():
    handlers = {stop: signal.getsignal(stop) for stop in (signal.SIGTERM, signal.SIGHUP)}
    thresholds = gc.get_threshold()
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
