"""Every use of uvicorn's internals. Check this file before allowing a newer uvicorn.

It adds limits on connections that an ASGI app cannot enforce, does less for each request, and
notices a dead worker sooner.
"""

import asyncio
import heapq
import logging
import secrets
import sys
from functools import partial
from typing import Any

import httptools
from uvicorn import Config
from uvicorn.protocols.http.flow_control import FlowControl
from uvicorn.protocols.http.httptools_impl import (
    STATUS_LINE,
    HttpToolsProtocol,
    RequestResponseCycle,
)
from uvicorn.supervisors import Multiprocess

from lifebelt.service.http.replies import CLOSE, WHOLE_BODY, Headers, Refusal

MOST_HEAD_BYTES = 2**16
IN_FLIGHT = "lifebelt.in_flight"  # scope key: the tasks of all requests in progress
ARRIVED = "lifebelt.arrived"  # scope key, set once the whole body has arrived

_PARSED_AT_ONCE = 2**13  # bytes, which bounds the pipelined requests that wait in memory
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


class _Flow(FlowControl):
    """uvicorn resumes reading for every request, even while pipelined ones are waiting."""

    is_held = False

    def resume_reading(self) -> None:
        if self.read_paused and not self.is_held:
            super().resume_reading()


def _as_bytes(status: int, headers: Headers, body: bytes | bytearray) -> bytes:
    lines = b"\r\n".join(map(b": ".join, headers))
    return b"".join([STATUS_LINE[status], lines, b"\r\n\r\n", body])


async def _send(cycle: RequestResponseCycle, message: Any) -> None:
    """ASGI's `send`, extended so that a whole reply takes one message and one system call."""
    if WHOLE_BODY not in message:
        return await cycle.send(message)
    if cycle.flow.write_paused and not cycle.disconnected:
        await cycle.flow.drain()
    if cycle.disconnected:
        return None
    headers = cycle.default_headers + message["headers"]
    if not cycle.keep_alive:
        headers.append(CLOSE)
    cycle.response_started = cycle.response_complete = True
    cycle.transport.write(_as_bytes(message["status"], headers, message[WHOLE_BODY]))
    if not cycle.keep_alive:
        cycle.transport.close()
    return cycle.on_response()


