"""Runs a task at intervals, in a thread of its own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread


@contextmanager
def every(seconds: float, task: Callable[[], object], at_end: bool = False) -> Iterator[Thread]:
    """Runs `task` until the block ends. With `at_end`, the thread then runs it once more."""
    stop = Event()

    def repeat() -> None:
        while not stop.wait(seconds):
            task()
        if at_end:
            task()

    thread = Thread(target=repeat, name=task.__qualname__, daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        stop.set()
