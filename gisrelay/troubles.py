"""Groups of records that one cause holds up, and which of them an operator saw at some moment."""

from collections.abc import Iterator, Sequence

from gisrelay.actors import causes
from gisrelay.actors.ports import Ports
from gisrelay.actors.ports.oversight import Group, Mark, Member
from gisrelay.actors.ports.work import Holdup
from gisrelay.actors.turn import Turn, reading
from gisrelay.domain.message.state import Message
from gisrelay.domain.record.state import Record
from gisrelay.history import states

_MEMBERS_PER_READ = 500


def members(
    turn: Turn, group: Group, after: Member | None, limit: int, mark: Mark | None = None
) -> Sequence[Member]:
    """A page of a group as it is now, less the jobs that were held up after the `mark`."""
    if group.cause in list(Holdup):
        return turn.tx.oversight.held(group, after, limit, mark)
    return turn.tx.oversight.troubled(group, after, limit)


def pages(ports: Ports, group: Group) -> Iterator[Sequence[Member]]:
    """The whole group. No transaction stays open in between."""
    after = None
    while True:
        with reading(ports) as turn:
            page = members(turn, group, after, _MEMBERS_PER_READ)
        if not page:
            return
        yield page
        after = page[-1]


def records_behind(turn: Turn, subject: str) -> list[Record]:
    """The record itself, or those that wait for the message."""
    state = turn.restore(subject)
    if isinstance(state, Message):
        carried = ((turn.record(each.record), each.item) for each in state.created.entries)
        return [record for record, item in carried if record.awaits(item, subject)]
    return [state] if isinstance(state, Record) else []


def is_as_it_was(turn: Turn, record: Record, mark: Mark) -> bool:
    """Whether its items, status and cause have been the same ever since the mark."""
    if turn.tx.log.positions(record.id)[-1] <= mark.position:
        return True
    if record.erased:
        return False
    past = list(states(turn, record.id))
    seen = sum(position <= mark.position for position, _, _ in past)
    looks = {
        (
            len(each.items),
            len(each.unsettled),
            each.shown.number,
            each.shown.status,
            causes.cause(each, turn.vaulted.errors),
        )
        for _, _, each in past[seen - 1 :]
    }
    return seen > 0 and len(looks) == 1
