"""Threads that serve one actor after another, since starting one costs more than a turn."""

import threading
from collections.abc import Callable
from queue import Empty, Queue

_IDLE_SECONDS = 1.0


class ThreadPool:
    """Grows to as many as work at once. Unlike an executor's, its threads hold up no exit."""

    def __init__(self) -> None:
        self._idle = threading.Semaphore(0)
        # Not a SimpleQueue, whose timed `get` can wait for ever when several threads call it.
        self._tasks: Queue[Callable[[], None] | None] = Queue()

    def run(self, task: Callable[[], None]) -> None:
        """Begin it at once, on an idle thread or a new one."""
        if not self._idle.acquire(blocking=False):
            threading.Thread(target=self._serve, name="gisrelay-crew", daemon=True).start()
        self._tasks.put(task)

    def dismiss(self) -> None:
        """End the idle threads now. The others end soon after their tasks."""
        while self._idle.acquire(blocking=False):
            self._tasks.put(None)

    def _serve(self) -> None:
        while task := self._next():
            task()
            del task  # which holds a whole reply
            self._idle.release()

    def _next(self) -> Callable[[], None] | None:
        while True:
            try:
                return self._tasks.get(timeout=_IDLE_SECONDS)
            except Empty:
                if self._idle.acquire(blocking=False):  # or a task is on its way to us
                    return None
