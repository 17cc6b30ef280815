"""Runs a WSGI application on waitress, so that slow clients hold nobody up and a stop is clean.

One loop does all the reading and writing, and a thread only ever gets a whole request. So a slow
client costs a connection and nothing else, and when there are too many, the oldest is closed.
Large bodies take long to store, so they have threads of their own, and never keep a read waiting.
"""

import os
import socket
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any, Self
from wsgiref.types import WSGIApplication

from waitress import wasyncore
from waitress.server import create_server
from waitress.task import ThreadedTaskDispatcher

from gisrelay.domain.errors import SettingsError
from gisrelay.web.connections import BodyLimit, Connection, ErrorAnswer

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")

THREADS = 8
"""For the requests with a large body, and as many again for the rest."""

LARGE_BODY_BYTES = 64 * 1024
MAX_HEADER_BYTES = 64 * 1024
MAX_WAITING = 200
"""The most connections that wait for their clients."""

MAX_CONNECTIONS = 300
"""With their temporary files, these leave a worker a good part of the usual 1,024 descriptors."""

STOP_SECONDS = 30.0
"""On stopping, the longest that requests in hand are waited for."""

STOP_TRANSFER_SECONDS = 3.0
"""On stopping, how long a client has to finish sending its body, or to read its answer."""

_POLL_SECONDS = 0.05


class WebServer:
    """An HTTP server that listens at `url` from the start, and answers during `run_until`.

    Raises `SettingsError` if it cannot listen. Closing it lets the requests in hand finish.
    """

    def __init__(
        self,
        app: WSGIApplication,
        host: str,
        port: int,
        body_limit: BodyLimit,
        error_answer: ErrorAnswer | None = None,
    ) -> None:
        listener = _listen(host, port)
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}/"
        self._sockets: dict[int, Any] = {}
        self._server = create_server(
            app,
            map=self._sockets,
            sockets=[listener],
            threads=THREADS,
            connection_limit=MAX_CONNECTIONS,
            max_request_header_size=MAX_HEADER_BYTES,
            # Each read waits its turn for the interpreter's lock, behind a busy worker.
            recv_bytes=64 * 1024,
            # An answer waits for a slow reader in a temporary file, and not in a thread.
            outbuf_high_watermark=sys.maxsize,
            log_socket_errors=False,
            ident="gisrelay",
        )
        self._threads, self._large_body_threads = (
            self._server.task_dispatcher,
            ThreadedTaskDispatcher(),
        )
        self._large_body_threads.set_thread_count(THREADS)
        self._server.add_task = self._hand_to_a_thread
        self._server.channel_class = partial(
            Connection, body_limit=body_limit, error_answer=error_answer
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run_until(self, is_over: Callable[[], object]) -> None:
        """Answer requests until `is_over` returns true. It is asked many times a second."""
        while not is_over():
            self._poll()
            waiting = [each for each in self._connections() if not each.is_being_served]
            if len(waiting) > MAX_WAITING:
                min(waiting, key=lambda each: each.waiting_since).drop()

    def close(self) -> None:
        """Stop listening, answer the requests in hand, and close every connection."""
        # The server's own `close` would also shut the pipe by which threads wake the loop.
        wasyncore.dispatcher.close(self._server)
        began = time.monotonic()
        while self._connections() and time.monotonic() < began + STOP_SECONDS:
            self._poll()
            for each in self._connections():
                has_time = time.monotonic() < max(began, each.waiting_since) + STOP_TRANSFER_SECONDS
                if not (each.is_being_served or (each.is_in_transfer and has_time)):
                    each.drop()
        for each in self._connections():
            each.drop()
        for threads in (self._threads, self._large_body_threads):
            threads.shutdown(timeout=1)
        wasyncore.close_all(self._sockets)

    def _hand_to_a_thread(self, connection: Connection) -> None:
        is_large = connection.next_body_bytes > LARGE_BODY_BYTES
        (self._large_body_threads if is_large else self._threads).add_task(connection)

    def _poll(self) -> None:
        # `select` cannot watch a descriptor past 1,023.
        wasyncore.loop(_POLL_SECONDS, use_poll=True, map=self._sockets, count=1)

    def _connections(self) -> list[Connection]:
        return list(self._server.active_channels.values())


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        (*_, address), *_ = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)
        return socket.create_server(address, family=family)
    except (socket.gaierror, UnicodeError):
        cause = "there is no such host"
    except OSError as error:
        cause = os.strerror(error.errno or 0)
    raise SettingsError(f"cannot listen on {host!r}, port {port}: {cause}; see --host and --port")
