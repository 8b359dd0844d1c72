"""The OpenAPI document: FastAPI's own, plus the routes that follow from the model's schema."""

from collections.abc import Iterator
from itertools import starmap
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.openapi.utils import get_openapi
from pydantic import TypeAdapter

from lifebelt.model.json_text import to_json, to_plain
from lifebelt.model.options import Options
from lifebelt.model.predictions import FIELDS, Answer, predict
from lifebelt.model.predictor import Predictor
from lifebelt.model.records.encoder import ID, IGNORED
from lifebelt.model.wording import printable
from lifebelt.service.http.key import OPEN_PATH, has_key
from lifebelt.service.http.replies import Errors, V2Error, documented
from lifebelt.service.http.routing import MODEL_NAME
from lifebelt.service.limits import Capacity, Lane
from lifebelt.service.models.catalog import Catalog
from lifebelt.service.models.data_plane import DataPlane
from lifebelt.service.routes.describe import SERVICE_TAG
from lifebelt.service.routes.v2 import shapes as v2_shapes

Json = dict[str, Any]

_PREDICTIONS_TAG = "Predictions"
_REF = "#/components/schemas/{name}"
_ID = {"type": ["string", "integer", "null"], "description": "Echoed as id."}
_OF_ONE_MODEL = ("/predict", "/model", "/drift")
_WITH_OFFSET = ("date-time", "time")
_REFUSALS = {
    "400": "The body cannot be decompressed.",
    "408": "The body came too slowly.",
    "413": "The body or its answer is too large.",
    "415": "The Content-Encoding is not gzip or deflate.",
    "422": "A record or a parameter is invalid.",
    "503": "The service is busy. Retry-After says when to try again.",
}


class _Place(NamedTuple):
    """Where the document was asked for."""

    prefix: str
    name: str | None  # the model's, if the caller may know it
    has_model: bool  # false at the root of several models


def add_openapi_route(app: FastAPI, catalog: Catalog, capacity: Capacity) -> None:
    """Replaces FastAPI's route, which would ignore model reloads and the API key."""
    key = catalog.settings.api_key
    app.router.routes = [one for one in app.routes if getattr(one, "path", "") != app.openapi_url]
    general: dict[str, bytes] = {}

    def document(plane: DataPlane | None, place: _Place) -> bytes:
        written, name = plane.documents if plane else general, repr(place)
        if name not in written:
            written[name] = to_json(_build(app, plane, bool(key), place))
        return written[name]

    @app.get("/openapi.json", include_in_schema=False)
    async def openapi(request: Request) -> Response:
        plane = catalog.find(request.scope)
        shown = plane if has_key(request.scope, key) else None
        name = shown.name if shown else request.scope.get(MODEL_NAME)
        place = _Place(quote(request.scope.get("root_path", "")), name, has_model=bool(plane))
        body = await capacity.run(Lane.REPORT, lambda: document(shown, place))
        return Response(body, media_type="application/json", headers={"cache-control": "no-store"})


def _build(app: FastAPI, plane: DataPlane | None, keyed: bool, place: _Place) -> Json:
    """With no `plane`, it is for a caller who has yet to give the key, or to choose a model."""
    model = plane.predictor if plane else None
    document = get_openapi(
        title=f"{app.title}: {place.name}" if place.name else app.title,
        version=app.version,
        description=_introduction(app, model, place),
        tags=[{"name": tag} for tag in (_PREDICTIONS_TAG, SERVICE_TAG, v2_shapes.TAG)],
        routes=app.routes,
        servers=[{"url": place.prefix}] if place.prefix else None,
    )
    components = document["components"]
    components["schemas"] |= {**_message_schemas(model), "Record": _record(model)}
    document["paths"] = {
        "/predict": {"post": _predict(model)},
        **document["paths"],
        "/v2/models/{name}/infer": {"post": _infer(model)},
    }
    if not place.has_model:
        document["paths"] = dict(starmap(_under_a_name, document["paths"].items()))
    for path, item in document["paths"].items():
        for operation in item.values():
            for parameter in operation.get("parameters", ()):
                if plane and parameter["in"] == "path":
                    parameter["example"] = plane.name
            if keyed and not OPEN_PATH.fullmatch(path):
                error = "V2Error" if path.startswith("/v2") else "Errors"
                operation["responses"]["401"] = documented("The key is missing or wrong.", error)
                operation["security"] = [{"key": []}]
    if keyed:
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return document


def _under_a_name(path: str, item: Json) -> tuple[str, Json]:
    if path not in _OF_ONE_MODEL:
        return path, item
    for operation in item.values():
        operation["parameters"] = [dict(v2_shapes.NAME_PARAMETER), *operation.get("parameters", ())]
        operation["responses"]["404"] = documented("No such model.", "Errors")
    return f"/models/{{name}}{path}", item


def _introduction(app: FastAPI, model: Predictor | None, place: _Place) -> str:
    link = "[Try a record on the page](./)."
    if not place.has_model:
        link = "[Choose a model](./) for its own docs, which have its fields and examples."
    beta = f" This model's is {model.file.beta:g}." if model else ""
    return (
        f"{app.description} {link}\n\n"
        "A record is predicted positive when its **probability** reaches the **threshold**. Unless "
        "training set another, that is 1 / (1 + **beta**), where beta is what a missed positive "
        f"costs, in false alarms.{beta} Explanations add up in **log-odds**, which are "
        "ln(probability / (1 - probability))."
    )


