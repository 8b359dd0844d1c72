"""Training's other processes, such as one in which LightGBM's own threads are safe.

OpenMP's threads spin while they wait for each other, so on a busy machine several can be many times
slower than one. OMP_WAIT_POLICY makes them sleep, but it is read only when LightGBM loads, and a
library must not set it for its caller. So in the caller's process, each booster has one thread.
"""

import multiprocessing
import signal
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, delayed, parallel_config
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from lifebelt.model.errors import LifebeltError
from lifebelt.model.reporter import Advance

Result = TypeVar("Result")

# The parent handles Ctrl-C, or each worker would print a traceback.
_IGNORE_CTRL_C = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
_IDLE_SECONDS = 10  # after which a worker exits, should its parent have been killed
_POLL_SECONDS = 0.02


def may_start_a_process() -> bool:
    """A daemon, such as a worker of `multiprocessing.Pool`, may have no children."""
    return not multiprocessing.current_process().daemon


def in_processes(jobs: Sequence[Callable[[], Result]], cores: int) -> Iterator[Result]:
    """The jobs' results, in order."""
    with parallel_config("loky", **_IGNORE_CTRL_C):
        yield from Parallel(cores, return_as="generator")(delayed(job)() for job in jobs)


def in_own_process(work: Callable[[Advance], Result], advance: Advance) -> Result:
    """Calls `work` where waiting threads sleep, and passes on its progress and its errors."""
    # Not loky's reusable executor, which belongs to joblib and so to the caller's own jobs too.
    executor = ProcessPoolExecutor(
        1, timeout=_IDLE_SECONDS, env={"OMP_WAIT_POLICY": "passive"}, **_IGNORE_CTRL_C
    )
    progress, sender = multiprocessing.Pipe(duplex=False)
    with progress, sender:
        try:
            job = executor.submit(work, sender.send)
            while not job.done() or progress.poll():
                if progress.poll(_POLL_SECONDS):
                    advance(progress.recv())
            result: Result = job.result()
        except BrokenProcessPool:
            raise LifebeltError(
                "The process that grew the trees was ended, perhaps for lack of memory. "
                "With OMP_NUM_THREADS=1, training needs no second process."
            ) from None
        finally:
            executor.shutdown(kill_workers=True)
    return result
