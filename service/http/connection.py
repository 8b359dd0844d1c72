"""uvicorn's HTTP connection, with the limits that it lacks and no app can add."""

import asyncio
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from lifebelt.service.http.refusal import Refusal

MOST_HEAD_BYTES = 2**16
IN_FLIGHT = "lifebelt.in_flight"  # in the scope: the tasks of all requests under way


class Connection(HttpToolsProtocol):
    """Waits `patience` seconds for a request's headers, and for a client to read on."""

    def __init__(self, *args: Any, patience: float, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._patience = patience
        self._head_bytes: int | None = None  # None unless headers have begun and not ended
        self._head_timer: asyncio.TimerHandle | None = None
        self._write_timer: asyncio.TimerHandle | None = None
        self._offered_upgrade = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._head_timer = self.loop.call_later(self._patience, transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        for timer in (self._head_timer, self._write_timer):
            if timer:
                timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        if self._head_bytes is not None:
            self._head_bytes += len(data)
        try:
            self._feed(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._refuse(400, "the request is not valid HTTP/1.1")
            return
        if self._head_bytes is not None and self._head_bytes > MOST_HEAD_BYTES:
            self._refuse(431, f"the headers are longer than {MOST_HEAD_BYTES:,} bytes")
        elif not self._head_timer and (self.cycle is None or self.cycle.response_complete):
            self._head_timer = self.loop.call_later(self._patience, self.transport.close)

    def _feed(self, data: bytes) -> None:
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            # Java's client and `curl --http2` offer HTTP/2, at which the parser drops the body.
            # Decline, by reading the request again without the offer.
            lines = [b"%s %s HTTP/1.1" % (self.parser.get_method(), self.url)]
            lines += [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
            self.parser, self._offered_upgrade = httptools.HttpRequestParser(self), False
            self.parser.feed_data(b"\r\n".join([*lines, b"", data[upgrade.args[0] :]]))

    def on_message_begin(self) -> None:
        self._head_bytes = 0
        super().on_message_begin()
        self.scope[IN_FLIGHT] = self.tasks  # type: ignore[literal-required]

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        if self._head_timer:
            self._head_timer.cancel()
            self._head_timer = None
        self._offered_upgrade = self.parser.should_upgrade()
        if not self._offered_upgrade:
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        if not self._offered_upgrade:
            super().on_message_complete()

    def pause_writing(self) -> None:
        # Abort, since `close` would keep the unread answer until the client takes it.
        self._write_timer = self.loop.call_later(self._patience, self.transport.abort)
        super().pause_writing()

    def resume_writing(self) -> None:
        if self._write_timer:
            self._write_timer.cancel()
        super().resume_writing()

    def _refuse(self, status: int, message: str) -> None:
        body = Refusal.of(status, "http_invalid", message, ("header",)).reply("").body
        head = b"HTTP/1.1 %d \r\ncontent-type: application/json\r\ncontent-length: %d\r\n"
        self.transport.write(head % (status, len(body)) + b"connection: close\r\n\r\n" + body)
        self.transport.close()
