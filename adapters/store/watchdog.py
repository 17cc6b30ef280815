"""A PostgreSQL connection that gives up on a frozen server, and waits for a busy one.

A frozen server's kernel answers keepalives, and the server cannot enforce its own timeouts. A
plain deadline would not do either, since a rebuild or a vacuum may rightly take an hour.
"""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.rows import DictRow

_Result = TypeVar("_Result")


class SilenceError(psycopg.OperationalError):
    """The server has not answered, and is not working on an answer."""


class WatchedConnection(psycopg.Connection[DictRow]):
    """A connection that closes itself after `patience_seconds` of silence from the server.

    It goes on waiting for as long as `is_working` says that the server is running its statement.
    """

    patience_seconds: float
    is_working: Callable[[], bool] | None = None

    def wait(self, gen: PQGen[_Result], *args: Any, **kwargs: Any) -> _Result:  # noqa: ANN401
        """Run one exchange with the server. All of psycopg's waiting goes through here."""
        return super().wait(self._watched(gen), *args, **kwargs)

    def _watched(self, exchange: PQGen[_Result]) -> PQGen[_Result]:
        heard_at, is_last_look = time.monotonic(), False
        try:
            awaited = next(exchange)
            while True:
                if ready := (yield awaited):
                    heard_at, is_last_look = time.monotonic(), False
                elif is_last_look:
                    self.close()
                    raise SilenceError
                elif time.monotonic() - heard_at > self.patience_seconds:
                    # The answer may come while we ask, so the socket gets one more look.
                    is_last_look = not (self.is_working and self.is_working())
                    heard_at = time.monotonic()
                awaited = exchange.send(ready)
        except StopIteration as end:
            result: _Result = end.value
            return result
