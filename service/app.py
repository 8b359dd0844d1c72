"""Puts one worker's application together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route
from starlette.types import ASGIApp

from lifebelt.service.http.errors import ErrorReplies, raise_as_refusal
from lifebelt.service.http.key import require_key
from lifebelt.service.http.routing import head_as_get, with_model_prefix, with_prefix
from lifebelt.service.limits import Capacity
from lifebelt.service.models.catalog import Catalog
from lifebelt.service.models.data_plane import Worker
from lifebelt.service.routes.browser import add_browser_routes
from lifebelt.service.routes.describe import describing_routes
from lifebelt.service.routes.openapi import add_openapi_route
from lifebelt.service.routes.predict import predict
from lifebelt.service.routes.scoring import Handler, ScoringEndpoint, ScoringRouter
from lifebelt.service.routes.v2.infer import infer
from lifebelt.service.routes.v2.metadata import metadata_routes
from lifebelt.service.settings import Settings
from lifebelt.service.telemetry.metrics import Metrics
from lifebelt.service.telemetry.observer import Observer
from lifebelt.service.telemetry.prediction_log import PredictionLog

_SCORING: dict[str, Handler] = {
    "/predict": predict,
    "/v2/models/{name}/infer": infer,
    "/v2/models/{name}/versions/{version}/infer": infer,
}


def create_app(settings: Settings, shared: Path | None = None) -> ASGIApp:
    """`shared` is a folder in which several workers keep their metrics and last good models."""
    metrics = Metrics(settings.model.is_dir(), shared)
    log = PredictionLog(settings.prediction_log, metrics) if settings.prediction_log else None
    catalog = Catalog(Worker(settings, metrics, log), shared)
    capacity = Capacity(settings)
    key = settings.api_key
    scoring = [
        Route(path, require_key(ScoringEndpoint(handler, catalog, capacity), key), methods=["POST"])
        for path, handler in _SCORING.items()
    ]

    # Each layer wraps the ones above it, so a request passes through them from the bottom up.
    app = head_as_get(_other_routes(catalog, metrics, capacity, scoring))
    app = ScoringRouter(scoring, require_key(app, key))
    app = ErrorReplies(app, capacity)
    app = with_prefix(with_model_prefix(app), settings.root_path)
    if settings.cors_origins:
        app = CORSMiddleware(
            app,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["X-Request-ID", "Retry-After"],
        )
    return Observer(app, metrics, settings.access_log)


def _other_routes(
    catalog: Catalog, metrics: Metrics, capacity: Capacity, scoring: list[Route]
) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with metrics.sharing(), catalog.running():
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
    # Needed inside FastAPI too, or its own handler would answer a failure in plain text.
    app.add_middleware(ErrorReplies, capacity)
    app.router.routes += scoring  # so that another method gets 405, and not 404
    app.include_router(describing_routes(catalog, metrics, capacity))
    app.include_router(metadata_routes(catalog))
    add_browser_routes(app, catalog)
    add_openapi_route(app, catalog, capacity)
    return app
