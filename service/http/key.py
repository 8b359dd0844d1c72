"""The API key: which routes need it, and whether a request has it."""

import hashlib
import hmac
import re
from dataclasses import dataclass

from pydantic import SecretStr
from starlette.types import ASGIApp, Receive, Scope, Send

from lifebelt.service.http.replies import Refusal
from lifebelt.service.http.routing import route_path

# Every other path needs the key. Without it, /openapi.json leaves out the model's details.
OPEN_PATH = re.compile(
    r"""/ | /models/[^/]+ | /health | /docs/? | /openapi\.json | /page/.* | /static-offline-docs/.*
    | /v2/health/\w+ | /v2/models/[^/]+(/versions/[^/]+)?/ready""",
    re.VERBOSE,
)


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


@dataclass(frozen=True)
class _RequireKey:
    app: ASGIApp
    key: SecretStr

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        needs_key = scope["type"] == "http" and not OPEN_PATH.fullmatch(route_path(scope))
        if needs_key and not has_key(scope, self.key):
            message = "send the service's API key as 'Authorization: Bearer <key>'"
            challenge = [(b"www-authenticate", b"Bearer")]
            raise Refusal.of(401, "unauthorized", message, ("header", "authorization"), challenge)
        await self.app(scope, receive, send)
