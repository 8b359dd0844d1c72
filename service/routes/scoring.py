"""The one adapter that the scoring routes share.

They speak ASGI and skip FastAPI, since an empty FastAPI route costs as much as a prediction.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from lifebelt.model.predictor import Predictor
from lifebelt.service.capacity import Claim
from lifebelt.service.http.body import read_body
from lifebelt.service.http.prefix import route_path
from lifebelt.service.http.replies import Reply
from lifebelt.service.worker import Worker


@dataclass(slots=True)
class ScoringRequest:
    scope: Scope
    body: bytes
    worker: Worker
    predictor: Predictor  # taken once, so that a reload cannot change it halfway
    claim: Claim


Handler = Callable[[ScoringRequest], Awaitable[Reply]]


class ScoringEndpoint:
    def __init__(self, handler: Handler, worker: Worker) -> None:
        self._handler = handler
        self._worker = worker

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        worker = self._worker
        with Claim(worker.capacity) as claim:
            body = await read_body(scope, receive, worker.settings, claim)
            request = ScoringRequest(scope, body, worker, worker.store.predictor, claim)
            reply = await self._handler(request)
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
