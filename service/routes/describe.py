"""The routes that describe the service: the model, its health, its metrics and drift."""

from typing import Any, Literal

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from lifebelt.model.description import Description
from lifebelt.model.drift.tally import Drift
from lifebelt.model.errors import LifebeltError
from lifebelt.model.schema import Frozen
from lifebelt.service.http.refusal import Refusal
from lifebelt.service.settings import Limits
from lifebelt.service.worker import Worker

SERVICE_TAG = "Service"
_OLD_FORMAT: dict[str, Any] = {
    "description": "The model file is too old to hold training's distributions.",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Errors"}}},
}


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

    @router.get("/health", operation_id="health")
    async def health() -> Health:
        return Health(status="ok", model=worker.store.predictor.id)

    # These two count the window's records, so they run in a thread.
    @router.get("/metrics", operation_id="metrics", response_class=PlainTextResponse)
    def metrics() -> Response:
        window = worker.recorder.window
        drift = window.drift() if window.predictor.file.distributions else None
        text = worker.monitor.text(window.predictor, drift)
        return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @router.get("/drift", operation_id="drift", responses={409: _OLD_FORMAT})
    def drift() -> Drift:
        """This worker's recent records, set against the training rows."""
        try:
            return worker.recorder.window.drift()
        except LifebeltError as error:
            raise Refusal.of(409, "old_format", str(error), ()) from None

    return router