def _as_code(text: str) -> str:
    """Quotes a user's text as code, so that it is not rendered as Markdown."""
    return "`" + printable(text).replace("`", "'") + "`"


def _message_schemas(model: Predictor | None) -> Json:
    _, schemas = msgspec.json.schema_components([Answer, Errors, V2Error], ref_template=_REF)
    schemas["Answer"]["required"] = [field.name for field in FIELDS if not field.optional]
    if model:
        outcome = _as_code(model.encoder.preset.outcome_in_words(model.schema))
        probability = schemas["Answer"]["properties"]["probability"]
        probability["description"] += f" Here that is {outcome}."
    v2_messages = (v2_shapes.InferRequest, v2_shapes.InferResponse)
    _, v2_schemas = TypeAdapter.json_schemas(
        [(message, "validation", TypeAdapter(message)) for message in v2_messages],
        ref_template=_REF.format(name="{model}"),
    )
    return {**schemas, **v2_schemas["$defs"]}


def _query_parameters() -> Iterator[Json]:
    for name, schema in Options.model_json_schema()["properties"].items():
        description = schema.pop("description")
        if "anyOf" in schema:  # a query has no null: the parameter is just left out
            schema = schema["anyOf"][0]
        yield {"name": name, "in": "query", "description": description, "schema": schema}


def _ref(name: str) -> Json:
    return {"$ref": _REF.format(name=name)}


def _one_or_many(name: str) -> Json:
    return {"oneOf": [_ref(name), {"type": "array", "items": _ref(name)}]}


def _body(schema: Json, examples: dict[str, Any]) -> Json:
    named = {label: {"value": value} for label, value in examples.items()}
    content = {"application/json": {"schema": schema, "examples": named}}
    return {"required": True, "content": content}


def _record(model: Predictor | None) -> Json:
    if model is None:
        where = "A model's own docs list its fields, once any API key is given with Authorize."
        return {"type": "object", "description": where}
    required = [feature.name for feature in model.schema.features if feature.required]
    properties: Json = {}
    for name, field in model.encoder.fields.items():
        schema = field.json_schema()
        properties[name] = schema if name in required else {"anyOf": [schema, {"type": "null"}]}
        properties[name].setdefault("description", _describe_field(name, model))
    for name, role in model.encoder.roles.meanings.items():
        if role == ID:
            properties[name] = dict(_ID)
        elif role == IGNORED:
            properties.setdefault(name, {"description": "Accepted and ignored."})
        else:
            properties.setdefault(name, {"description": f"Another name for {_as_code(role)}."})
    return {
        "type": "object",
        "description": "Names and categories match in any letter case. A number may be text.",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }


def _describe_field(name: str, model: Predictor) -> str:
    preset = model.encoder.preset
    feature = next((each for each in model.schema.record_fields if each.name == name), None)
    if feature is None:
        gives = [derived for derived, sources in preset.derived.items() if name in sources]
        return f"May stand in for {', '.join(gives)}."
    label = f"{preset.labels[name].name}. " if name in preset.labels else ""
    seen = feature.seen_in_words()
    return label + (f"Training saw {_as_code(seen)}." if seen else f"A {feature.kind}.")


def _examples(model: Predictor) -> Json:
    """The model's example records. Its times are in UTC, which JSON Schema's formats must say."""
    fields = model.encoder.fields
    times = {name for name in fields if fields[name].json_schema().get("format") in _WITH_OFFSET}
    return {
        example.label: {
            name: f"{value}Z" if value and name in times else value
            for name, value in example.record.items()
        }
        for example in model.schema.examples
    }


def _predict(model: Predictor | None) -> Json:
    examples: Json = {}
    content: Json = {"schema": _one_or_many("Answer")}
    if model:
        examples = _examples(model)
        examples["Several records"] = list(examples.values())[:2]
        batch = model.encoder.encode_records([model.schema.examples[0].record])
        [content["example"]] = to_plain(predict(model, batch, Options()).answers())
    answer = documented("One answer for each record.", "Answer")
    answer["content"]["application/json"] = content
    refusals = {status: documented(reason, "Errors") for status, reason in _REFUSALS.items()}
    return {
        "tags": [_PREDICTIONS_TAG],
        "summary": "Predict",
        "description": "Scores one record, or an array of them. The answer has the same shape.",
        "operationId": "predict",
        "parameters": list(_query_parameters()),
        "requestBody": _body(_one_or_many("Record"), examples),
        "responses": {"200": answer, **refusals},
    }


def _infer(model: Predictor | None) -> Json:
    examples = {}
    if model:
        record, *_ = _examples(model).values()
        inputs = [
            {**tensor, "shape": [1], "data": [record[tensor["name"]]]}
            for tensor in v2_shapes.input_tensors(model.schema)
        ]
        examples["One record"] = {"inputs": inputs}
    reasons = {**_REFUSALS, "400": "The request is malformed.", "404": "No such model."}
    refusals = {status: documented(reason, "V2Error") for status, reason in reasons.items()}
    answer = documented("The outputs asked for.", "InferResponse")
    answer["content"]["application/octet-stream"] = {}
    return {
        "tags": [v2_shapes.TAG],
        "summary": "Infer",
        "description": "One tensor per field, matched by name. Binary tensors are accepted too.",
        "operationId": "infer",
        "parameters": [dict(v2_shapes.NAME_PARAMETER)],
        "requestBody": _body(_ref("InferRequest"), examples),
        "responses": {"200": answer, **refusals},
    }
