"""A reply, ready to send."""

from collections.abc import Sequence
from dataclasses import dataclass

from starlette.types import Send

Headers = Sequence[tuple[bytes, bytes]]

SMALL_BODY = 2**16  # bytes; uvicorn buffers this much of any request or reply anyway
JSON: Headers = ((b"content-type", b"application/json"),)
_PART = 2**20  # bytes sent at a time


@dataclass(slots=True)
class Reply:
    body: bytes | bytearray
    headers: Headers = JSON
    status: int = 200

    async def start(self, send: Send) -> None:
        headers = [*self.headers, (b"content-length", b"%d" % len(self.body))]
        await send({"type": "http.response.start", "status": self.status, "headers": headers})

    async def send(self, send: Send) -> None:
        """Sends a large reply in parts, and returns only when the client has taken them."""
        await self.start(send)
        if len(self.body) <= SMALL_BODY:
            return await send({"type": "http.response.body", "body": bytes(self.body)})
        for start in range(0, len(self.body), _PART):
            part = bytes(memoryview(self.body)[start : start + _PART])
            await send({"type": "http.response.body", "body": part, "more_body": True})
        return await send({"type": "http.response.body"})
