"""Reads a scoring request's body and query, calls its route, and sends the reply.

These routes are plain ASGI, since an empty FastAPI route costs as much as a prediction.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import get_origin
from urllib.parse import parse_qs

from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from lifebelt.model.errors import OptionError
from lifebelt.model.options import Options
from lifebelt.model.records.names import nearest
from lifebelt.service.http.body import read_body
from lifebelt.service.http.replies import SMALL_BODY, WHOLE_BODY, Reply
from lifebelt.service.http.routing import route_path
from lifebelt.service.http.uvicorn_extensions import ARRIVED
from lifebelt.service.limits import Capacity, Reservation
from lifebelt.service.models.catalog import Catalog
from lifebelt.service.models.data_plane import DataPlane

_LIKELY_TYPO = 0.7  # an unknown name this similar to a known one is taken for a typo
_MOST_COMPARED = 20  # names checked for typos; thousands would block the event loop


@dataclass(slots=True)
class ScoringRequest:
    scope: Scope
    body: bytes
    plane: DataPlane  # looked up once, so that a reload cannot change the model mid-request
    reservation: Reservation


Handler = Callable[[ScoringRequest], Awaitable[Reply]]


@dataclass(frozen=True)
class ScoringEndpoint:
    handler: Handler
    catalog: Catalog
    capacity: Capacity

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        plane = self.catalog.require(scope)
        share = plane.share if len(self.catalog.planes) > 1 else None
        with Reservation(self.capacity, share) as reservation:
            body = await read_body(scope, receive, self.capacity.settings, reservation)
            reply = await self.handler(ScoringRequest(scope, body, plane, reservation))
            if ARRIVED in scope and len(reply.body) <= SMALL_BODY:  # only our server sets that
                await send({**reply.start(), WHOLE_BODY: reply.body})
            else:
                await reply.send(send)


@dataclass(frozen=True)
class ScoringRouter:
    """Hands a POST straight to one of `routes`, and any other request to `app`."""

    routes: Sequence[Route]
    app: ASGIApp

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if scope.get("method") == "POST":
            path = route_path(scope)
            for route in self.routes:
                if match := route.path_regex.match(path):
                    scope["route"] = route
                    scope["path_params"] = match.groupdict()
                    return route.app(scope, receive, send)
        return self.app(scope, receive, send)


@lru_cache(256)
def read_options(query: bytes) -> Options:
    """The parameters of the query string are the fields of `Options`."""
    given: dict[str, str | list[str]] = {}
    parameters = parse_qs(query.decode("latin-1"), keep_blank_values=True)
    for place, (name, values) in enumerate(parameters.items()):
        field = Options.model_fields.get(name)
        if field is None:
            # Gateways add parameters of their own, so only a likely typo is refused.
            close = place < _MOST_COMPARED and nearest(name, Options.model_fields, _LIKELY_TYPO)
            if close:
                raise OptionError(name, f"unknown parameter; did you mean '{close}'?")
        elif get_origin(field.annotation) is frozenset:
            given[name] = values
        elif len(values) > 1:
            raise OptionError(name, "is given twice; keep one")
        else:
            given[name] = values[0]
    return Options(**given)
