"""What the relay needs of a worker, on whichever runtime."""

from typing import Protocol


class Running(Protocol):
    """A worker that has been started."""

    def wake(self) -> None:
        """Have the worker look for due jobs now."""

    def wait(self, timeout_seconds: float | None = None) -> bool:
        """Wait for the worker to end, and return whether it has."""

    def stop(self) -> None:
        """Stop the worker. The next one takes up whatever was in progress."""


class StartWorker(Protocol):
    """Starts a worker on the relay's ports. With a `focus`, it runs that export alone."""

    def __call__(self, *, until_idle: bool, focus: str | None = None) -> Running: ...
