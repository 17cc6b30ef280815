"""Puts off the refusal of a reference for a while, since a month's files come in any order."""

from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.record.state import Record
from gisrelay.domain.values import Instant


class TooEarlyToRefuseError(Exception):
    """Nothing has the number or name, but its record may be in a file that is still to come."""

    def __init__(self, until: Instant) -> None:
        super().__init__(until)
        self.until = until


def wait_for_the_rest(uow: UnitOfWork, child: Record | None) -> None:
    """Raise `TooEarlyToRefuseError` while the parent may yet come. A retry gets no more time."""
    if child is None:
        return
    content = child.shown.submitted.content
    first = next(item for item in child.items if item.submitted.content == content)
    if uow.now < (until := first.submitted_at + uow.ports.timing.grace):
        raise TooEarlyToRefuseError(until)
