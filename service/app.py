"""Puts one worker's application together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route
from starlette.types import ASGIApp

from lifebelt.service.capacity import Capacity
from lifebelt.service.http.errors import ErrorReplies, raise_as_refusal
from lifebelt.service.http.head import HeadAsGet
from lifebelt.service.http.key import require_key
from lifebelt.service.http.observer import Observer
from lifebelt.service.http.prefix import Prefix
from lifebelt.service.monitor import Monitor
from lifebelt.service.prediction_log import PredictionLog
from lifebelt.service.recorder import Recorder
from lifebelt.service.routes.browser import add_browser_routes
from lifebelt.service.routes.describe import describing_routes
from lifebelt.service.routes.openapi import add_openapi_route
from lifebelt.service.routes.predict import predict
from lifebelt.service.routes.scoring import Handler, ScoringEndpoint, Shortcut
from lifebelt.service.routes.v2.infer import infer
from lifebelt.service.routes.v2.metadata import metadata_routes
from lifebelt.service.settings import Settings
from lifebelt.service.store import ModelStore
from lifebelt.service.worker import Worker

_SCORING: dict[str, Handler] = {
    "/predict": predict,
    "/v2/models/{name}/infer": infer,
    "/v2/models/{name}/versions/{version}/infer": infer,
}


def create_app(settings: Settings, shared: Path | None = None) -> ASGIApp:
    """`shared` is the folder that several workers keep their metrics and last good model in."""
    monitor = Monitor(shared)
    store = ModelStore(settings, monitor, shared / "model.json" if shared else None)
    log = PredictionLog(settings.prediction_log, monitor) if settings.prediction_log else None
    worker = Worker(settings, store, monitor, Recorder(store, monitor, log), Capacity(settings))
    key = settings.api_key
    scoring = [
        Route(path, require_key(ScoringEndpoint(handler, worker), key), methods=["POST"])
        for path, handler in _SCORING.items()
    ]

    # A request meets these layers from the last to the first.
    app: ASGIApp = HeadAsGet(_other_routes(worker, scoring))
    app = Shortcut(scoring, require_key(app, key))
    app = ErrorReplies(app, worker.capacity)
    if settings.root_path:
        app = Prefix(app, settings.root_path)
    if settings.cors_origins:
        app = CORSMiddleware(
            app,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["X-Request-ID", "Retry-After"],
        )
    return Observer(app, monitor, settings.access_log)


def _other_routes(worker: Worker, scoring: list[Route]) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        log = worker.recorder.log
        with (
            worker.store.watching(),
            worker.monitor.sharing(),
            log.writing() if log else nullcontext(),
        ):
            yield

    app = FastAPIOffline(
        title="Lifebelt",
        description="Validated, explained predictions from a gradient-boosted classifier.",
        version=version("lifebelt"),
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        redirect_slashes=False,
        exception_handlers={HTTPException: raise_as_refusal},
    )
    # Inside as well, or FastAPI would answer a failure first, in plain text.
    app.add_middleware(ErrorReplies, worker.capacity)
    app.router.routes += scoring  # so that another method gets 405, and not 404
    app.include_router(describing_routes(worker))
    app.include_router(metadata_routes(worker))
    add_browser_routes(app, worker.settings.root_path)
    add_openapi_route(app, worker)
    return app
