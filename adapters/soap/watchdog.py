"""Breaks off sockets at their deadlines.

A socket's timeout bounds each read, so a peer that trickles would hold us for ever.
"""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class Watchdog:
    """Watches any number of sockets from one thread, which ends when it finds none to watch."""

    def __init__(self, idle_seconds: float) -> None:
        self._idle_seconds = idle_seconds
        self._lock = threading.Condition(threading.Lock())
        self._deadlines: dict[socket.socket, float] = {}
        self._is_running = False
        self._wakes_at = 0.0
        self.is_closed = False

    @contextmanager
    def watching(self, line: socket.socket, deadline: float) -> Iterator[None]:
        """Break off the socket if the block is still running at that monotonic time.

        Raises `ConnectionAbortedError`, before the block, once the watchdog is closed.
        """
        with self._lock:
            if self.is_closed:
                raise ConnectionAbortedError("the call was broken off")
            self._deadlines[line] = deadline
            if not self._is_running:
                threading.Thread(target=self._run, name="gisrelay-watchdog", daemon=True).start()
                self._is_running = True
            elif deadline < self._wakes_at:
                self._lock.notify()
        try:
            yield
        finally:
            with self._lock:
                del self._deadlines[line]

    def close(self) -> None:
        """Break off every watched socket now, and refuse new ones."""
        with self._lock:
            self.is_closed = True
            self._lock.notify()
            for line in self._deadlines:
                _cut(line)

    def _run(self) -> None:
        with self._lock:
            while self._deadlines and not self.is_closed:
                now = time.monotonic()
                for line, deadline in self._deadlines.items():
                    if deadline <= now:
                        _cut(line)
                later = (deadline for deadline in self._deadlines.values() if deadline > now)
                self._wakes_at = min(later, default=now + self._idle_seconds)
                self._lock.wait(self._wakes_at - now)
            self._is_running = False


def _cut(line: socket.socket) -> None:
    with suppress(OSError):  # closed already
        socket.socket.shutdown(line, socket.SHUT_RDWR)
