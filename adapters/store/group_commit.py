"""Grouped commits: turns that queue up share one transaction, and so one flush to disk.

Whoever comes first runs them all. Threads that took turns would spend more on handing the
interpreter to one another than on the work.
"""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from gisrelay.application.ports.store import Transaction
from gisrelay.domain.errors import StorageError

MAX_UNITS_PER_COMMIT = 32

_Result = TypeVar("_Result")


class _Ticket:
    def __init__(self, work: Callable[[Transaction], Any]) -> None:
        self.work = work
        self.result: Any = None
        self.error: BaseException | None = None
        self.is_done = False
        self.called = threading.Lock()
        self.called.acquire()


class GroupCommitQueue:
    """Needs no thread of its own."""

    def __init__(self, write: Callable[[], AbstractContextManager[Transaction]]) -> None:
        self._write = write
        self._queue: deque[_Ticket] = deque()
        self._leader: _Ticket | None = None
        self._changing = threading.Lock()

    def run(self, work: Callable[[Transaction], _Result]) -> _Result:
        """The work's result, once it is durable. It may run on another caller's thread."""
        ticket = _Ticket(work)
        try:
            with self._changing:
                self._queue.append(ticket)
                self._leader = self._leader or ticket
                must_wait = self._leader is not ticket
            if must_wait:
                ticket.called.acquire()
            if not ticket.is_done:
                self._lead()
        finally:
            self._leave(ticket)
        if ticket.error:
            raise ticket.error
        result: _Result = ticket.result
        return result

    def _lead(self) -> None:
        group: list[_Ticket] = []
        failure: StorageError | None = StorageError("the commit was interrupted")
        try:
            with self._write() as tx:
                while len(group) < MAX_UNITS_PER_COMMIT and self._take(group):
                    _attempt(tx, group[-1])
            failure = None
        except StorageError as error:
            failure = error
            while self._take(group):  # they have waited for the same lock, or the same server
                continue
        finally:
            for ticket in group:
                ticket.error = type(failure)(str(failure)) if failure else ticket.error
                ticket.is_done = True
                if ticket is not self._leader:
                    ticket.called.release()

    def _take(self, group: list[_Ticket]) -> bool:
        with self._changing:
            if self._queue:
                group.append(self._queue.popleft())
                return True
            return False

    def _leave(self, ticket: _Ticket) -> None:
        with self._changing:
            if not ticket.is_done and ticket in self._queue:  # interrupted
                self._queue.remove(ticket)
            if self._leader is ticket:
                self._leader = self._queue[0] if self._queue else None
                if self._leader:
                    self._leader.called.release()


def _attempt(tx: Transaction, ticket: _Ticket) -> None:
    try:
        with tx.savepoint():
            ticket.result = ticket.work(tx)
    except (StorageError, KeyboardInterrupt):
        raise
    except BaseException as error:  # noqa: BLE001 - raised again on its own caller's thread
        ticket.error = error
