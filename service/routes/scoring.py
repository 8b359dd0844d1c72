"""Reads the body of a scoring request, calls its route, and sends the reply.

These routes are plain ASGI, since an empty FastAPI route costs as much as a prediction.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from lifebelt.service.capacity import Capacity, Claim
from lifebelt.service.data_plane import DataPlane
from lifebelt.service.http.body import read_body
from lifebelt.service.http.prefix import route_path
from lifebelt.service.http.replies import Reply
from lifebelt.service.store import ModelStore


@dataclass(slots=True)
class ScoringRequest:
    scope: Scope
    body: bytes
    plane: DataPlane  # looked up once, so that a reload cannot change the model mid-request
    claim: Claim


Handler = Callable[[ScoringRequest], Awaitable[Reply]]


@dataclass(frozen=True)
class ScoringEndpoint:
    handler: Handler
    store: ModelStore
    capacity: Capacity

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with Claim(self.capacity) as claim:
            body = await read_body(scope, receive, self.capacity.settings, claim)
            reply = await self.handler(ScoringRequest(scope, body, self.store.plane, claim))
            await reply.send(send)


class Shortcut:
    """Hands a POST straight to one of `routes`, and any other request to `app`."""

    def __init__(self, routes: Sequence[Route], app: ASGIApp) -> None:
        self._routes = routes
        self._app = app

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if scope.get("method") == "POST":
            path = route_path(scope)
            for route in self._routes:
                if match := route.path_regex.match(path):
                    scope["route"] = route
                    scope["path_params"] = match.groupdict()
                    return route.app(scope, receive, send)
        return self._app(scope, receive, send)
