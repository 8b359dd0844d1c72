"""Runs the application under uvicorn, in one process or several."""

import gc
import logging
import os
import signal
import socket
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from lifebelt.model.errors import LifebeltError
from lifebelt.model.file import read_bytes
from lifebelt.model.predictor import Predictor
from lifebelt.model.trees.core import version_in_words
from lifebelt.service.http.uvicorn_extensions import Connection, Supervisor
from lifebelt.service.models.store import save_snapshot
from lifebelt.service.settings import Settings, read_settings
from lifebelt.service.telemetry.logs import log_config
from lifebelt.service.telemetry.prediction_log import check_folder

_SHARED = "LIFEBELT_WORKERS_FOLDER"  # the variable that names the workers' shared temporary folder
_HEALTH_CHECK_TIMEOUT = 60  # seconds; generous, since a busy machine starts workers slowly

logger = logging.getLogger("lifebelt")


def serve(options: dict[str, Any]) -> None:
    """`options` override environment variables, and reach the workers by being set as such."""
    os.environ.update({f"LIFEBELT_{name.upper()}": str(value) for name, value in options.items()})
    os.environ.pop(_SHARED, None)
    settings = read_settings()
    # uvicorn raises SIGTERM again after a clean shutdown, so exit with status 0.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    if settings.workers == 1:
        if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, _stop_on_hangup)
        _run(worker_app(), settings)
        return
    # Checked here, because a worker that fails to start prints a traceback, not a message.
    data = None if settings.model.is_dir() else read_bytes(settings.model)
    if data is not None:
        Predictor(data, settings.model)
    if settings.prediction_log:
        check_folder(settings.prediction_log)
    try:
        shared = tempfile.TemporaryDirectory(prefix="lifebelt-", ignore_cleanup_errors=True)
    except OSError as error:
        raise LifebeltError(
            "Several workers need a writable temporary folder. Set TMPDIR."
        ) from error
    with shared:
        os.environ[_SHARED] = shared.name
        if data is not None:
            save_snapshot(Path(shared.name) / "model.json", data)
        _run(f"{__name__}:worker_app", settings)


def _stop_on_hangup(*_: object) -> None:
    logger.warning("Stopping on SIGHUP. A changed model file is loaded without any signal.")
    signal.raise_signal(signal.SIGTERM)


def worker_app() -> ASGIApp:
    from lifebelt.service.app import create_app  # here, so that the supervisor never loads it

    shared = os.environ.get(_SHARED)
    app = create_app(read_settings(), Path(shared) if shared else None)
    # A batch creates many objects but no reference cycles. So collect garbage less often, and
    # never scan the objects loaded so far.
    gc.freeze()
    gc.set_threshold(20_000)
    # glibc keeps free memory up to twice the largest block that it has released. Without this
    # one, every batch would return its memory to the system, and the next would fault it in again.
    bytes(2**22)
    # Shortens how long the event loop waits to get the GIL back from a busy thread.
    sys.setswitchinterval(0.0005)
    return app


def _run(app: ASGIApp | str, settings: Settings) -> None:
    _check_address(settings.host, settings.port)
    config = uvicorn.Config(
        app,
        factory=isinstance(app, str),
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        timeout_keep_alive=settings.keep_alive,
        timeout_lame_duck=settings.drain_seconds,
        timeout_graceful_shutdown=settings.shutdown_timeout,
        timeout_worker_healthcheck=_HEALTH_CHECK_TIMEOUT,
        log_config=log_config(settings.log_format == "json"),
        access_log=False,  # its lines hold the query string; the observer writes ours
        proxy_headers=False,
        server_header=False,
        http=partial(Connection, io_timeout=settings.body_timeout),  # type: ignore[arg-type]
        ws="none",
    )
    logger.info("Starting %s", version_in_words())
    with suppress(KeyboardInterrupt):
        if settings.workers == 1:
            uvicorn.Server(config).run()
        else:
            Supervisor(config).run()


def _check_address(host: str, port: int) -> None:
    try:
        family = socket.getaddrinfo(host, port)[0][0]
        socket.create_server((host, port), family=family).close()
    except (OSError, UnicodeError) as error:
        code = getattr(error, "errno", None) or 0  # a failed lookup has a negative one, or none
        reason = os.strerror(code) if code > 0 else "unknown host"
        raise LifebeltError(
            f"Cannot listen on {host}:{port}: {reason}. Choose another --host or --port."
        ) from error
