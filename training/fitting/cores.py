"""Work on several cores.

Each booster has one thread. LightGBM's own OpenMP threads spin while they wait for each other, so
on a busy machine they can be many times slower than one thread.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from joblib import cpu_count

from lifebelt.model.reporter import Advance

_Result = TypeVar("_Result")


def usable_cores() -> int:
    """How many cores the container's CPU limit and OMP_NUM_THREADS allow."""
    cores: int = cpu_count()
    wanted = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(wanted)) if wanted.isdecimal() and int(wanted) else cores


@contextmanager
def in_threads(
    jobs: Sequence[Callable[[Advance], _Result]], advance: Advance
) -> Iterator[list[Future[_Result]]]:
    """Starts the jobs. Leaving the block stops each one when it next reports its progress."""
    stopping = threading.Event()

    def step(amount: float) -> None:
        if stopping.is_set():
            raise CancelledError
        advance(amount)

    with ThreadPoolExecutor(usable_cores()) as pool:
        try:
            yield [pool.submit(job, step) for job in jobs]
        finally:
            stopping.set()  # or, after Ctrl-C, the pool would wait for every job to end
            pool.shutdown(cancel_futures=True)
