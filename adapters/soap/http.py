"""The `Transport` port over HTTP.

It works on single connections, below urllib3's pools. That leaves nothing to retry or
redirect behind our back, and it tells a failure to connect, when nothing can have been sent,
from any later one.
"""

import socket
import ssl
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from http.client import HTTPException

from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError
from urllib3.util import parse_url
from urllib3.util.ssl_match_hostname import CertificateError

from gisrelay.actors.ports.gateway import Answer, Call
from gisrelay.domain.errors import RelayError
from gisrelay.domain.replies import Failure

MAX_REPLY_BYTES = 64 * 2**20

MAX_IDLE_SECONDS = 30
"""A firewall may drop an idle connection in silence, which would cost a whole timeout."""


class HttpTransport:
    """Safe to share between threads. Certificates are always verified.

    `headers` go with every call, and are in no answer. `tls` is asked again after it has failed.
    """

    def __init__(
        self,
        url: str,
        timeout_seconds: float,
        headers: Mapping[str, str] | None = None,
        tls: Callable[[], ssl.SSLContext] = ssl.create_default_context,
    ) -> None:
        self._headers = headers or {}
        self._tls = tls
        self._context = tls() if url.lower().startswith("https") else None
        self._url = parse_url(url)
        self._timeout_seconds = timeout_seconds
        self._lock = threading.Lock()
        self._idle: list[tuple[float, HTTPConnection]] = []
        self._busy: set[socket.socket] = set()
        self._closed = False

    def call(self, call: Call) -> Answer:
        began = time.monotonic()
        try:
            connection = self._connection()
        except (ssl.SSLError, CertificateError) as error:
            with suppress(RelayError):  # half-written files leave the old context in force
                self._context = self._tls()
            return Answer(failure=Failure.TLS, reason=f"{self._url.netloc}: {error}")
        except (OSError, HTTPError) as error:
            reason = f"{self._url.netloc}: {error.__cause__ or error}"
            return Answer(failure=Failure.UNREACHABLE, reason=reason)

        line = connection.sock
        with self._lock:
            if self._closed:
                connection.close()
                return Answer(failure=Failure.UNREACHABLE)
            self._busy.add(line)
        # A socket's timeout bounds each read, so a peer that trickles would hold us for ever.
        deadline = began + self._timeout_seconds
        watchdog = threading.Timer(deadline - time.monotonic(), _cut, [line])
        watchdog.daemon = True
        watchdog.start()
        try:
            answer = self._exchange(connection, call)
        except ssl.SSLError as error:  # TLS 1.3 refuses a client's certificate only now
            answer = Answer(failure=Failure.BROKEN, reason=str(error.reason or ""))
        except (OSError, HTTPError, HTTPException):
            answer = Answer(failure=Failure.BROKEN)
        finally:
            watchdog.cancel()
            with self._lock:
                self._busy.discard(line)

        late = time.monotonic() >= deadline
        with self._lock:
            if answer.failure or late or self._closed:
                connection.close()
            else:
                self._idle.append((time.monotonic(), connection))
        return Answer(failure=Failure.TIMEOUT) if late else answer

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for line in self._busy:
                _cut(line)
            while self._idle:
                self._idle.pop()[1].close()

    def _connection(self) -> HTTPConnection:
        with self._lock:
            while self._idle:
                since, connection = self._idle.pop()
                if time.monotonic() - since < MAX_IDLE_SECONDS and connection.is_connected:
                    return connection
                connection.close()
        kind = (
            partial(HTTPSConnection, ssl_context=self._context) if self._context else HTTPConnection
        )
        host = (self._url.host or "").strip("[]")
        connection = kind(host, self._url.port, timeout=self._timeout_seconds)
        try:
            connection.connect()
        except BaseException:
            connection.close()
            raise
        return connection

    def _exchange(self, connection: HTTPConnection, call: Call) -> Answer:
        soap = {"Content-Type": "text/xml; charset=utf-8", "SOAPAction": f'"{call.action}"'}
        headers = {**self._headers, **(soap if call.action else {}), **call.headers}
        content = None if call.method in ("GET", "HEAD") else call.body
        path = (self._url.path or "").rstrip("/") + call.path
        # A peer may refuse a request before it has read all of it, and its reply says why.
        with suppress(BrokenPipeError, ConnectionResetError):
            connection.request(call.method, path, content, headers, preload_content=False)
        with connection.getresponse() as response:
            if (response.length_remaining or 0) > MAX_REPLY_BYTES:
                return Answer(failure=Failure.TOO_LARGE)
            body = bytearray()
            for chunk in response.stream(2**16):
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    return Answer(failure=Failure.TOO_LARGE)
            told = {name.lower(): value for name, value in response.headers.items()}
            return Answer(response.status, bytes(body), headers=told)


def _cut(line: socket.socket) -> None:
    with suppress(OSError):  # closed already
        socket.socket.shutdown(line, socket.SHUT_RDWR)
