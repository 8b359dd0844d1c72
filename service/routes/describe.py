"""The routes that describe the service: the model, its health, its metrics and drift."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from lifebelt.model.drift.result import Drift
from lifebelt.model.errors import LifebeltError
from lifebelt.model.predictor import Description
from lifebelt.model.values import Frozen
from lifebelt.service.http.replies import Refusal, documented
from lifebelt.service.http.routing import MODEL_NAME
from lifebelt.service.limits import Capacity, Lane
from lifebelt.service.models.catalog import Catalog
from lifebelt.service.models.data_plane import DataPlane
from lifebelt.service.settings import Limits
from lifebelt.service.telemetry.metrics import Metrics, Served

SERVICE_TAG = "Service"
_OLD_FORMAT = documented("The model file is too old to hold training's distributions.", "Errors")
_NOT_READY = documented("A model that was in the folder at the start has not loaded.", "Errors")


class Health(Frozen):
    status: Literal["ok"]
    """Every model that was there at the start has loaded."""
    model: str | None
    """The id of the model being served. Null if there are several, or none."""


class ModelDescription(Description):
    limits: Limits
    """How much one request may hold."""


class Listed(Frozen):
    name: str
    """Its routes are under /models/NAME/ and /v2/models/NAME."""
    id: str
    """The start of the model file's checksum."""


class Models(Frozen):
    models: list[Listed]
    """In the order of their names."""


def _description(plane: DataPlane) -> bytes:
    if "model" not in plane.documents:
        limits = Limits(**plane.settings.model_dump(include=set(Limits.model_fields)))
        fields = {**dict(plane.predictor.describe()), "name": plane.name, "limits": limits}
        plane.documents["model"] = (
            ModelDescription(**fields).model_dump_json(by_alias=True).encode()
        )
    return plane.documents["model"]


def _recent_drift(plane: DataPlane) -> bytes:
    try:
        return plane.window.drift().model_dump_json().encode()
    except LifebeltError as error:
        raise Refusal.of(409, "old_format", str(error), ()) from None


def _as_scraped(plane: DataPlane) -> Served:
    drift = plane.window.drift() if plane.predictor.file.distributions else None
    return Served(plane.name, plane.predictor.id, drift)


def describing_routes(catalog: Catalog, metrics: Metrics, capacity: Capacity) -> APIRouter:
    router = APIRouter(tags=[SERVICE_TAG])

    def scrape() -> bytes:
        served = [_as_scraped(plane) for plane in catalog.planes.values()]
        return metrics.text(served, catalog.refused)

    async def report(write: Callable[[], bytes], media_type: str = "application/json") -> Response:
        return Response(await capacity.run(Lane.REPORT, write), media_type=media_type)

    @router.get("/model", operation_id="model", response_model=ModelDescription)
    async def describe_model(request: Request) -> Response:
        return await report(partial(_description, catalog.require(request.scope)))

    @router.get("/models", operation_id="models")
    async def list_models() -> Models:
        planes = catalog.planes.values()
        return Models(models=[Listed(name=each.name, id=each.predictor.id) for each in planes])

    @router.get("/health", operation_id="health", responses={503: _NOT_READY})
    async def health(request: Request) -> Health:
        plane = catalog.find(request.scope)
        if not catalog.is_ready and MODEL_NAME not in request.scope:
            message = "a model file that was there at the start has not loaded; the log says why"
            raise Refusal.of(503, "not_ready", message, ())
        return Health(status="ok", model=plane.predictor.id if plane else None)

    @router.get(
        "/metrics", name="metrics", operation_id="metrics", response_class=PlainTextResponse
    )
    async def exposition() -> Response:
        return await report(scrape, CONTENT_TYPE_PLAIN_0_0_4)

    @router.get("/drift", operation_id="drift", response_model=Drift, responses={409: _OLD_FORMAT})
    async def drift(request: Request) -> Response:
        """This worker's recent records, set against the training rows."""
        return await report(partial(_recent_drift, catalog.require(request.scope)))

    return router
