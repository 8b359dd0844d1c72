"""The `lifebelt` command's entry point, where a user's mistake becomes one plain message."""

import gc
import io
import signal
import sys

from lifebelt.model.errors import LifebeltError, OptionError

_WRONG_USAGE = 2
_KILLED_BY = 128  # plus the signal's number, as a shell reports it


def main() -> None:
    for stop in signal.Signals:
        # Exit by an exception, as Ctrl-C does, so that temporary files are removed. A signal that
        # is being ignored, as under nohup, stays ignored.
        if stop.name in ("SIGTERM", "SIGHUP") and signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, lambda number, _: sys.exit(_KILLED_BY + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for text that the terminal lacks
    gc.set_threshold(100_000)  # collect rarely: rows are many small objects with no cycles

    from lifebelt.cli.commands import app  # here, since loading too makes many objects
    from lifebelt.cli.terminal import flag

    gc.freeze()  # what is loaded stays, so no collection need look at it
    try:
        app()
    except OptionError as error:
        if sys.stderr:  # if it is closed, `print` would write among the results
            print(f"Error: {flag(error.option)} {error.rule}.", file=sys.stderr)
        sys.exit(_WRONG_USAGE)
    except LifebeltError as error:
        sys.exit(f"Error: {error}")
    except ModuleNotFoundError as error:
        sys.exit(
            f"Error: this command needs {error.name}, which is not installed here. The Docker "
            "image only serves; for the other commands, install Lifebelt with pip."
        )
    except OSError as error:
        if "libgomp" in str(error) or "libomp" in str(error):
            sys.exit(
                "Error: LightGBM needs OpenMP: `apt install libgomp1` or `brew install libomp`."
            )
        sys.exit(f"Error: {error}")
