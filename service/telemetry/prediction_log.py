"""Writes each scored record and its answer to a folder, without ever holding up a request."""

import logging
import os
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.json import Encoder

from lifebelt.model.atomic import write_atomically
from lifebelt.model.errors import LifebeltError
from lifebelt.model.settings import SUFFIX, TrainingSettings
from lifebelt.service.periodic import every
from lifebelt.service.telemetry.metrics import Metrics

_MOST_WAITING = 32 * 2**20  # bytes; past this, lines are dropped
_LARGEST_FILE = 64 * 2**20
_LONGEST_FILE_SECONDS = 86_400
_WRITE_SECONDS = 0.05  # short, so that large batches do not fill the buffer between writes
_LAST_WRITE_SECONDS = 5  # how long a stalled disk may delay shutdown
_LOG_INTERVAL_SECONDS = 60

logger = logging.getLogger("lifebelt")


class LogLine(Struct, gc=False, omit_defaults=True):
    time: str
    request_id: str
    model: str
    id: Any
    record: Any  # as it was sent
    probability: float
    threshold: float
    prediction: str
    what_if: bool
    retry: bool = False  # an earlier try, with the same request_id, may be in the log too


class _Files:
    """One model's folder in the log, and the file in it that is being written."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file: int | None = None
        self._opened_at = 0.0

    def append(self, text: bytes) -> None:
        """Writes all of `text` or none of it, so that a full disk leaves no half line."""
        file = self._current_file()
        size = os.fstat(file).st_size
        try:
            unwritten = memoryview(text)
            while unwritten:
                unwritten = unwritten[os.write(file, unwritten) :]
        except OSError:
            os.ftruncate(file, size)
            raise

    def keep(self, settings: TrainingSettings) -> None:
        path = self._folder / f"{settings.model}{SUFFIX}"
        if not path.exists():
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with write_atomically(path) as stream:
                os.fchmod(stream.fileno(), 0o600)
                stream.write(settings.model_dump_json(indent=1).encode())

    def _current_file(self) -> int:
        if self._file is not None:
            status = os.fstat(self._file)
            was_deleted = status.st_nlink == 0
            if status.st_size >= _LARGEST_FILE or was_deleted:
                self.close()
        if self._file is None:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            name = f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}-{secrets.token_hex(4)}.jsonl"
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND
            self._file = os.open(self._folder / name, flags, 0o600)
            self._opened_at = time.monotonic()
        return self._file

    def close_if_old(self) -> None:
        if time.monotonic() - self._opened_at > _LONGEST_FILE_SECONDS:
            self.close()

    def close(self) -> None:
        if self._file is not None:
            with suppress(OSError):
                os.close(self._file)
            self._file = None


class PredictionLog:
    """Buffers every model's lines, and writes them in a thread. Each worker has its own files."""

    def __init__(self, folder: Path, metrics: Metrics) -> None:
        check_folder(folder)
        self._folder = folder
        self._metrics = metrics
        self._encoder = Encoder()
        self._lock = threading.Lock()
        self._waiting: dict[str, list[bytes]] = defaultdict(list)
        self._settings: dict[str, dict[str, TrainingSettings]] = defaultdict(dict)  # and by id
        self._waiting_bytes = 0  # includes the lines that are being written
        self._files: dict[str, _Files] = {}
        self._served: frozenset[str] = frozenset()
        self._logged_at = -float("inf")

    def add(self, label: str, lines: Iterable[LogLine], settings: TrainingSettings) -> None:
        """A model's `label` names its subfolder. A lone file's is empty, so it has none."""
        text = self._encoder.encode_lines(lines)
        with self._lock:
            has_room = self._waiting_bytes + len(text) <= _MOST_WAITING
            if has_room:
                self._waiting[label].append(text)
                self._settings[label][settings.model] = settings
                self._waiting_bytes += len(text)
        if not has_room:
            self._drop(label, text, "the disk is too slow")

    def keep_only(self, labels: Iterable[str]) -> None:
        """Has the writer close every other model's file, once its last lines are written."""
        self._served = frozenset(labels)

    @contextmanager
    def writing(self) -> Iterator[None]:
        with every(_WRITE_SECONDS, self._write_waiting, at_end=True) as writer:
            yield
        writer.join(_LAST_WRITE_SECONDS)
        if writer.is_alive():
            logger.error("The prediction log's disk has stalled, so its last lines are lost.")
            return
        for files in self._files.values():
            files.close()

    def _write_waiting(self) -> None:
        with self._lock:
            waiting, self._waiting = self._waiting, defaultdict(list)
            settings, self._settings = self._settings, defaultdict(dict)
        for files in self._files.values():
            files.close_if_old()
        for label, texts in waiting.items():
            if text := b"".join(texts):
                self._write(label, text, settings[label].values())
        for label in self._files.keys() - self._served:
            self._files.pop(label).close()

    def _write(self, label: str, text: bytes, settings: Iterable[TrainingSettings]) -> None:
        if label not in self._files:
            self._files[label] = _Files(self._folder / label)
        try:
            for each in settings:  # first, so that no line is without them
                self._files[label].keep(each)
            self._files[label].append(text)
        except (OSError, LifebeltError) as error:
            self._drop(label, text, getattr(error, "strerror", None) or str(error).rstrip("."))
        with self._lock:
            self._waiting_bytes -= len(text)

    def _drop(self, label: str, text: bytes, reason: str) -> None:
        self._metrics.count("prediction_log_dropped", label, by=text.count(b"\n"))
        if time.monotonic() - self._logged_at > _LOG_INTERVAL_SECONDS:
            self._logged_at = time.monotonic()
            logger.error("The prediction log is dropping lines: %s.", reason)


def check_folder(folder: Path) -> None:
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        raise LifebeltError(f"LIFEBELT_PREDICTION_LOG is wrong: {folder} is no writable folder.")
