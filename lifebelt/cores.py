"""How many cores this process may use, and a map that spreads work over them in threads."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_CGROUP = Path("/sys/fs/cgroup")
# The files that hold a quota and its period, in cgroup v2 and in v1.
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


def usable_cores() -> int:
    """How many cores the affinity, the container's CPU limit and OMP_NUM_THREADS allow."""
    # Not joblib's count, since importing joblib takes longer than scoring a small file.
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()]
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no limit is written as "max", or as -1
            quota, period = " ".join((_CGROUP / name).read_text() for name in names).split()
            limits.append(math.ceil(int(quota) / int(period)))
    with suppress(ValueError):
        limits.append(int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]))
    return min((limit for limit in limits if limit and limit > 0), default=1)


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, with one item at work on each core. It pays where `work` releases the GIL.

    The caller's thread draws the items, and no more than one ahead, so memory stays flat.
    """
    cores = usable_cores()
    if cores == 1:
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(cores) as pool:
        for future in _submitted(pool, work, items):
            pending.append(future)
            while pending and (pending[0].done() or len(pending) > cores):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _submitted(
    pool: ThreadPoolExecutor, work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Future[Result]]:
    """An error in drawing an item takes that item's place, after the results before it."""
    try:
        for item in items:
            yield pool.submit(work, item)
    except Exception as error:
        failed: Future[Result] = Future()
        failed.set_exception(error)
        yield failed
