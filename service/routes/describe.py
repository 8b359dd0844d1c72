"""The routes that describe the service: the model, its health and its metrics."""

from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from lifebelt.model.description import Description
from lifebelt.model.schema import Frozen
from lifebelt.service.settings import Limits
from lifebelt.service.worker import Worker

SERVICE_TAG = "Service"


class Health(Frozen):
    status: Literal["ok"]
    """A worker only listens once it has a model."""
    model: str
    """The id of the model being served."""


class ModelDescription(Description):
    limits: Limits
    """How much one request may hold."""


def describing_routes(worker: Worker) -> APIRouter:
    router = APIRouter(tags=[SERVICE_TAG])

    @router.get("/model", operation_id="model", summary="Describe the model")
    async def describe() -> ModelDescription:
        limits = Limits(**worker.settings.model_dump(include=set(Limits.model_fields)))
        return ModelDescription(**dict(worker.store.predictor.describe()), limits=limits)

    @router.head("/health", include_in_schema=False)
    @router.get("/health", operation_id="health")
    async def health() -> Health:
        return Health(status="ok", model=worker.store.predictor.id)

    @router.get("/metrics", operation_id="metrics", response_class=PlainTextResponse)
    async def metrics() -> Response:
        text = worker.monitor.text(worker.store.predictor)
        return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return router
