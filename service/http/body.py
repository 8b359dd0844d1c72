"""Receives a request's body within the limits on size and time, and decompresses it."""

import asyncio
import zlib
from contextlib import nullcontext

from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope

from lifebelt.model.wording import excerpt
from lifebelt.service.http.replies import CLOSE, SMALL_BODY, Refusal
from lifebelt.service.http.uvicorn_extensions import ARRIVED
from lifebelt.service.limits import Reservation
from lifebelt.service.settings import Settings

_FINISHED = "lifebelt.body_finished"  # scope key: the body has ended, or has timed out
_ENCODINGS = (b"gzip", b"x-gzip", b"deflate")
_ACCEPTED = (b"accept-encoding", b"gzip, deflate")
_GZIP_OR_DEFLATE = zlib.MAX_WBITS | 32  # makes zlib detect which of the two it is
_MOST_MEMBERS = 1000  # concatenated gzip streams; the size limit does not stop empty ones


def is_still_arriving(scope: Scope) -> bool:
    return scope["method"] == "POST" and not scope.get(_FINISHED)


async def read_body(
    scope: Scope, receive: Receive, settings: Settings, reservation: Reservation
) -> bytes:
    limit = settings.max_body_bytes
    inflater = _Inflater() if _check_headers(scope, limit) else None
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
                    await reservation.hold(size)
                parts.append(part)
    except TimeoutError:
        scope[_FINISHED] = True
        message = f"the body did not arrive within {settings.body_timeout:g} s; send it faster"
        raise Refusal.of(408, "timeout", message, headers=[CLOSE]) from None
    if inflater and not inflater.member.eof:
        raise _broken()
    return b"".join(parts)


def _check_headers(scope: Scope, limit: int) -> bool:
    """Returns whether the body is compressed. Refuses too large a size or an unknown encoding."""
    is_compressed = False
    for name, value in scope["headers"]:
        if name == b"content-length" and int(value) > limit:
            raise _too_large(limit)
        if name == b"content-encoding" and value.lower() != b"identity":
            if value.lower() not in _ENCODINGS:
                message = f"must be gzip or deflate; got {excerpt(value.decode('latin-1'))}"
                place = ("header", "content-encoding")
                raise Refusal.of(415, "encoding", message, place, [_ACCEPTED])
            is_compressed = True
    return is_compressed


def _too_large(limit: int) -> Refusal:
    message = f"the body is larger than {limit:,} bytes; send fewer records at a time"
    return Refusal.of(413, "too_large", message)


class _Inflater:
    def __init__(self) -> None:
        self.member = zlib.decompressobj(_GZIP_OR_DEFLATE)
        self._members = 1

    def inflate(self, data: bytes, most: int) -> bytes:
        """The next part of the body, cut short at `most` bytes."""
        inflated = bytearray()
        while data and len(inflated) < most:
            if self.member.eof:
                self._begin_member()
            try:
                inflated += self.member.decompress(data, most - len(inflated))
            except zlib.error:
                raise _broken() from None
            data = self.member.unused_data
        return bytes(inflated)

    def _begin_member(self) -> None:
        self.member = zlib.decompressobj(_GZIP_OR_DEFLATE)
        self._members += 1
        if self._members > _MOST_MEMBERS:
            message = f"the body has over {_MOST_MEMBERS:,} gzip members; compress it as one"
            raise Refusal.of(400, "encoding", message)


def _broken() -> Refusal:
    return Refusal.of(400, "encoding", "the body is not a complete stream of its Content-Encoding")
