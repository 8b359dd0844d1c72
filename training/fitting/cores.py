"""Work on several cores.

Each booster has one thread. LightGBM's own OpenMP threads spin while they wait for each other, so
on a busy machine they slow down out of all proportion.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count

from lifebelt.model.reporter import Advance

_Result = TypeVar("_Result")


def usable_cores() -> int:
    """Within a container's CPU limit, and within OMP_NUM_THREADS."""
    cores: int = cpu_count()
    wanted = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(wanted)) if wanted.isdecimal() and int(wanted) else cores


def in_threads(jobs: Sequence[Callable[[Advance], _Result]], advance: Advance) -> list[_Result]:
    """Each job is given a function to call after each step, which is also where it is stopped."""
    stopping = threading.Event()

    def step(amount: float) -> None:
        if stopping.is_set():
            raise CancelledError
        advance(amount)

    with ThreadPoolExecutor(usable_cores()) as pool:
        try:
            return list(pool.map(lambda job: job(step), jobs))
        finally:
            stopping.set()  # after Ctrl-C, the pool would otherwise wait for every job
