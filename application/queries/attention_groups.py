"""Groups of records that one cause holds up, and which of them an operator saw at some moment."""

from collections.abc import Iterator, Sequence

from gisrelay.application import attention
from gisrelay.application.ports import Ports
from gisrelay.application.ports.console_queries import Group, Mark, Member
from gisrelay.application.ports.work import Holdup
from gisrelay.application.queries.history import states
from gisrelay.application.unit_of_work import UnitOfWork, read_unit
from gisrelay.domain.message.state import Message
from gisrelay.domain.record.state import Record

_MEMBERS_PER_READ = 500


def members(
    uow: UnitOfWork, group: Group, after: Member | None, limit: int, mark: Mark | None = None
) -> Sequence[Member]:
    """A page of a group as it is now, less the jobs that were held up after the `mark`."""
    if group.cause in list(Holdup):
        return uow.tx.console_queries.held(group, after, limit, mark)
    return uow.tx.console_queries.troubled(group, after, limit)


def pages(ports: Ports, group: Group) -> Iterator[Sequence[Member]]:
    """The whole group. No transaction stays open in between."""
    after = None
    while True:
        with read_unit(ports) as uow:
            page = members(uow, group, after, _MEMBERS_PER_READ)
        if not page:
            return
        yield page
        after = page[-1]


def records_behind(uow: UnitOfWork, subject: str) -> list[Record]:
    """The record itself, or those that wait for the message."""
    state = uow.restore(subject)
    if isinstance(state, Message):
        carried = ((uow.record(each.record), each.item) for each in state.created.entries)
        return [record for record, item in carried if record.awaits(item, subject)]
    return [state] if isinstance(state, Record) else []


def is_as_it_was(uow: UnitOfWork, record: Record, mark: Mark) -> bool:
    """Whether its items, status and cause have been the same ever since the mark."""
    if uow.tx.log.positions(record.id)[-1] <= mark.position:
        return True
    if record.erased:
        return False
    past = list(states(uow, record.id))
    seen = sum(position <= mark.position for position, _, _ in past)
    looks = {
        (
            len(each.items),
            len(each.unsettled),
            each.shown.number,
            each.shown.status,
            attention.cause(each, uow.vault.errors),
        )
        for _, _, each in past[seen - 1 :]
    }
    return seen > 0 and len(looks) == 1
