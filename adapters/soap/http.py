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
from contextlib import ExitStack, suppress
from functools import partial
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any

from urllib3.util import parse_url, wait_for_read

from gisrelay.adapters.soap import xml
from gisrelay.adapters.soap.proxy import proxy_for
from gisrelay.adapters.soap.watchdog import Watchdog
from gisrelay.application.ports.gateway import Answer, Call
from gisrelay.domain.errors import RelayError
from gisrelay.domain.replies import Failure

MAX_REPLY_BYTES = 64 * 2**20

MAX_IDLE_SECONDS = 30
"""A firewall may drop an idle connection in silence, which would cost a whole timeout."""


class _Connection(HTTPConnection):
    """Sends a request in one write. http.client would send its head and its body apart."""

    _unsent: list[bytes] | None = None

    def request_at_once(
        self, method: str, path: str, body: bytes | None, headers: Mapping[str, str]
    ) -> None:
        self._unsent = parts = list[bytes]()
        self.request(method, path, body, headers)
        self._unsent = None
        self.send(b"".join(parts))

    def send(self, data: Any) -> None:  # noqa: ANN401
        if self._unsent is None:
            super().send(data)
        else:
            self._unsent.append(data)


class _TlsConnection(_Connection, HTTPSConnection):
    """A `_Connection` over TLS."""


class HttpTransport:
    """Makes calls to one URL from any number of threads. Certificates are always verified.

    `headers` go with every call, and appear in no answer. `tls` makes the TLS context, and is
    called again after a failed handshake. Calls go through `proxy`, if the environment names one
    for the URL.
    """

    def __init__(
        self,
        url: str,
        timeout_seconds: float,
        headers: Mapping[str, str] | None = None,
        tls: Callable[[], ssl.SSLContext] = ssl.create_default_context,
    ) -> None:
        self._url = parse_url(url)
        self.proxy = proxy_for(self._url)
        self._headers = dict(headers or {})
        self._tls = tls
        self._context = tls() if self._url.scheme == "https" else None
        self._timeout_seconds = timeout_seconds
        self._watchdog = Watchdog(timeout_seconds)
        self._lock = threading.Lock()
        self._idle: list[tuple[float, _Connection]] = []

        self._base = (self._url.path or "").rstrip("/")
        if self.proxy and not self._context:  # with no TLS to tunnel, the proxy reads each request
            self._base = f"http://{self._url.netloc}{self._base}"
            self._headers |= self.proxy.headers

    def call(self, call: Call) -> Answer:
        deadline = time.monotonic() + self._timeout_seconds
        try:
            connection = self._idle_connection() or self._connect(deadline)
        except (OSError, UnicodeError, HTTPException) as error:
            return self._connection_failure(error, deadline)

        with ExitStack() as stack:
            try:
                stack.enter_context(self._watchdog.watching(connection.sock, deadline))
            except ConnectionAbortedError as error:
                connection.close()
                return self._not_sent(Failure.UNREACHABLE, error)
            try:
                answer = self._exchange(connection, call)
            except ssl.SSLError as error:  # TLS 1.3 refuses a client's certificate only now
                answer = Answer(failure=Failure.BROKEN, reason=str(error.reason or ""))
            except (OSError, ValueError, HTTPException):
                answer = Answer(failure=Failure.BROKEN)

        late = time.monotonic() >= deadline
        with self._lock:
            if answer.failure or late or self._watchdog.is_closed:
                connection.close()
            else:
                self._idle.append((time.monotonic(), connection))
        return Answer(failure=Failure.TIMEOUT) if late else answer

    def close(self) -> None:
        self._watchdog.close()
        with self._lock:
            while self._idle:
                self._idle.pop()[1].close()

    def _idle_connection(self) -> _Connection | None:
        while True:
            with self._lock:
                if not self._idle:
                    return None
                since, connection = self._idle.pop()
            # An idle connection is readable only if the peer has closed it.
            is_open = connection.sock and not wait_for_read(connection.sock, timeout=0)
            if is_open and time.monotonic() - since < MAX_IDLE_SECONDS:
                return connection
            connection.close()

    def _connect(self, deadline: float) -> _Connection:
        """Open a connection, with any CONNECT and TLS handshake, before the deadline."""
        kind = partial(_TlsConnection, context=self._context) if self._context else _Connection
        server = (
            (self._url.host or "").strip("[]"),
            self._url.port or (443 if self._context else 80),
        )
        first_hop = (self.proxy.host.strip("[]"), self.proxy.port) if self.proxy else server
        connection = kind(*first_hop, timeout=self._timeout_seconds)
        if self.proxy and self._context:
            connection.set_tunnel(*server, self.proxy.headers)

        with ExitStack() as stack:
            line = stack.enter_context(socket.create_connection(first_hop, self._timeout_seconds))
            stack.enter_context(self._watchdog.watching(line, deadline))
            # TLS takes over the socket that it is given, so it gets a twin of the watched one.
            connection._create_connection = lambda *_: line.dup()  # type: ignore[attr-defined]  # noqa: SLF001
            try:
                connection.connect()
            except BaseException:
                connection.close()
                raise
        return connection

    def _connection_failure(self, error: Exception, deadline: float) -> Answer:
        # A handshake that we broke off ourselves says nothing about the certificates.
        if self._watchdog.is_closed or time.monotonic() >= deadline:
            return self._not_sent(Failure.UNREACHABLE, "no connection was made in time")
        if not isinstance(error, ssl.SSLError):
            return self._not_sent(Failure.UNREACHABLE, error)
        with suppress(RelayError):  # half-written files leave the old context in force
            self._context = self._tls()
        return self._not_sent(Failure.TLS, error)

    def _not_sent(self, failure: Failure, cause: object) -> Answer:
        through = f" through the proxy {self.proxy}" if self.proxy else ""
        return Answer(failure=failure, reason=f"{self._url.netloc}{through}: {cause!s:.300}")

    def _exchange(self, connection: _Connection, call: Call) -> Answer:
        soap = {"Content-Type": "text/xml; charset=utf-8", "SOAPAction": f'"{call.action}"'}
        headers = {**self._headers, **(soap if call.action else {}), **call.headers}
        content = None if call.method in ("GET", "HEAD") else call.body
        # A peer may refuse a request before it has read all of it, and its reply says why.
        with suppress(ConnectionError):
            connection.request_at_once(call.method, self._base + call.path, content, headers)
        with connection.getresponse() as response:
            # Any other status of a proxy's may come after it has passed the request on.
            if self.proxy and response.status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
                return self._not_sent(Failure.UNREACHABLE, "407 Proxy Authentication Required")
            if (response.length or 0) > MAX_REPLY_BYTES:
                return Answer(failure=Failure.TOO_LARGE)
            body = bytearray()
            while chunk := response.read(2**18):
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    return Answer(failure=Failure.TOO_LARGE)
            if response.length:  # the body is shorter than its Content-Length
                return Answer(failure=Failure.BROKEN)
            # Refused here, or every poll would store the unreadable reply again.
            if call.action and xml.count_nodes(body) > xml.MAX_NODES:
                return Answer(failure=Failure.TOO_LARGE, reason=xml.TOO_MANY_NODES)
            told = {name.lower(): value for name, value in response.headers.items()}
            return Answer(response.status, bytes(body), headers=told)