class Connection(HttpToolsProtocol):
    """Drops a client that takes over `io_timeout` seconds to send headers or to resume reading.

    uvicorn's `cycle` is the request that was parsed last. With pipelining, an earlier one may
    still be `_answering`, and nothing more is read until the last one's turn has come.
    """

    flow: _Flow

    def __init__(self, *args: Any, io_timeout: float, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._io_timeout = io_timeout
        self._last_read_at = self.loop.time()
        self._unparsed = b""
        self._answering: RequestResponseCycle | None = None
        self._refusal: Refusal | None = None  # sent once the earlier requests are answered
        self._head_bytes = 0  # of the headers or trailers that are being parsed
        self._head_timer: asyncio.TimerHandle | None = None
        self._idle_until: float | None = None  # None once the next request has begun
        self._idle_timer: asyncio.TimerHandle | None = None
        self._write_timer: asyncio.TimerHandle | None = None
        self._offered_upgrade = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.flow = _Flow(transport)
        self._await_head()
        if len(self.connections) > most_connections():
            self._evict_idle()

    def _await_head(self) -> None:
        if not self._head_timer:
            self._head_timer = self.loop.call_later(self._io_timeout, self.transport.close)

    def _await_request(self) -> None:
        """In place of uvicorn's keep-alive timer, which every request would start and cancel."""
        self._idle_until = self.loop.time() + self.timeout_keep_alive
        if not self._idle_timer:
            self._idle_timer = self.loop.call_at(self._idle_until, self._close_if_idle)

    def _close_if_idle(self) -> None:
        self._idle_timer = None
        if self._idle_until is None:
            return
        if self.loop.time() < self._idle_until:
            self._idle_timer = self.loop.call_at(self._idle_until, self._close_if_idle)
        else:
            self.transport.close()

    def _evict_idle(self) -> None:
        """Closes the idle connections that have been silent for longest."""
        idle = [each for each in self.connections if isinstance(each, Connection) and each._is_idle]
        count = 1 + int(_CLOSED_AT_ONCE * len(self.connections))
        for each in heapq.nsmallest(count, idle, key=lambda each: each._last_read_at):
            if each is not self:
                each.transport.close()

    @property
    def _has_pending_reply(self) -> bool:
        cycle = self._answering
        return cycle is not None and not cycle.response_complete and ARRIVED in cycle.scope

    @property
    def _is_idle(self) -> bool:
        return not self._has_pending_reply and not self.transport.is_closing()

    def eof_received(self) -> bool:  # type: ignore[override]
        """A client that has only stopped sending still gets its answer. True keeps it open."""
        if self._has_pending_reply:
            self.cycle.keep_alive = False
        return self._has_pending_reply

    def connection_lost(self, exc: Exception | None) -> None:
        for timer in (self._head_timer, self._idle_timer, self._write_timer):
            if timer:
                timer.cancel()
        if self._answering:
            self.cycle = self._answering  # the one that uvicorn must tell
        self.pipeline.clear()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._last_read_at = self.loop.time()
        self._unparsed += data
        self._parse()

    def on_response_complete(self) -> None:
        if self.transport.is_closing():
            return
        self.flow.resume_reading()
        if self.pipeline:
            self._start_asgi_task(*self.pipeline.pop())
        else:
            self._await_request()
        if self.flow.is_held:
            self._parse()
            self.flow.resume_reading()
        elif self._head_bytes:
            self._await_head()

    def _parse(self) -> None:
        self._idle_until = None
        data, start = self._unparsed, 0
        while start < len(data) and not self.pipeline and not self._refusal:
            part = data[start : start + _PARSED_AT_ONCE]
            start += len(part)
            self._head_bytes += len(part)
            try:
                self._feed(part)
            except (httptools.HttpParserError, httptools.HttpParserUpgrade):
                self._refusal = _invalid(400, "the request is not valid HTTP/1.1")
            if self._head_bytes > MOST_HEAD_BYTES:
                message = f"the headers are longer than {MOST_HEAD_BYTES:,} bytes"
                self._refusal = _invalid(431, message)
        self._unparsed = data[start:]
        self.flow.is_held = bool(self.pipeline or self._refusal)
        if self._refusal and not self._has_pending_reply:
            self._refuse(self._refusal)
        elif self.flow.is_held:
            self.flow.pause_reading()
        elif self.cycle is None or self.cycle.response_complete:
            self._await_head()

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
        self._head_bytes += 1  # never 0, even if the last request ended in the same part
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        if self._head_timer:
            self._head_timer.cancel()
            self._head_timer = None
        self._offered_upgrade = self.parser.should_upgrade()
        if not self._offered_upgrade:
            self.scope[IN_FLIGHT] = self.tasks  # type: ignore[literal-required]
            super().on_headers_complete()
            self.headers = []  # uvicorn adds any trailers to this list, which the app never sees

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._answering = cycle
        send = partial(_send, cycle)
        super()._start_asgi_task(cycle, lambda scope, receive, _: app(scope, receive, send))

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        if not self._offered_upgrade:
            self.scope[ARRIVED] = True  # type: ignore[literal-required]
            super().on_message_complete()

    def pause_writing(self) -> None:
        # Abort, since `close` would keep the unread answer until the client takes it.
        self._write_timer = self.loop.call_later(self._io_timeout, self.transport.abort)
        super().pause_writing()

    def resume_writing(self) -> None:
        if self._write_timer:
            self._write_timer.cancel()
        super().resume_writing()

    def _refuse(self, refusal: Refusal) -> None:
        cycle = self._answering
        if cycle and ARRIVED not in cycle.scope:  # the fault is in this request's body or trailers
            cycle.disconnected = True
            if cycle.response_started:
                self.transport.close()
                return
        request_id = secrets.token_hex(8)
        fields = {"status": refusal.status, "request_id": request_id}
        logger.info(refusal.errors[0].msg, extra={"fields": fields})
        reply = refusal.reply("")
        headers = [
            *self.server_state.default_headers,  # the date
            *reply.headers,
            (b"content-length", b"%d" % len(reply.body)),
            (b"x-request-id", request_id.encode()),
            CLOSE,
        ]
        self.transport.write(_as_bytes(reply.status, headers, reply.body))
        self.transport.close()


def _invalid(status: int, message: str) -> Refusal:
    return Refusal.of(status, "http_invalid", message, ("header",))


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
