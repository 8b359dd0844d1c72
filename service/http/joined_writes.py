"""Sends a reply's headers and a small body in one system call, where uvicorn makes two."""

import asyncio

from lifebelt.service.http.replies import SMALL_BODY


class JoinedWrites:
    """One request's transport. The first write waits for a second, until the loop's next pass."""

    __slots__ = ("_held", "_is_first", "_loop", "_transport", "is_closing")

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport = transport
        self._loop = loop
        self._held = b""
        self._is_first = True
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        if self._is_first:
            self._held, self._is_first = data, False
            self._loop.call_soon(self._flush)
        elif len(data) <= SMALL_BODY:
            self._held += data
            self._flush()
        else:
            self._flush()
            self._transport.write(data)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        if self._held and not self.is_closing():
            self._transport.write(self._held)
        self._held = b""
