"""What the relay needs of a worker, on whichever runtime."""

from typing import Protocol


class Running(Protocol):
    """A worker that has been started."""

    def wake(self) -> None: ...

    def wait(self, timeout_seconds: float | None = None) -> bool: ...

    def stop(self) -> None: ...


class StartWorker(Protocol):
    """Starts a worker on the relay's ports. With a `focus`, it runs that export alone."""

    def __call__(self, *, until_idle: bool, focus: str | None = None) -> Running: ...
