"""Serves a fake GIS over real HTTP, on loopback only."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from gisrelay.simulations.fake_gis.gis import FakeGis

MAX_REQUEST_BYTES = 64 * 2**20


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, gis: FakeGis, port: int) -> None:
        self.gis = gis
        self.lines: set[socket.socket] = set()
        super().__init__(("127.0.0.1", port), _Handler)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self.server.lines.add(self.connection)
        try:
            with suppress(ConnectionError):  # a client may be killed at any moment
                super().handle()
        finally:
            self.server.lines.discard(self.connection)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > MAX_REQUEST_BYTES:
            self.send_error(HTTPStatus.BAD_REQUEST, "Content-Length is missing or too large")
            return
        body = self.rfile.read(int(length))
        if len(body) < int(length):
            self.close_connection = True
            return

        response = self.server.gis.handle(self.path, self.headers.get("SOAPAction", ""), body)
        if response.status is None:
            self.close_connection = True
            if response.silent:
                self.rfile.read(1)  # until the client gives up
            return
        self.send_response(response.status)
        is_xml = response.body.startswith(b"<?xml")
        self.send_header("Content-Type", "text/xml; charset=utf-8" if is_xml else "text/html")
        self.send_header("Content-Length", str(len(response.body)))
        self.end_headers()
        self.wfile.write(response.body)

    def log_message(self, *_: object) -> None:
        """Quiet: `FakeGis.requests` has them all."""


@contextmanager
def serve(gis: FakeGis, port: int = 0) -> Iterator[str]:
    """Serve `gis` while the block runs, on a free port unless one is given. Yields the URL."""
    with _Server(gis, port) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            for line in list(server.lines):
                with suppress(OSError):
                    line.shutdown(socket.SHUT_RDWR)
