"""Adjusts the path and the method by which a request is routed."""

import re
from collections.abc import Awaitable

from starlette.types import ASGIApp, Receive, Scope, Send

MODEL_NAME = "lifebelt.model_name"  # scope key

_UNDER_A_MODEL = re.compile(r"/models/([^/]+)(?=/)")
# If the prefix equals one of these routes, a path is ambiguous, so the proxy must strip it.
_ROUTE_NAMES = ("/docs", "/drift", "/health", "/metrics", "/model", "/page", "/predict", "/v2")


def route_path(scope: Scope) -> str:
    """The request's path, without the prefix."""
    path: str = scope["path"]
    return path.removeprefix(scope.get("root_path", ""))


def with_prefix(app: ASGIApp, prefix: str) -> ASGIApp:
    """Makes every path start with a proxy's prefix, as ASGI requires. Some proxies strip it."""

    async def prefixed(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            path = scope["path"]
            if prefix not in _ROUTE_NAMES and f"{path}/".startswith(f"{prefix}/"):
                path = path.removeprefix(prefix) or "/"
            scope["root_path"] = prefix
            scope["path"] = prefix + path
        await app(scope, receive, send)

    return prefixed if prefix else app


def with_model_prefix(app: ASGIApp) -> ASGIApp:
    """Takes /models/NAME as part of the prefix, so that every route also answers under it."""

    def named(scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if scope["type"] == "http" and (match := _UNDER_A_MODEL.match(route_path(scope))):
            scope["root_path"] = scope.get("root_path", "") + match[0]
            scope[MODEL_NAME] = match[1]
        return app(scope, receive, send)

    return named


def head_as_get(app: ASGIApp) -> ASGIApp:
    """Answers HEAD on every GET route, which HTTP requires and FastAPI does not do."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "HEAD":
            return await app(scope, receive, send)
        as_get = {**scope, "method": "GET"}  # a copy: uvicorn still sees HEAD, and omits the body
        try:
            return await app(as_get, receive, send)
        finally:
            scope["route"] = as_get.get("route")  # for the metrics and the log

    return answer
