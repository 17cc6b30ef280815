"""Finds the records that have long waited for a parent which nobody has submitted."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice

from gisrelay.application.ports.console_queries import Group
from gisrelay.application.ports.work import JobSuspension
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.timing import DAY_SECONDS

PATIENCE_SECONDS = DAY_SECONDS
"""A month may be submitted in any order, so a parent that is missing at first is no trouble."""

_NAMED = 5
_LOOKED_AT = 500


@dataclass(frozen=True, slots=True)
class Orphan:
    """A record that has been pending `since` that time, because its parent was never submitted."""

    org: str
    operation: str
    key: str
    parent_operation: str
    parent_key: str
    since: datetime


def orphans(uow: UnitOfWork, org: str | None) -> list[Orphan]:
    """Return the few that have waited longest, for each organisation and operation."""
    groups = (Group(JobSuspension.RECORD, op, each) for each, op, _ in uow.tx.work.sleepers(org))
    return [orphan for group in groups for orphan in islice(_among(uow, group), _NAMED)]


def _among(uow: UnitOfWork, group: Group) -> Iterator[Orphan]:
    """Yield the orphans among the first records of a group that waits for parents."""
    records = uow.tx.records
    for member in uow.tx.console_queries.suspended(group, None, _LOOKED_AT):
        child = records.get(member.subject)
        if child is None or uow.now - child.since < PATIENCE_SECONDS:
            continue
        parent = uow.tx.work.awaited(member.subject)
        if not (parent and parent.operation and parent.key):
            continue
        if records.find(child.org, parent.operation, parent.key) is None:
            since = datetime.fromtimestamp(child.since, UTC)
            yield Orphan(child.org, child.operation, child.key, parent.operation, parent.key, since)
