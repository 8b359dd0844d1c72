"""The routes that describe the service: the model, its health, its metrics and drift."""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from lifebelt.model.drift.result import Drift
from lifebelt.model.errors import LifebeltError
from lifebelt.model.predictor import Description, Predictor
from lifebelt.model.values import Frozen
from lifebelt.service.capacity import Capacity, Lane
from lifebelt.service.http.replies import Refusal, documented
from lifebelt.service.monitor import Monitor
from lifebelt.service.settings import Limits
from lifebelt.service.store import ModelStore

SERVICE_TAG = "Service"
_OLD_FORMAT = documented("The model file is too old to hold training's distributions.", "Errors")


class Health(Frozen):
    status: Literal["ok"]
    """A worker only listens once it has a model."""
    model: str
    """The id of the model being served."""


class ModelDescription(Description):
    limits: Limits
    """How much one request may hold."""


def describing_routes(store: ModelStore, monitor: Monitor, capacity: Capacity) -> APIRouter:
    router = APIRouter(tags=[SERVICE_TAG])

    @lru_cache(1)
    def description(predictor: Predictor) -> bytes:
        limits = Limits(**store.settings.model_dump(include=set(Limits.model_fields)))
        described = ModelDescription(**dict(predictor.describe()), limits=limits)
        return described.model_dump_json(by_alias=True).encode()

    def scrape() -> bytes:
        plane = store.plane
        drift = plane.window.drift() if plane.predictor.file.distributions else None
        return monitor.text(plane.predictor, drift)

    def recent_drift() -> bytes:
        try:
            return store.plane.window.drift().model_dump_json().encode()
        except LifebeltError as error:
            raise Refusal.of(409, "old_format", str(error), ()) from None

    async def report(write: Callable[[], bytes], media_type: str = "application/json") -> Response:
        return Response(await capacity.run(Lane.REPORT, write), media_type=media_type)

    @router.get("/model", operation_id="model", response_model=ModelDescription)
    async def describe_model() -> Response:
        return await report(lambda: description(store.plane.predictor))

    @router.get("/health", operation_id="health")
    async def health() -> Health:
        return Health(status="ok", model=store.plane.predictor.id)

    @router.get("/metrics", operation_id="metrics", response_class=PlainTextResponse)
    async def metrics() -> Response:
        return await report(scrape, CONTENT_TYPE_PLAIN_0_0_4)

    @router.get("/drift", operation_id="drift", response_model=Drift, responses={409: _OLD_FORMAT})
    async def drift() -> Response:
        """This worker's recent records, set against the training rows."""
        return await report(recent_drift)

    return router
