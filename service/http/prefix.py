"""A proxy's prefix, which some proxies strip and some do not."""

from starlette.types import ASGIApp, Receive, Scope, Send

# If the prefix equals one of these routes, a path is ambiguous, so the proxy must strip it.
_ROUTE_NAMES = ("/docs", "/drift", "/health", "/metrics", "/model", "/page", "/predict", "/v2")


def route_path(scope: Scope) -> str:
    """The request's path, without the prefix."""
    path: str = scope["path"]
    return path.removeprefix(scope.get("root_path", ""))


class Prefix:
    """Makes every request's path start with the prefix, as ASGI requires."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app = app
        self._prefix = prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            prefix, path = self._prefix, scope["path"]
            if prefix not in _ROUTE_NAMES and f"{path}/".startswith(f"{prefix}/"):
                path = path.removeprefix(prefix) or "/"
            scope["root_path"] = prefix
            scope["path"] = prefix + path
        await self._app(scope, receive, send)
