"""An office's HTTP proxy on loopback. It leads every host name to 127.0.0.1."""

import os
import select
import socket
import socketserver
import threading
from contextlib import suppress
from http.client import parse_headers
from urllib.parse import urlsplit

import pytest

HOST = "gis.test"
"""A name that only the proxy can reach."""


class OfficeProxy(socketserver.ThreadingTCPServer):
    """Keeps each request's method, target and headers in `seen`.

    Set `login` to demand that Proxy-Authorization, or `instead` to play something else on the
    client's socket.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.seen = []
        self.login = self.instead = None


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            self._serve(self.server)

    def _serve(self, proxy):
        method, target, _ = self.rfile.readline().decode().split()
        headers = parse_headers(self.rfile)
        body = self.rfile.read(int(headers.get("Content-Length", 0)))
        proxy.seen.append((method, target, dict(headers)))
        if proxy.instead:
            proxy.instead(self.request)
        elif headers["Proxy-Authorization"] != proxy.login:
            self.wfile.write(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
        elif method == "CONNECT":
            self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            self._relay(int(target.rpartition(":")[2]), b"")
        else:
            url = urlsplit(target)
            del headers["Proxy-Authorization"]
            lines = [f"{method} {target.partition(url.netloc)[2]} HTTP/1.1", "Connection: close"]
            lines += [f"{name}: {value}" for name, value in headers.items()]
            self._relay(url.port, "\r\n".join([*lines, "", ""]).encode() + body, closing=True)

    def _relay(self, port, first, closing=False):
        with socket.create_connection(("127.0.0.1", port)) as server:
            server.sendall(first)
            if closing:
                reply = b"".join(iter(lambda: server.recv(2**16), b""))
                self.wfile.write(reply.replace(b"\r\n", b"\r\nConnection: close\r\n", 1))
                return
            other = {server: self.request, self.request: server}
            while True:
                ready, *_ = select.select(list(other), [], [])[0]
                if not (chunk := ready.recv(2**16)):
                    return
                other[ready].sendall(chunk)


@pytest.fixture
def proxy(monkeypatch):
    """A running proxy that the environment names. No other host name is looked up."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    look_up = socket.getaddrinfo

    def loopback_only(host, *arguments):
        if host not in ("127.0.0.1", "localhost"):
            raise socket.gaierror(f"no direct way to {host}")
        return look_up("127.0.0.1", *arguments)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    with OfficeProxy() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("http_proxy", f"http://{server.address}")
        monkeypatch.setenv("https_proxy", f"http://{server.address}")
        yield server
        server.shutdown()
