"""Finds records whose jobs would sleep for one another in a circle."""

from itertools import pairwise

from gisrelay.application.ports.work import Awaited
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.record.state import Record


def closed_by(uow: UnitOfWork, record: Record, awaited: Awaited | None) -> list[str]:
    """Return the circle that the record would close by sleeping, or nothing if there is none.

    Each record in it waits for the next, and the last is the record itself.
    """
    passed: list[str] = []
    while awaited and awaited.operation and awaited.key:
        stream = uow.tx.records.find(record.org, awaited.operation, awaited.key)
        if stream is None or stream in passed:
            break
        passed.append(stream)
        if stream == record.id:
            return passed
        awaited = uow.tx.work.awaited(stream)
    return []


def wait_for_a_child(uow: UnitOfWork, circle: list[str]) -> Awaited | None:
    """Return the wait in a circle that can give way: that of a parent for an earlier child."""
    for waiting, awaited in pairwise(map(uow.record, circle)):
        # Only that wait is of a record whose references are followed, for one whose are not.
        if awaited.shown.is_unlinked and not waiting.shown.is_unlinked:
            return uow.tx.work.awaited(waiting.id)
    return None
