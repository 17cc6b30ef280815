"""Hands a worker's connections to the calls that have been started, in the order of their starts.

Starting a call takes a commit, and a connection would be idle meanwhile. So while GIS answers
quickly, the supervisor starts more calls than there are connections, and those wait here.
"""

from gisrelay.application.ports.gateway import Answer
from gisrelay.domain.replies import Failure

MAX_WAIT_SECONDS = 1.0
"""A call that has waited this long is given up, or it could leave long after a pause began."""

NONE_CAME_FREE = Answer(failure=Failure.UNREACHABLE, reason="every connection stayed busy")


def has_one_for(free: int, *, holds_any: bool) -> bool:
    """Return whether an organisation may take one of the free connections.

    The last is kept for a newcomer, or one owner's hung calls would delay all.
    """
    return free > holds_any


class Connections:
    """Says which calls hold a connection. The runtime asks it, so no call waits for a tick."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._holders: dict[str, str] = {}  # both give each subject's organisation
        self._waiting: dict[str, str] = {}

    def holds(self, subject: str) -> bool:
        """Return whether the subject's call may leave."""
        return subject in self._holders

    def ask(self, subject: str, org: str) -> None:
        """Give a connection to a new call, now or as soon as it is the call's turn."""
        (self._holders if self._has_one_for(org) else self._waiting)[subject] = org

    def give_back(self, subject: str) -> list[str]:
        """End a call's wait or take its connection, and return the calls that now get one."""
        self._holders.pop(subject, None)
        self._waiting.pop(subject, None)
        served = []
        for waiting, org in list(self._waiting.items()):
            if len(self._holders) == self._count:
                break
            if self._has_one_for(org):
                self._holders[waiting] = self._waiting.pop(waiting)
                served.append(waiting)
        return served

    def _has_one_for(self, org: str) -> bool:
        free = self._count - len(self._holders)
        return has_one_for(free, holds_any=org in self._holders.values())
