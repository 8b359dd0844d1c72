"""Answers HEAD on every GET route, which HTTP requires and FastAPI does not do."""

from starlette.types import ASGIApp, Receive, Scope, Send


class HeadAsGet:
    """Passes on a copy of the scope as GET. uvicorn still sees HEAD, and omits the body."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "HEAD":
            return await self._app(scope, receive, send)
        as_get = {**scope, "method": "GET"}
        try:
            return await self._app(as_get, receive, send)
        finally:
            scope["route"] = as_get.get("route")  # for the metrics and the log
