"""Receives a request's body within the limits on size and time."""

import asyncio
from contextlib import nullcontext

from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope

from lifebelt.model.wording import excerpt
from lifebelt.service.capacity import Claim
from lifebelt.service.http.inflater import ENCODINGS, Inflater
from lifebelt.service.http.refusal import Refusal
from lifebelt.service.http.replies import SMALL_BODY
from lifebelt.service.http.uvicorn_extensions import ARRIVED
from lifebelt.service.settings import Settings

CLOSE = (b"connection", b"close")

_FINISHED = "lifebelt.body_finished"  # scope key: the body has ended, or has timed out


def is_still_arriving(scope: Scope) -> bool:
    return scope["method"] == "POST" and not scope.get(_FINISHED)


async def read_body(scope: Scope, receive: Receive, settings: Settings, claim: Claim) -> bytes:
    limit = settings.max_body_bytes
    inflater = Inflater() if _check_headers(scope, limit) else None
    parts = []
    size = 0
    try:
        # Most bodies arrive together with their headers. Skip the cost of a timer for those.
        async with nullcontext() if ARRIVED in scope else asyncio.timeout(settings.body_timeout):
            while not scope.get(_FINISHED):
                event = await receive()
                if event["type"] == "http.disconnect":
                    raise ClientDisconnect
                scope[_FINISHED] = not event.get("more_body")
                part = event.get("body", b"")
                if inflater:
                    part = inflater.inflate(part, limit - size + 1)
                size += len(part)
                if size > limit:
                    raise _too_large(limit)
                if size > SMALL_BODY:
                    await claim.hold(size)
                parts.append(part)
    except TimeoutError:
        scope[_FINISHED] = True
        message = f"the body did not arrive within {settings.body_timeout:g} s; send it faster"
        raise Refusal.of(408, "timeout", message, headers=[CLOSE]) from None
    if inflater:
        inflater.check_ended()
    return b"".join(parts)


def _check_headers(scope: Scope, limit: int) -> bool:
    """Returns whether the body is compressed. Refuses too large a size or an unknown encoding."""
    is_compressed = False
    for name, value in scope["headers"]:
        if name == b"content-length" and int(value) > limit:
            raise _too_large(limit)
        if name == b"content-encoding" and value.lower() != b"identity":
            if value.lower() not in ENCODINGS:
                message = f"must be gzip or deflate; got {excerpt(value.decode('latin-1'))}"
                raise Refusal.of(415, "encoding", message, ("header", "content-encoding"))
            is_compressed = True
    return is_compressed


def _too_large(limit: int) -> Refusal:
    message = f"the body is larger than {limit:,} bytes; send fewer records at a time"
    return Refusal.of(413, "too_large", message)
