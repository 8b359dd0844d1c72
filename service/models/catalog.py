"""The models that a worker serves: one file, or each file in a folder."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from starlette.types import Scope

from lifebelt.model.wording import excerpt, listing
from lifebelt.service.http.key import has_key
from lifebelt.service.http.replies import Refusal
from lifebelt.service.http.routing import MODEL_NAME
from lifebelt.service.models.data_plane import DataPlane, Worker
from lifebelt.service.models.store import ModelStore
from lifebelt.service.periodic import every
from lifebelt.service.telemetry.observer import MODEL_LABEL

POLL_SECONDS = 1.0

_ROUTABLE = re.compile(r"\w[\w.-]*", re.ASCII)
_MOST_LISTED = 100

logger = logging.getLogger("lifebelt")


class Catalog:
    def __init__(self, worker: Worker, shared: Path | None) -> None:
        """A lone file must load. In a folder, one that does not only delays `is_ready`."""
        self.settings = worker.settings
        self.is_folder = self.settings.model.is_dir()
        # By name. It is replaced and never changed, so requests read it without a lock.
        self.planes: dict[str, DataPlane] = {}
        self.refused: dict[str, bool] = {}  # by label, for every file. Replaced in the same way.
        self.is_ready = not self.is_folder
        self._first_files: set[str] | None = None  # None until the folder could be listed
        self._worker = worker
        self._shared = shared
        self._stores: dict[str, ModelStore] = {}
        self._warnings: set[str] = set()
        if not self.is_folder:
            store = self._stores[""] = self._new_store(self.settings.model, "")
            if store.plane is None:
                store.load()
        self.refresh()

    def find(self, scope: Scope) -> DataPlane | None:
        """The model that a request's path names. If it names none, the only one, or else None."""
        planes, path = self.planes, scope["path_params"]
        name = path.get("name", scope.get(MODEL_NAME))
        if name is None:
            if len(planes) != 1:
                return None
            [plane] = planes.values()
        elif name in planes:
            plane = planes[name]
        else:
            raise self._not_found(scope, f"no model has the name {excerpt(name)}", list(planes))
        if path.get("version", plane.predictor.id) != plane.predictor.id:  # its one version
            message = f"no model has the version {excerpt(path['version'])}"
            raise self._not_found(scope, message, [plane.predictor.id])
        scope[MODEL_LABEL] = plane.label
        return plane

    def require(self, scope: Scope) -> DataPlane:
        if plane := self.find(scope):
            return plane
        message = "name a model in the path, as in /models/NAME/predict"
        raise self._not_found(scope, message, list(self.planes))

    @contextmanager
    def running(self) -> Iterator[None]:
        """Watches the model files and writes the prediction log, each in a thread.

        The files are polled, because file events miss symlink swaps and many mounted volumes.
        """
        log = self._worker.log
        with every(POLL_SECONDS, self.refresh), log.writing() if log else nullcontext():
            yield

    def refresh(self) -> None:
        if self.is_folder:
            self._follow_folder()
        for store in self._stores.values():
            before = store.plane
            store.refresh()
            if store.plane is not before:
                self._publish()  # at once, since the next file may take long to load
        self._publish()
        # On every poll, since a request in flight may count for a model after its removal.
        self._worker.metrics.keep_only(self._stores)
        if self._worker.log:
            self._worker.log.keep_only(self._stores)
        self.is_ready = self.is_ready or self._has_started()

    def _has_started(self) -> bool:
        """Whether each file that was there at the start has loaded, or has been removed."""
        # A worker that replaces another must not wait for a damaged file that came in between.
        mark = self._shared / "ready" if self._shared else None
        if mark and mark.exists():
            return True
        if self._first_files is None:
            return False
        self._first_files &= self._stores.keys() - self.planes.keys()
        if mark and not self._first_files:
            with suppress(OSError):
                mark.touch()
        return not self._first_files

    def _publish(self) -> None:
        self.refused = {label: store.is_refused for label, store in self._stores.items()}
        planes = (store.plane for _, store in sorted(self._stores.items()))
        self.planes = {plane.name: plane for plane in planes if plane}

    def _follow_folder(self) -> None:
        folder = self.settings.model
        try:
            files = [each for each in folder.iterdir() if each.suffix == ".json" and each.is_file()]
        except OSError as error:
            self._warn_once({f"Cannot list {folder}: {error.strerror}. Its models go on serving."})
            return
        named = {file.stem: file for file in files if _ROUTABLE.fullmatch(file.stem)}
        warnings = {
            f"{excerpt(file.name)} is not served. Rename it: a model's name starts with a letter "
            "or a digit, and holds only A to Z, digits, '_', '.' and '-'."
            for file in files
            if file.stem not in named
        }
        self._warn_once(warnings if files else {f"{folder} holds no model file, NAME.json, yet."})
        if self._first_files is None:
            self._first_files = set(named)
        for name in self._stores.keys() - named.keys():
            self._stores.pop(name).remove()
        for name in sorted(named.keys() - self._stores.keys()):
            self._stores[name] = self._new_store(named[name], name)

    def _new_store(self, path: Path, label: str) -> ModelStore:
        snapshot = self._shared / f"{label or 'model'}.json" if self._shared else None
        return ModelStore(path, label, self._worker, snapshot)

    def _warn_once(self, warnings: set[str]) -> None:
        """Logs each warning once, for as long as it holds."""
        for warning in sorted(warnings - self._warnings):
            logger.warning("%s", warning)
        self._warnings = warnings

    def _not_found(self, scope: Scope, message: str, served: list[str]) -> Refusal:
        # Some routes need no key, and they must not reveal what is served.
        if has_key(scope, self.settings.api_key):
            message += f"; this server has {listing(map(repr, served), _MOST_LISTED) or 'none'}"
        return Refusal.of(404, "not_found", message, ("path",))
