"""Holds a served model's data plane, and replaces it when the model file changes."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lifebelt.model.atomic import write_atomically
from lifebelt.model.compatibility import breaking_changes, new_features
from lifebelt.model.errors import LifebeltError
from lifebelt.model.file import read_bytes
from lifebelt.model.predictor import Predictor
from lifebelt.model.wording import excerpt, listing
from lifebelt.service.models.data_plane import DataPlane, Worker

logger = logging.getLogger("lifebelt")

_Stamp = tuple[int, ...]  # differs whenever the file has been replaced or written to


def save_snapshot(path: Path, data: bytes) -> None:
    """If the temporary folder is full, a new worker reads the model file itself."""
    with suppress(LifebeltError), write_atomically(path) as snapshot:
        snapshot.write(data)


class ModelStore:
    def __init__(self, path: Path, label: str, worker: Worker, snapshot: Path | None) -> None:
        """`label` is the model's name in a folder of models, and empty for a lone file.

        `snapshot` is a copy of the served model, so that a restarted worker serves the same one.
        """
        self.plane: DataPlane | None = None
        self.is_refused = False  # whether the file, as it is now, could not be served
        self._path = path
        self._label = label
        self._worker = worker
        self._snapshot = snapshot
        self._settled: _Stamp | None = None  # of the last file loaded, or rejected for good
        self._reported: _Stamp | None = None  # of the last file whose failure was logged
        if snapshot:
            with suppress(LifebeltError):  # there is none until a worker has loaded the model
                self.plane = DataPlane(Predictor(read_bytes(snapshot), self._path), label, worker)

    def load(self) -> None:
        """Serves the file as it is now, or raises an error that says why not."""
        # Take the stamp before reading, so that a write in between is noticed on the next poll.
        stamp = self._stamp()
        data = read_bytes(self._path)
        new = Predictor(data, self._path)
        if self.plane is None:
            self._serve(new, data)
        elif new.id != self.plane.predictor.id:
            self._switch(self.plane.predictor, new, data)
        self._settled = stamp
        self.is_refused = False

    def refresh(self) -> None:
        """Loads the file if it has changed. Whatever is wrong, the old model goes on serving."""
        stamp = self._stamp()
        if stamp == self._settled:
            return
        try:
            self.load()
        except Exception as error:
            self.is_refused, self._settled = True, None
            if stamp != self._reported:
                self._reported = stamp
                if self.plane:
                    self._log(
                        logger.error, f"Still serving model {self.plane.predictor.id}. {error}"
                    )
                else:
                    self._log(logger.error, f"Not served. {error}")
                self._worker.metrics.count("reloads", self._label, "failed")
            # Retry after a system error, such as too many open files, but not for a bad file.
            if isinstance(error, LifebeltError) and not isinstance(error.__cause__, OSError):
                self._settled = stamp

    def remove(self) -> None:
        self._log(logger.info, "No longer served, since its file is gone.")
        if self._snapshot:
            with suppress(OSError):
                self._snapshot.unlink()

    def _stamp(self) -> _Stamp:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _switch(self, old: Predictor, new: Predictor, data: bytes) -> None:
        changes = breaking_changes(old, new)
        if not self._label and old.file.name != new.file.name:  # a folder goes by the file's name
            changes.append(
                f"its name in /v2 is {excerpt(new.file.name)}, and not {excerpt(old.file.name)}"
            )
        is_breaking = bool(changes)
        if added := new_features(old, new):
            changes.append(f"it has the new features {listing(added)}")
        if is_breaking and self._worker.settings.reload == "compatible":
            raise LifebeltError(
                f"Model {new.id} is not compatible: {'; '.join(changes)}. "
                "To serve it all the same, restart the service. "
                "LIFEBELT_RELOAD=any allows such changes."
            )
        self._serve(new, data)
        switched = f"Switched from model {old.id} to model {new.id}"
        if changes:
            unexpected = "; ".join(changes)
            self._log(logger.warning, f"{switched}, which callers may not expect: {unexpected}.")
        else:
            self._log(logger.info, switched)
        self._worker.metrics.count("reloads", self._label, "loaded")

    def _serve(self, predictor: Predictor, data: bytes) -> None:
        if self._label and not self.plane:
            self._log(logger.info, f"Serving model {predictor.id}")
        self.plane = DataPlane(predictor, self._label, self._worker)
        if self._snapshot:
            save_snapshot(self._snapshot, data)

    def _log(self, write: Callable[..., None], message: str) -> None:
        write("%s", message, extra={"fields": {"name": self._label} if self._label else {}})
