"""Finds the records that have long waited for a parent which nobody has submitted."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice

from gisrelay.actors.ports.oversight import Group
from gisrelay.actors.ports.work import Holdup
from gisrelay.actors.turn import Turn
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


def orphans(turn: Turn, org: str | None) -> list[Orphan]:
    """Return the few that have waited longest, for each organisation and operation."""
    groups = (Group(Holdup.RECORD, op, each) for each, op, _ in turn.tx.work.sleepers(org))
    return [orphan for group in groups for orphan in islice(_among(turn, group), _NAMED)]


def _among(turn: Turn, group: Group) -> Iterator[Orphan]:
    records = turn.tx.records
    for member in turn.tx.oversight.held(group, None, _LOOKED_AT):
        child = records.get(member.subject)
        if child is None or turn.now - child.since < PATIENCE_SECONDS:
            continue
        parent = turn.tx.work.awaited(member.subject)
        if not (parent and parent.operation and parent.key):
            continue
        if records.find(child.org, parent.operation, parent.key) is None:
            since = datetime.fromtimestamp(child.since, UTC)
            yield Orphan(child.org, child.operation, child.key, parent.operation, parent.key, since)
