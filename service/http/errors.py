"""Turns every failure into a reply."""

import asyncio
import logging
from contextlib import suppress

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from lifebelt.model.errors import OptionError
from lifebelt.service.http.body import is_still_arriving
from lifebelt.service.http.replies import CLOSE, RETRY_SOON, Refusal
from lifebelt.service.http.routing import route_path
from lifebelt.service.limits import Capacity
from lifebelt.service.telemetry.observer import REQUEST_ID

logger = logging.getLogger("lifebelt")


class ErrorReplies:
    def __init__(self, app: ASGIApp, capacity: Capacity) -> None:
        self._app = app
        self._capacity = capacity

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        try:
            return await self._app(scope, receive, send)
        except ClientDisconnect:
            return None
        except (Exception, asyncio.CancelledError) as error:
            reply = _as_refusal(error, scope).reply(route_path(scope))
            drain = is_still_arriving(scope) and not isinstance(error, asyncio.CancelledError)

        # Sending fails if the route has begun its own reply, or if shutdown cancels it.
        with suppress(RuntimeError, asyncio.CancelledError):
            if not drain:
                return await reply.send(send)
            # Read the rest of the body first. If we closed while the client is still sending,
            # it would see a connection reset instead of the reply.
            reply.headers = [*reply.headers, CLOSE]
            await send(reply.start())
            await send({"type": "http.response.body", "body": reply.body, "more_body": True})
            await self._discard_body(receive)
            await send({"type": "http.response.body"})
        return None

    async def _discard_body(self, receive: Receive) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(self._capacity.settings.body_timeout):
                while (await receive()).get("more_body"):
                    await self._capacity.yield_to_loop()


def _as_refusal(error: BaseException, scope: Scope) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, OptionError):
        return Refusal.of(422, "parameter", error.rule, ("query", error.option))
    if isinstance(error, asyncio.CancelledError):  # uvicorn cancels requests to shut down
        return Refusal.of(503, "shutdown", "the service is stopping", headers=RETRY_SOON)
    logger.error("Failed", exc_info=error, extra={"fields": {"request_id": scope[REQUEST_ID]}})
    message = "the service failed; its log has the details under this X-Request-ID"
    return Refusal.of(500, "internal", message, ())


async def raise_as_refusal(_: Request, error: HTTPException) -> Response:
    """FastAPI's handler for its router's own 404 and 405."""
    headers = [(name.encode(), value.encode()) for name, value in (error.headers or {}).items()]
    reason = error.detail.lower()
    message = f"{reason}; /docs lists the routes"
    raise Refusal.of(error.status_code, reason.replace(" ", "_"), message, ("path",), headers)
