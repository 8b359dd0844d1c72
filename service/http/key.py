"""The API key: which routes need it, and whether a request has it."""

import hashlib
import hmac
import re

from pydantic import SecretStr
from starlette.types import ASGIApp, Receive, Scope, Send

from lifebelt.service.http.prefix import route_path
from lifebelt.service.http.refusal import Refusal

# Every other path needs the key. Without it, /openapi.json leaves out the model's details.
_OPEN_PATHS = (
    "/",
    "/health",
    "/docs/?",
    r"/openapi\.json",
    "/page/.*",
    "/static-offline-docs/.*",
    r"/v2/health/\w+",
    "/v2/models/[^/]+(/versions/[^/]+)?/ready",
)
_OPEN = re.compile("|".join(_OPEN_PATHS))


def is_open(path: str) -> bool:
    return bool(_OPEN.fullmatch(path))


def has_key(scope: Scope, key: SecretStr | None) -> bool:
    if key is None:
        return True
    scheme, _, sent = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
    # Compare digests, which have a fixed length, so that timing cannot reveal the key's length.
    sent_digest = hashlib.sha256(sent.strip()).digest()
    true_digest = hashlib.sha256(key.get_secret_value().encode()).digest()
    return hmac.compare_digest(sent_digest, true_digest) and scheme.lower() == b"bearer"


def require_key(app: ASGIApp, key: SecretStr | None) -> ASGIApp:
    return app if key is None else _RequireKey(app, key)


class _RequireKey:
    def __init__(self, app: ASGIApp, key: SecretStr) -> None:
        self._app = app
        self._key = key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and not (
            has_key(scope, self._key) or is_open(route_path(scope))
        ):
            message = "send the service's API key as 'Authorization: Bearer <key>'"
            challenge = [(b"www-authenticate", b"Bearer")]
            raise Refusal.of(401, "unauthorized", message, ("header", "authorization"), challenge)
        await self._app(scope, receive, send)
