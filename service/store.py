"""Holds a served model's data plane, and replaces it when the model file changes."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from lifebelt.model.atomic import write_atomically
from lifebelt.model.compatibility import breaking_changes, new_features
from lifebelt.model.errors import LifebeltError
from lifebelt.model.file import read_bytes
from lifebelt.model.predictor import Predictor
from lifebelt.model.wording import listing
from lifebelt.service.data_plane import DataPlane
from lifebelt.service.monitor import Monitor
from lifebelt.service.periodic import every
from lifebelt.service.prediction_log import PredictionLog
from lifebelt.service.settings import Settings

POLL_SECONDS = 1.0

logger = logging.getLogger("lifebelt")

_Stamp = tuple[int, ...]  # differs whenever the file has been replaced or written to


class ModelStore:
    def __init__(self, settings: Settings, monitor: Monitor, spare: Path | None = None) -> None:
        """`spare` is a copy of the served model, so that a restarted worker serves the same one."""
        self.settings = settings
        self._path = settings.model
        self._monitor = monitor
        self._spare = spare
        self._settled: _Stamp | None = None  # of the last file loaded, or rejected for good
        self._reported: _Stamp | None = None  # of the last file whose failure was logged
        try:
            self._data = read_bytes(spare or self._path)
        except LifebeltError:  # the temporary folder may have been cleared
            self._data = read_bytes(self._path)
        predictor = Predictor(self._data, self._path, may_wait=False)
        folder = settings.prediction_log
        self._log = PredictionLog(folder, monitor) if folder else None
        self.plane = DataPlane(predictor, settings, monitor, self._log)
        self.refresh()

    def refresh(self) -> None:
        # Take the stamp before reading, so that a write in between is noticed on the next poll.
        stamp = self._stamp()
        if stamp == self._settled:
            return
        try:
            data = read_bytes(self._path)
            if data != self._data:
                self._switch(data)
        except Exception as error:  # whatever is wrong, the old model goes on serving
            if stamp != self._reported:
                self._reported = stamp
                logger.error("Still serving model %s. %s", self.plane.predictor.id, error)
                self._monitor.count("reloads", "failed")
            # Retry after a system error, such as too many open files, but not for a bad file.
            if not isinstance(error, LifebeltError) or isinstance(error.__cause__, OSError):
                return
        self._settled = stamp

    @contextmanager
    def running(self) -> Iterator[None]:
        """Watches the model file and writes the prediction log, each in a thread.

        The file is polled, because file events miss symlink swaps and many mounted volumes.
        """
        with every(POLL_SECONDS, self.refresh), self._log.writing() if self._log else nullcontext():
            yield

    def _stamp(self) -> _Stamp:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _switch(self, data: bytes) -> None:
        old, new = self.plane.predictor, Predictor(data, self._path, may_wait=False)
        if new.id == old.id:
            return
        changes = breaking_changes(old, new)
        is_breaking = bool(changes)
        if added := new_features(old, new):
            changes.append(f"it has the new features {listing(added)}")
        if is_breaking and self.settings.reload == "compatible":
            raise LifebeltError(
                f"Model {new.id} is not compatible: {'; '.join(changes)}. "
                "To serve it all the same, restart the service."
            )
        self.plane, self._data = DataPlane(new, self.settings, self._monitor, self._log), data
        switched = f"Switched from model {old.id} to model {new.id}"
        if changes:
            logger.warning("%s, which callers may not expect: %s.", switched, "; ".join(changes))
        else:
            logger.info("%s", switched)
        if self._spare:
            # Keep serving the new model even if the temporary folder is full.
            with suppress(LifebeltError), write_atomically(self._spare) as spare:
                spare.write(data)
        self._monitor.count("reloads", "loaded")
