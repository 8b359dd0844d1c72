"""Lets several workers add up their counts. Each keeps a file of its own in one folder."""

import logging
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from lifebelt.service.periodic import every

Counts = dict[tuple[str | int, ...], float]  # the key is a metric's name, then its labels

_PUBLISH_SECONDS = 0.25

logger = logging.getLogger("lifebelt")


class SharedCounts:
    """If the folder is full or missing, other workers' counts go stale, but nothing fails."""

    def __init__(self, folder: Path, own_counts: Callable[[], Counts]) -> None:
        self._folder = folder
        self._own_counts = own_counts
        self._own_file = folder / f"{secrets.token_hex(8)}.counts"
        self._published: Counts = {}
        self._is_failing = False
        self._lock = threading.Lock()
        # The counts last read from each file. They are kept if the file disappears, because
        # Prometheus takes a falling total for a restart.
        self._others: dict[Path, Counts] = {}

    @contextmanager
    def publishing(self) -> Iterator[None]:
        with every(_PUBLISH_SECONDS, self._publish):
            yield
        self._publish()

    def of_all_workers(self) -> Counts:
        # Publish first, so that a later scrape of another worker cannot give a smaller total.
        own = self._publish()
        with self._lock:
            with suppress(OSError):
                for file in self._folder.glob("*.counts"):
                    if file != self._own_file:
                        pairs = msgspec.json.decode(file.read_bytes())
                        self._others[file] = {tuple(key): count for key, count in pairs}
            totals: Counts = defaultdict(float, own)
            for counts in self._others.values():
                for key, count in counts.items():
                    totals[key] += count
            return totals

    def _publish(self) -> Counts:
        with self._lock:
            counts = self._own_counts()
            try:
                if counts != self._published or not self._own_file.exists():
                    self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                    draft = self._own_file.with_suffix(".draft")
                    draft.write_bytes(msgspec.json.encode(list(counts.items())))
                    draft.replace(self._own_file)
                    self._published = counts
                self._is_failing = False
            except OSError as error:
                if not self._is_failing:
                    logger.warning("/metrics may lack this worker's counts: %s.", error.strerror)
                self._is_failing = True
            return counts
