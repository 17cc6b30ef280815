"""One client's connection to waitress, changed so that a body can be refused from its headers.

Left alone, waitress takes in a whole body before the application can ask for a token, and has one
limit for all addresses. Here a request whose body is not wanted goes on without it, and the
application answers from the declared length.
"""

import socket
import time
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from string import punctuation
from typing import Any, TypeAlias
from urllib.parse import quote

from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.task import ErrorTask
from waitress.utilities import RequestEntityTooLarge
from werkzeug import Response
from werkzeug.datastructures import Headers

BodyLimit: TypeAlias = Callable[[str, Headers], int]
"""Takes a request's path and headers, and returns the most bytes that its body may have."""

ErrorAnswer: TypeAlias = Callable[[int, Headers], Response]
"""Takes a status and a request's headers, and answers a request that is not valid HTTP."""

_LINGER_SECONDS = 60
_MAX_PIPELINED = 16
_CHUNK_FRAMING_BYTES = 64 * 1024


class Connection(HTTPChannel):  # type: ignore[misc]
    """A connection. It has been `waiting_since` it was opened, or its last request was answered."""

    will_close: bool

    def __init__(
        self,
        *arguments: object,
        body_limit: BodyLimit,
        error_answer: ErrorAnswer | None,
        **options: object,
    ) -> None:
        self.body_limit, self.error_answer = body_limit, error_answer
        self.error_task_class = _ErrorTask if error_answer else ErrorTask
        self.waiting_since = time.monotonic()
        self.has_unread_input = False
        self._lingers_until: float | None = None
        super().__init__(*arguments, **options)

    @property
    def is_being_served(self) -> bool:
        """Whether it waits for the application, and not for its client."""
        return bool(self.requests)

    @property
    def is_in_transfer(self) -> bool:
        """Whether a request's body is on its way in, or an answer on its way out."""
        return bool(self.total_outbufs_len or (self.request and self.request.headers_finished))

    @property
    def next_body_bytes(self) -> int:
        """The size of the body of the request that is to be served next."""
        return len(self.requests[0].body_rcv or b"")

    def parser_class(self, adjustments: object) -> HTTPRequestParser:
        return _Parser(adjustments, self)

    def service(self) -> None:
        super().service()
        self.waiting_since = time.monotonic()

    def received(self, data: bytes) -> None:
        if self._lingers_until is None:
            super().received(data)
        elif time.monotonic() > self._lingers_until:
            self.drop()

    def handle_close(self) -> None:
        """Close the connection, but first discard the rest of a request that was cut short.

        A client that is still sending would otherwise get a reset, and never see the answer.
        """
        if self.will_close and self.has_unread_input:
            self.will_close = self.has_unread_input = False
            self._lingers_until = time.monotonic() + _LINGER_SECONDS
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)
        else:
            self.drop()

    def drop(self) -> None:
        """Close the connection now."""
        if self.request:
            self.request.close()
        super().handle_close()


class _Parser(HTTPRequestParser):  # type: ignore[misc]
    adj: Any
    body_rcv: Any
    completed: bool
    error: object

    def __init__(self, adjustments: object, connection: Connection) -> None:
        super().__init__(adjustments)
        self._connection = connection
        self._limit = 0

    def header_fields(self) -> Headers:
        return Headers((name.replace("_", "-"), value) for name, value in self.headers.items())

    def parse_header(self, header_plus: bytes) -> None:
        # curl and 1C send Cyrillic in an address as it is, which waitress refuses.
        start, end, fields = header_plus.partition(b"\r\n")
        super().parse_header(quote(start, punctuation + " \r\n").encode() + end + fields)
        if self.body_rcv is not None:
            self._limit = self._connection.body_limit(self.path, self.header_fields())
            # This count takes in the framing of chunks, and so stops framing that has no end.
            self.adj = copy(self.adj)
            self.adj.max_request_body_size = 2 * self._limit + _CHUNK_FRAMING_BYTES
        if len(self._connection.requests) >= _MAX_PIPELINED:  # or unread answers would pile up
            self.headers["CONNECTION"] = "close"

    def received(self, data: bytes) -> int:
        consumed: int = super().received(data)
        is_too_large = isinstance(self.error, RequestEntityTooLarge) or self._is_past_limit()
        if is_too_large:
            self._go_on_without_the_body()
        if self.completed:  # waitress would ask for a body that it is not going to read
            self.expect_continue = False
        if is_too_large or self.error:
            self._connection.has_unread_input = True
            return len(data)
        return consumed

    def _is_past_limit(self) -> bool:
        if self.body_rcv is None or not self.chunked:
            return bool(self.content_length > self._limit)
        # Unless it is empty, a chunked body is at least a byte long.
        return max(len(self.body_rcv) + self.body_rcv.chunk_remainder, 1) > self._limit

    def _go_on_without_the_body(self) -> None:
        self.close()
        self.error, self.body_rcv, self.completed = None, None, True
        self.headers["CONTENT_LENGTH"] = str(self.content_length or self._limit + 1)
        self.headers["CONNECTION"] = "close"


class _ErrorTask(ErrorTask):  # type: ignore[misc]
    def execute(self) -> None:
        answer = self.channel.error_answer(self.request.error.code, self.request.header_fields())
        self.status, self.content_length = answer.status, answer.content_length
        self.response_headers.extend(answer.headers)
        self.set_close_on_finish()
        self.write(answer.get_data())
