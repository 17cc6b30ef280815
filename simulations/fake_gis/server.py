"""Serves a fake GIS over real HTTP, on loopback only."""

import os
import socket
import ssl
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from gisrelay.simulations.fake_gis.gis import FakeGis

MAX_REQUEST_BYTES = 64 * 2**20


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    allow_reuse_address = os.name == "posix"  # Windows would let two servers share a port

    def __init__(
        self, gis: FakeGis, port: int, tls: ssl.SSLContext | None, wanted: Mapping[str, str]
    ) -> None:
        self.gis = gis
        self.tls = tls
        self.wanted = wanted
        self.connections: set[socket.socket] = set()
        super().__init__(("127.0.0.1", port), _Handler)

    def admits(self, headers: Mapping[str, str]) -> bool:
        """Return whether a call has the wanted headers, and any fingerprint is in upper case."""
        fingerprint = headers.get("x-client-cert-fingerprint", "")
        has_wanted = all(headers.get(name.lower()) == value for name, value in self.wanted.items())
        return has_wanted and fingerprint == fingerprint.upper()

    def finish_request(self, request: Any, client_address: Any) -> None:  # noqa: ANN401
        # The TLS handshake is made here, on the connection's own thread. A client may fail it.
        with (
            suppress(OSError),
            self.tls.wrap_socket(request, True) if self.tls else nullcontext(request) as connection,
        ):
            super().finish_request(connection, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "" if self.command in ("POST", "PUT") else "0")
        if not length.isdecimal() or int(length) > MAX_REQUEST_BYTES:
            self.send_error(HTTPStatus.BAD_REQUEST, "Content-Length is missing or too large")
            return
        body = self.rfile.read(int(length))
        if len(body) < int(length):
            self.close_connection = True
            return

        headers = {name.lower(): value for name, value in self.headers.items()}
        if not self.server.admits(headers):
            self.send_error(HTTPStatus.UNAUTHORIZED)
            return
        response = self.server.gis.handle(self.command, self.path, headers, body)
        if response.status is None:
            self.close_connection = True
            if response.silent:
                self.rfile.read(1)  # until the client gives up
            return
        self.send_response(response.status)
        is_xml = response.body.startswith(b"<?xml")
        self.send_header("Content-Type", "text/xml; charset=utf-8" if is_xml else "text/html")
        self.send_header("Content-Length", str(len(response.body)))
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else response.body)

    do_PUT = do_GET = do_HEAD = do_POST  # noqa: N815

    def log_message(self, *_: object) -> None:
        """Log nothing, since `FakeGis.requests` keeps every request."""


@contextmanager
def serve(
    gis: FakeGis,
    port: int = 0,
    *,
    tls: ssl.SSLContext | None = None,
    wanted_headers: Mapping[str, str] | None = None,
) -> Iterator[str]:
    """Serve `gis` while the block runs, on a free port unless one is given. Yields the URL.

    Like a test stand, it refuses a call that lacks the `wanted_headers`.
    """
    with _Server(gis, port, tls, wanted_headers or {}) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            for connection in list(server.connections):
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
