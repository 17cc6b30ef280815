"""Writes an HTTP/1.1 request, and reads a response from a socket with httptools' parser.

http.client parses headers as it would an e-mail's, which took a tenth of a small message's time.
"""

import re
import socket
from collections.abc import Mapping
from http import HTTPStatus
from http.client import HTTPException

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

MAX_HEAD_BYTES = 2**18

_BYTES_PER_READ = 2**16
_MOST_BYTES_PER_BODY_BYTE = 6  # as in a chunk of one byte
_REQUEST_LINE = re.compile(r"[A-Z]+ [!-~]+ HTTP/1\.1")
_HEADER_LINE = re.compile(r"[!-9;-~]+: [\t -~\x80-\xff]*")


class BodyTooLargeError(HTTPException):
    """A response's body is past the limit."""


def request(method: str, target: str, headers: Mapping[str, str], body: bytes | None) -> bytes:
    """Return a request's bytes. Raises `HTTPException` for text that would not stay in its line."""
    first, lines = f"{method} {target} HTTP/1.1", [": ".join(each) for each in headers.items()]
    if body is not None:
        lines.append(f"Content-Length: {len(body)}")
    if not (_REQUEST_LINE.fullmatch(first) and all(map(_HEADER_LINE.fullmatch, lines))):
        raise HTTPException("the request has a character that HTTP does not allow")
    return "\r\n".join([first, *lines, "", ""]).encode("latin-1") + (body or b"")


class Response:
    """Reads one response. Its headers' names are in lower case. The parser calls the `on_` methods.

    Raises `HTTPException` if the response is malformed, cut short or too large.
    """

    def __init__(self, line: socket.socket, max_body_bytes: int, *, has_body: bool) -> None:
        self.status = 0
        self.headers: dict[str, str] = {}
        self.body = bytearray()
        self.keeps_the_connection = False
        self._max_body_bytes = max_body_bytes
        self._has_body = has_body
        self._is_whole = False
        self._parser = HttpResponseParser(self)
        try:
            self._read(line)
        except (HttpParserError, HttpParserUpgrade) as error:
            self.keeps_the_connection = False
            if not self._is_whole:
                raise HTTPException("the response is malformed") from error
        finally:
            del self._parser  # it refers to us, and a large body should not wait for the collector

    def on_message_begin(self) -> None:
        if self._is_whole:
            raise HTTPException("more follows the response")
        self.headers.clear()  # those of a "100 Continue"

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:  # a trailer is no header
            self.headers[name.decode("latin-1").lower()] = value.decode("latin-1").strip()

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) >= HTTPStatus.OK:
            self.status = status
        if not self._has_body:
            self.on_message_complete()

    def on_body(self, chunk: bytes) -> None:
        if self._is_whole:
            raise HTTPException("more follows the response")
        self.body += chunk

    def on_message_complete(self) -> None:
        self._is_whole = bool(self.status)
        self.keeps_the_connection = self._is_whole and self._parser.should_keep_alive()

    def _read(self, line: socket.socket) -> None:
        received = 0
        while not self._is_whole and (chunk := line.recv(_BYTES_PER_READ)):
            self._parser.feed_data(chunk)
            received += len(chunk)
            declared = int(self.headers.get("content-length", 0)) if self._has_body else 0
            if max(len(self.body), declared) > self._max_body_bytes:
                raise BodyTooLargeError
            if received > MAX_HEAD_BYTES + _MOST_BYTES_PER_BODY_BYTE * len(self.body):
                raise HTTPException("the response's headers are too long")
        # Only a body with no stated end may end with the connection.
        is_framed = "content-length" in self.headers or "transfer-encoding" in self.headers
        if not self._is_whole and (is_framed or not self.status):
            raise HTTPException("the response is cut short")
