"""Finds what a user means by a name: a record's key or id, or any GUID that the log knows."""

from typing import NamedTuple, TypeVar

from gisrelay.application.claims import ERASED, id_claim
from gisrelay.application.queries.filters import Where, one_record, selections
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import DamagedStreamError, NotFoundError
from gisrelay.domain.message.events import Created
from gisrelay.domain.message.state import Message
from gisrelay.domain.record.events import Submitted
from gisrelay.domain.record.ids import RECORD_ID
from gisrelay.domain.record.state import Record
from gisrelay.domain.transport_guid import stem
from gisrelay.domain.values import GUID

_Aggregate = TypeVar("_Aggregate", Record, Message)


class Found(NamedTuple):
    """The stream that a name leads to, which is a record's or a message's."""

    stream: str
    is_record: bool

    def only_record(self) -> str:
        """Return the stream. Raises `NotFoundError` if it is a message's."""
        if not self.is_record:
            raise NotFoundError(f"{self.stream} is a message; name one of its records")
        return self.stream


def find(uow: UnitOfWork, name: str, where: Where) -> Found:
    """Return the record or message that a name means. Raises `NotFoundError`.

    A key is tried first. A TransportGUID or a GIS id names its record, even an erased one.
    """
    wanted = selections(uow, name, where)
    if row := one_record(name, [row for each in wanted for row in uow.tx.records.select(each)]):
        return Found(row.record, is_record=True)

    guid = str(name).strip().lower()
    # A bill's id is no GUID, and its case counts.
    by_id = uow.tx.claims.claimants(id_claim(str(name).strip()))
    own_id = [guid] if RECORD_ID.fullmatch(guid) else []
    by_stem = uow.tx.messages.known_as(stem(guid)) if GUID.fullmatch(guid) else None
    candidates = _candidates(uow, guid) if GUID.fullmatch(guid) else [*by_id, *own_id]
    for stream in filter(None, [*candidates, by_stem]):
        first = _first_event(uow, stream)
        if first is None or not any(each.org in (None, first.org) for each in wanted):
            continue
        if isinstance(first, Created):
            for entry in first.entries:
                if entry.transport_guid == guid:
                    return Found(entry.record, is_record=True)
        if stream in candidates:
            return Found(stream, is_record=isinstance(first, Submitted))
    raise NotFoundError(f"there is no record with the key {name!r}, and nothing with that GUID")


def _candidates(uow: UnitOfWork, guid: str) -> list[str]:
    """Return the streams that a GUID may name: its own, a message's, or a claiming record's."""
    claims = uow.tx.claims
    message = uow.tx.messages.known_as(guid)
    owners = [*claims.claimants(id_claim(guid)), *claims.claimants(ERASED + guid)]
    return [guid, *filter(None, [message]), *owners]


def _first_event(uow: UnitOfWork, stream: str) -> Submitted | Created | None:
    """Return the event that began a record or a message, unless that is outside the limit."""
    allows = uow.ports.limit.allows
    try:
        first = next((recorded.event for recorded in uow.tx.log.read(stream)), None)
    except DamagedStreamError:
        # To report the damage would tell that another organisation has this id.
        if allows(row.org if (row := uow.tx.records.get(stream)) else None):
            raise
        return None
    return first if isinstance(first, Submitted | Created) and allows(first.org) else None


def load(uow: UnitOfWork, stream: str, kind: type[_Aggregate]) -> _Aggregate:
    """Load the record or message of a stream that a user named. Raises `NotFoundError`."""
    is_there = _first_event(uow, stream) if uow.ports.limit.is_set else uow.tx.log.version(stream)
    if not is_there or not isinstance(state := uow.restore(stream), kind):
        raise NotFoundError(f"there is no {kind.__name__.lower()} with the id {stream}")
    return state
