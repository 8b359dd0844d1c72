"""How many cores training may use, and a process in which LightGBM's own threads are safe.

OpenMP's threads spin while they wait for each other, so on a busy machine several can be many times
slower than one. A variable makes them sleep, but it is read only when LightGBM loads, and a library
must not set it for its caller. So in the caller's process, each booster has one thread.
"""

import multiprocessing
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TypeVar

from joblib import cpu_count
from joblib.externals.loky.backend import get_context

from lifebelt.model.errors import LifebeltError
from lifebelt.model.reporter import Advance

Result = TypeVar("Result")


def usable_cores() -> int:
    """How many cores the container's CPU limit and OMP_NUM_THREADS allow."""
    cores: int = cpu_count()
    wanted = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(wanted)) if wanted.isdecimal() and int(wanted) else cores


def may_start_a_process() -> bool:
    """A daemon, such as a worker of `multiprocessing.Pool`, may have no children."""
    return not multiprocessing.current_process().daemon


def in_own_process(work: Callable[[Advance], Result], advance: Advance) -> Result:
    """Calls `work` where waiting threads sleep, and passes on its progress and its errors."""
    # Unlike multiprocessing's, loky's processes take variables and do not run the script again.
    context = get_context("loky")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), env={"OMP_WAIT_POLICY": "passive"})
    process.start()
    theirs.close()
    try:
        ours.send(work)
        while (message := ours.recv())[0] == "progress":
            advance(message[1])
    except (EOFError, ConnectionError):
        raise LifebeltError(
            "The process that grew the trees was ended, perhaps for lack of memory. "
            "With OMP_NUM_THREADS=2, training needs no second process."
        ) from None
    finally:
        process.terminate()
        process.join()
        ours.close()
    if message[0] == "error":
        raise message[1]
    result: Result = message[1]
    return result


def _serve(parent: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    with suppress(EOFError, ConnectionError):  # the parent has gone
        try:
            parent.send(("result", parent.recv()(lambda done: parent.send(("progress", done)))))
        except Exception as error:
            parent.send(("error", error))
