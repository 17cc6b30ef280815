"""Remembers why a worker cannot write to the database or the marks, for its heartbeat."""

from collections.abc import Callable

from gisrelay.domain.errors import StorageError

_OWN = ""  # the supervisor's own turns, which are about no message


class StorageTrouble:
    """An error stands until the very work that met it succeeds.

    With a full disk, other work may go well: exports need no marks, and small writes may fit.
    """

    def __init__(self) -> None:
        self._errors: dict[str, str] = {}

    @property
    def reason(self) -> str | None:
        """The oldest error that stands."""
        return next(iter(self._errors.values()), None)

    def add(self, error: StorageError, message: str = _OWN) -> None:
        """Note an error of a message's actor, or of the supervisor."""
        self._errors[message] = str(error)

    def clear(self, message: str = _OWN) -> None:
        """Note that a message's actor, or the supervisor, has succeeded."""
        self._errors.pop(message, None)

    def keep_only(self, is_failing: Callable[[str], object]) -> None:
        """Forget the messages that another worker has since carried on with."""
        self._errors = {
            message: error
            for message, error in self._errors.items()
            if message == _OWN or is_failing(message)
        }
