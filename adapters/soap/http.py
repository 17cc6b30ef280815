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
from http.client import HTTPConnection, HTTPException, HTTPSConnection

from urllib3.util import parse_url, wait_for_read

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
        self._lock = threading.Condition(threading.Lock())
        self._idle: list[tuple[float, HTTPConnection]] = []
        self._busy: dict[socket.socket, float] = {}
        self._is_watched = False
        self._watch_at = 0.0
        self._closed = False

    def call(self, call: Call) -> Answer:
        began = time.monotonic()
        try:
            connection = self._connection()
        except ssl.SSLError as error:
            with suppress(RelayError):  # half-written files leave the old context in force
                self._context = self._tls()
            return Answer(failure=Failure.TLS, reason=f"{self._url.netloc}: {error}")
        except (OSError, UnicodeError) as error:
            reason = f"{self._url.netloc}: {error}"
            return Answer(failure=Failure.UNREACHABLE, reason=reason)

        line = connection.sock
        with self._lock:
            if self._closed:
                connection.close()
                return Answer(failure=Failure.UNREACHABLE)
            deadline = self._busy[line] = began + self._timeout_seconds
            if not self._is_watched:
                threading.Thread(target=self._watch, name="gisrelay-watchdog", daemon=True).start()
                self._is_watched = True
            elif deadline < self._watch_at:  # it was long in connecting
                self._lock.notify()
        try:
            answer = self._exchange(connection, call)
        except ssl.SSLError as error:  # TLS 1.3 refuses a client's certificate only now
            answer = Answer(failure=Failure.BROKEN, reason=str(error.reason or ""))
        except (OSError, ValueError, HTTPException):
            answer = Answer(failure=Failure.BROKEN)
        finally:
            with self._lock:
                del self._busy[line]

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
            self._lock.notify()
            for line in self._busy:
                _cut(line)
            while self._idle:
                self._idle.pop()[1].close()

    def _watch(self) -> None:
        """A socket's timeout bounds each read, so a peer that trickles would hold us for ever."""
        with self._lock:
            while self._busy and not self._closed:
                now = time.monotonic()
                for line in [line for line, deadline in self._busy.items() if deadline <= now]:
                    _cut(line)
                later = (deadline for deadline in self._busy.values() if deadline > now)
                self._watch_at = min(later, default=now + self._timeout_seconds)
                self._lock.wait(self._watch_at - now)
            self._is_watched = False

    def _connection(self) -> HTTPConnection:
        while True:
            with self._lock:
                if not self._idle:
                    break
                since, connection = self._idle.pop()
            # An idle line has nothing to say, unless it has been closed.
            is_open = connection.sock and not wait_for_read(connection.sock, timeout=0)
            if is_open and time.monotonic() - since < MAX_IDLE_SECONDS:
                return connection
            connection.close()
        kind = partial(HTTPSConnection, context=self._context) if self._context else HTTPConnection
        port = self._url.port or (443 if self._context else 80)
        connection = kind((self._url.host or "").strip("[]"), port, timeout=self._timeout_seconds)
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
            connection.request(call.method, path, content, headers)
        with connection.getresponse() as response:
            if (response.length or 0) > MAX_REPLY_BYTES:
                return Answer(failure=Failure.TOO_LARGE)
            body = bytearray()
            while chunk := response.read(2**18):
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    return Answer(failure=Failure.TOO_LARGE)
            if response.length:  # it ended before all that it had promised
                return Answer(failure=Failure.BROKEN)
            told = {name.lower(): value for name, value in response.headers.items()}
            return Answer(response.status, bytes(body), headers=told)


def _cut(line: socket.socket) -> None:
    with suppress(OSError):  # closed already
        socket.socket.shutdown(line, socket.SHUT_RDWR)
