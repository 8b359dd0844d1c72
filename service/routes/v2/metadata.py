"""The protocol's metadata and health routes."""

from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Request, Response

from lifebelt.service.http.replies import documented
from lifebelt.service.models.catalog import Catalog
from lifebelt.service.routes.v2 import shapes


def metadata_routes(catalog: Catalog) -> APIRouter:
    router = APIRouter(prefix="/v2", tags=[shapes.TAG])
    by_name: dict[str, Any] = {
        "responses": {404: documented("No such model.", "V2Error")},
        "openapi_extra": {"parameters": [shapes.NAME_PARAMETER]},
    }

    @router.get("/", include_in_schema=False)
    @router.get("", operation_id="server_metadata")
    async def server_metadata() -> shapes.ServerMetadata:
        extensions = ["binary_tensor_data"]
        return {"name": "lifebelt", "version": version("lifebelt"), "extensions": extensions}

    @router.get("/health/live", operation_id="server_live")
    async def server_live() -> shapes.Live:
        return {"live": True}

    @router.get(
        "/health/ready", operation_id="server_ready", responses={503: {"model": shapes.Ready}}
    )
    async def server_ready(response: Response) -> shapes.Ready:
        is_ready = catalog.is_ready
        response.status_code = 200 if is_ready else 503
        return {"ready": is_ready}

    @router.get("/models/{name}/versions/{version}", include_in_schema=False)
    @router.get("/models/{name}", operation_id="model_metadata", **by_name)
    async def model_metadata(request: Request) -> shapes.ModelMetadata:
        plane = catalog.require(request.scope)
        model = plane.predictor
        return {
            "name": plane.name,
            "versions": [model.id],
            "platform": "lightgbm",
            "inputs": shapes.input_tensors(model.schema),
            "outputs": list(shapes.output_tensors(-1, model.scorer.trees).values()),
        }

    @router.get("/models/{name}/versions/{version}/ready", include_in_schema=False)
    @router.get("/models/{name}/ready", operation_id="model_ready", **by_name)
    async def model_ready(request: Request) -> shapes.Ready:
        return {"name": catalog.require(request.scope).name, "ready": True}

    return router
