"""Group commit: units of work that queue up share one transaction, and so one flush to disk.

The first thread in the queue leads, and runs the work of them all. If each thread ran its own,
passing the interpreter's lock between them would cost more than the work.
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
    """One caller's work and its outcome. `called` is released when it is done, or is to lead."""

    def __init__(self, work: Callable[[Transaction], Any]) -> None:
        self.work = work
        self.result: Any = None
        self.error: BaseException | None = None
        self.is_done = False
        self.called = threading.Lock()
        self.called.acquire()


class GroupCommitQueue:
    """Runs callers' work in shared commits, on the callers' own threads."""

    def __init__(self, write: Callable[[], AbstractContextManager[Transaction]]) -> None:
        self._write = write
        self._queue: deque[_Ticket] = deque()
        self._leader: _Ticket | None = None
        self._changing = threading.Lock()

    def run(self, work: Callable[[Transaction], _Result]) -> _Result:
        """Return the work's result once it is durable. The work may run on another's thread."""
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
        """Run the queued work in one transaction, and tell each caller how it ended."""
        group: list[_Ticket] = []
        failure: StorageError | None = StorageError("the commit was interrupted")
        try:
            with self._write() as tx:
                while len(group) < MAX_UNITS_PER_COMMIT and self._take(group):
                    _attempt(tx, group[-1])
            failure = None
        except StorageError as error:
            failure = error
            while self._take(group):  # the rest would only wait for the same lock or server
                continue
        finally:
            for ticket in group:
                ticket.error = type(failure)(str(failure)) if failure else ticket.error
                ticket.is_done = True
                if ticket is not self._leader:
                    ticket.called.release()

    def _take(self, group: list[_Ticket]) -> bool:
        """Move the next ticket into the group, and return whether there was one."""
        with self._changing:
            if self._queue:
                group.append(self._queue.popleft())
                return True
            return False

    def _leave(self, ticket: _Ticket) -> None:
        """Take a ticket out of the queue. If it was the leader, wake the next to lead."""
        with self._changing:
            if not ticket.is_done and ticket in self._queue:  # interrupted
                self._queue.remove(ticket)
            if self._leader is ticket:
                self._leader = self._queue[0] if self._queue else None
                if self._leader:
                    self._leader.called.release()


def _attempt(tx: Transaction, ticket: _Ticket) -> None:
    """Run one caller's work, so that an exception undoes that work alone."""
    try:
        with tx.savepoint():
            ticket.result = ticket.work(tx)
    except (StorageError, KeyboardInterrupt):
        raise
    except BaseException as error:  # noqa: BLE001 - raised again on its own caller's thread
        ticket.error = error
