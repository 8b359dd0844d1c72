"""The protocol's metadata and health routes."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Request

from lifebelt.model.predictor import Predictor
from lifebelt.model.wording import excerpt
from lifebelt.service.data_plane import DataPlane
from lifebelt.service.http.replies import Refusal, documented
from lifebelt.service.routes.v2 import shapes
from lifebelt.service.store import ModelStore


def check_model_named(path: Mapping[str, str], plane: DataPlane) -> None:
    """Refuses a path that names another model. A model's one version is its id."""
    for part, actual in (("name", plane.predictor.file.name), ("version", plane.predictor.id)):
        if path.get(part, actual) != actual:
            # The ready route needs no key, so it must not reveal the name when a key is set.
            hint = "" if plane.settings.api_key else f"; this server has {excerpt(actual)}"
            message = f"no model has the {part} {excerpt(path[part])}{hint}"
            raise Refusal.of(404, "not_found", message, ("path",))


def metadata_routes(store: ModelStore) -> APIRouter:
    router = APIRouter(prefix="/v2", tags=[shapes.TAG])
    by_name: dict[str, Any] = {
        "responses": {404: documented("No such model.", "V2Error")},
        "openapi_extra": {"parameters": [shapes.NAME_PARAMETER]},
    }

    def named_model(request: Request) -> Predictor:
        plane = store.plane
        check_model_named(request.path_params, plane)
        return plane.predictor

    @router.get("/", include_in_schema=False)
    @router.get("", operation_id="server_metadata")
    async def server_metadata() -> shapes.ServerMetadata:
        extensions = ["binary_tensor_data"]
        return {"name": "lifebelt", "version": version("lifebelt"), "extensions": extensions}

    @router.get("/health/live", operation_id="server_live")
    async def server_live() -> shapes.Live:
        return {"live": True}

    @router.get("/health/ready", operation_id="server_ready")
    async def server_ready() -> shapes.Ready:
        return {"ready": True}  # a worker only listens once it has a model

    @router.get("/models/{name}/versions/{version}", include_in_schema=False)
    @router.get("/models/{name}", operation_id="model_metadata", **by_name)
    async def model_metadata(request: Request) -> shapes.ModelMetadata:
        model = named_model(request)
        return {
            "name": model.file.name,
            "versions": [model.id],
            "platform": "lightgbm",
            "inputs": shapes.input_tensors(model.schema),
            "outputs": list(shapes.output_tensors(-1, model.scorer.trees).values()),
        }

    @router.get("/models/{name}/versions/{version}/ready", include_in_schema=False)
    @router.get("/models/{name}/ready", operation_id="model_ready", **by_name)
    async def model_ready(request: Request) -> shapes.Ready:
        return {"name": named_model(request).file.name, "ready": True}

    return router
