"""Grouped commits: turns that queue up share one transaction, and so one flush to disk."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from gisrelay.domain.errors import StorageError

MAX_TURNS_PER_COMMIT = 32


class Writer(Protocol):
    """The one connection that writes. Each method raises `StorageError` if it fails."""

    def begin(self, waited_seconds: float) -> None:
        """The turn has queued that long already, which counts against its wait for a lock."""

    def commit(self) -> None:
        """Leaves no transaction open, even if it fails."""

    def rollback(self) -> None: ...


@dataclass(slots=True)
class _Group:
    turns: int = 0
    ended: bool = False
    error: StorageError | None = None


class GroupCommit:
    """Needs no thread of its own: each turn runs on its caller's, and the last one commits."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._writing = threading.Condition()
        self._queued: set[object] = set()
        self._group: _Group | None = None

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Run the block alone in the open transaction, then wait until that is committed."""
        ticket, queued_at = object(), time.monotonic()
        self._queued.add(ticket)
        try:
            with self._writing:
                self._queued.remove(ticket)
                group = self._join(time.monotonic() - queued_at)
                try:
                    yield
                except StorageError as error:
                    # The database may have rolled back the others' work too.
                    group.error = error
                    raise
                finally:
                    self._finish(group)
        finally:
            self._queued.discard(ticket)
        if group.error:
            raise StorageError(str(group.error))

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Run the block with no transaction open."""
        with self._writing:
            if self._group:
                self._end(self._group)
            yield

    def _join(self, waited_seconds: float) -> _Group:
        if self._group is None:
            self._writer.begin(waited_seconds)
            self._group = _Group()
        self._group.turns += 1
        return self._group

    def _finish(self, group: _Group) -> None:
        while not group.ended:
            if self._queued and not group.error and group.turns < MAX_TURNS_PER_COMMIT:
                # The timeout matters only if a queued thread is interrupted before its turn.
                self._writing.wait(0.05)
            else:
                self._end(group)

    def _end(self, group: _Group) -> None:
        failure = group.error
        group.error = failure or StorageError("the commit was interrupted")
        try:
            if failure:
                self._writer.rollback()
            else:
                self._writer.commit()
                group.error = None
        except StorageError as error:
            group.error = failure or error
        finally:
            group.ended, self._group = True, None
            self._writing.notify_all()
