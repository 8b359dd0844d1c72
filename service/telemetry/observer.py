"""The outermost layer: gives each request an id, a count and a log line."""

import logging
import re
import secrets
from collections.abc import Awaitable
from itertools import count
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lifebelt.service.telemetry.metrics import Metrics

REQUEST_ID = "lifebelt.request_id"  # scope key
IS_RETRY = "lifebelt.is_retry"  # scope key, set if the caller has sent this request before
MODEL_LABEL = "lifebelt.model_label"  # scope key, set once the request's model is found

_SAFE_ID = re.compile(rb"[\w.:=/+-]{1,128}")  # nothing that could forge a header or a log line
_NO_ANSWER = 499  # nginx's status for a client that disconnected before the reply

logger = logging.getLogger("lifebelt")


class Observer:
    def __init__(self, app: ASGIApp, metrics: Metrics, access_log: bool) -> None:
        self._app = app
        self._metrics = metrics
        self._access_log = access_log
        self._id_prefix = secrets.token_hex(6).encode()
        self._serials = count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = perf_counter()
        status = _NO_ANSWER
        request_id = self._request_id(scope)
        scope[REQUEST_ID] = request_id.decode()

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", request_id)]
            return send(message)

        try:
            return await self._app(scope, receive, send_with_id)
        finally:
            seconds = perf_counter() - started
            # Use the route's pattern. Raw paths would give a metric unlimited label values.
            route = getattr(scope.get("route"), "path", "other")
            label = scope.get(MODEL_LABEL, "")
            self._metrics.count_request(label, route, status, seconds)
            if self._access_log:
                fields = {
                    "method": scope["method"],
                    "route": route,
                    "status": status,
                    "ms": round(seconds * 1000, 2),
                    "request_id": scope[REQUEST_ID],
                }
                if label:
                    fields["name"] = label
                logger.info("request", extra={"fields": fields})

    def _request_id(self, scope: Scope) -> bytes:
        """The client's X-Request-ID if it is safe to echo, or else a new id."""
        for name, value in scope["headers"]:
            if name == b"x-request-id" and _SAFE_ID.fullmatch(value):
                if (b"x-retry", b"true") in scope["headers"]:
                    scope[IS_RETRY] = True
                return bytes(value)
        return b"%s-%x" % (self._id_prefix, next(self._serials))
