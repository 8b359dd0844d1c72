"""Holds the model being served, and switches to a new one when its file changes."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lifebelt.model.atomic import write_atomically
from lifebelt.model.errors import LifebeltError
from lifebelt.model.file import read_bytes
from lifebelt.model.predictor import Predictor
from lifebelt.service.monitor import Monitor

POLL_SECONDS = 1.0

logger = logging.getLogger("lifebelt")


class ModelStore:
    def __init__(self, path: Path, monitor: Monitor, spare: Path | None = None) -> None:
        """`spare` keeps the last good file, for a worker that starts while `path` is damaged."""
        self._path = path
        self._monitor = monitor
        self._spare = spare
        self._stamp = self._look()
        try:
            self.predictor = self._load()
        except LifebeltError as error:
            if spare is None or not spare.exists():
                raise
            self.predictor = Predictor(read_bytes(spare), spare, may_wait=False)
            self._failed(error)

    def refresh(self) -> None:
        # Looked at before it is read, so that a write in between is seen next time.
        stamp = self._look()
        if stamp == self._stamp:
            return
        self._stamp = stamp
        try:
            predictor = self._load()
        except Exception as error:  # whatever is wrong, the old model goes on serving
            self._failed(error)
            return
        if predictor.id != self.predictor.id:
            logger.info("Switched from model %s to model %s", self.predictor.id, predictor.id)
            self.predictor = predictor
            self._monitor.count_reload(loaded=True)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Polls, because file events miss symlink swaps and many mounted volumes."""
        stop = threading.Event()

        def watch() -> None:
            while not stop.wait(POLL_SECONDS):
                self.refresh()

        threading.Thread(target=watch, name="reload", daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    def _look(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _load(self) -> Predictor:
        data = read_bytes(self._path)
        predictor = Predictor(data, self._path, may_wait=False)
        if self._spare:
            # A full temporary folder is no reason to turn down a good model.
            with suppress(LifebeltError), write_atomically(self._spare) as spare:
                spare.write(data)
        return predictor

    def _failed(self, error: Exception) -> None:
        logger.error("Still serving model %s. %s", self.predictor.id, error)
        self._monitor.count_reload(loaded=False)
