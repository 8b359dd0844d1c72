"""Every use of uvicorn's internals. Check this file before allowing a newer uvicorn.

It adds limits on connections that an ASGI app cannot enforce, and notices a dead worker sooner.
"""

import asyncio
import heapq
import logging
import secrets
import sys
from typing import Any

import httptools
from uvicorn import Config
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol
from uvicorn.supervisors import Multiprocess

from lifebelt.service.http.replies import Refusal

MOST_HEAD_BYTES = 2**16
IN_FLIGHT = "lifebelt.in_flight"  # scope key: the tasks of all requests in progress
ARRIVED = "lifebelt.arrived"  # scope key, set once the whole body has arrived

_SPARE_FILES = 64  # file descriptors reserved for reloads, logs and the next connection
_CLOSED_AT_ONCE = 0.1  # the share of connections closed together, so that we seldom search

logger = logging.getLogger("lifebelt")


def most_connections() -> int:
    """How many connections fit within this process's limit on open files."""
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return sys.maxsize if limit == resource.RLIM_INFINITY else max(limit - _SPARE_FILES, limit // 2)


class Connection(HttpToolsProtocol):
    """Drops a client that takes over `patience` seconds to send headers or to resume reading."""

    def __init__(self, *args: Any, patience: float, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._patience = patience
        self._heard_at = self.loop.time()
        self._head_bytes: int | None = None  # None unless headers have begun and not ended
        self._head_timer: asyncio.TimerHandle | None = None
        self._write_timer: asyncio.TimerHandle | None = None
        self._offered_upgrade = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._head_timer = self.loop.call_later(self._patience, transport.close)
        if len(self.connections) > most_connections():
            self._make_room()

    def _make_room(self) -> None:
        """Closes the idle connections that have been silent for longest."""
        idle = [each for each in self.connections if isinstance(each, Connection) and each._is_idle]
        count = 1 + int(_CLOSED_AT_ONCE * len(self.connections))
        for each in heapq.nsmallest(count, idle, key=lambda each: each._heard_at):
            if each is not self:
                each.transport.close()

    @property
    def _is_idle(self) -> bool:
        cycle = self.cycle
        is_clients_turn = cycle is None or cycle.response_complete or cycle.more_body
        return is_clients_turn and not self.transport.is_closing()

    def connection_lost(self, exc: Exception | None) -> None:
        self._unset_keepalive_if_required()  # uvicorn leaves this timer running after a reset
        for timer in (self._head_timer, self._write_timer):
            if timer:
                timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._heard_at = self.loop.time()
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
            # Java's client and `curl --http2` offer an upgrade to HTTP/2, and the parser then
            # drops the body. Decline it by parsing the request again without that header.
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
            self.scope[ARRIVED] = True  # type: ignore[literal-required]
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
        request_id = secrets.token_hex(8)
        logger.info(message, extra={"fields": {"status": status, "request_id": request_id}})
        reply = Refusal.of(status, "http_invalid", message, ("header",)).reply("")
        headers = [
            *self.server_state.default_headers,  # the date
            *reply.headers,
            (b"content-length", b"%d" % len(reply.body)),
            (b"x-request-id", request_id.encode()),
            (b"connection", b"close"),
        ]
        lines = b"".join(b"%s: %s\r\n" % header for header in headers)
        self.transport.write(STATUS_LINE[status] + lines + b"\r\n" + reply.body)
        self.transport.close()


class Supervisor(Multiprocess):
    """Runs several workers on one socket, and restarts any that dies."""

    def __init__(self, config: Config) -> None:
        super().__init__(config, [config.bind_socket()])

    def keep_subprocess_alive(self) -> None:
        # The parent also holds each worker's end of its health-check pipe. Unless we close it,
        # a worker's death is only noticed when the health check times out.
        for process in self.processes:
            process.child_conn.close()
        super().keep_subprocess_alive()
