"""How an item moves on, given what the host, an export or an import brought."""

from enum import Enum, auto
from typing import assert_never

from gisrelay.domain.message.events import Verdict
from gisrelay.domain.record.events import (
    Basis,
    Checked,
    Doubt,
    Doubted,
    Escalated,
    Event,
    Finding,
    Overtaken,
    Requeued,
    Setback,
    Settled,
    Status,
    Submitted,
)
from gisrelay.domain.record.state import IN_DOUBT, Item, Phase, Record
from gisrelay.domain.values import Content, Ref

MAX_TRIES = 5
"""How many messages GIS may finish without storing an item before the item is rejected."""


class Ruling(Enum):
    """What a read-back decides."""

    ACCEPT = auto()
    NOT_STORED = auto()  # a new message, or a rejection if another try is pointless
    UNPROVEN = auto()  # a new message, which updates the same row
    PROVES_NOTHING = auto()
    OPERATOR = auto()


READ_BACK: dict[Finding, dict[Doubt, Ruling]] = {
    Finding.OURS: {Doubt.CLOSED: Ruling.ACCEPT, Doubt.OPEN: Ruling.ACCEPT},
    Finding.OURS_AS_BEFORE: {Doubt.CLOSED: Ruling.ACCEPT, Doubt.OPEN: Ruling.PROVES_NOTHING},
    Finding.OURS_IN_PART: {Doubt.CLOSED: Ruling.UNPROVEN, Doubt.OPEN: Ruling.PROVES_NOTHING},
    Finding.NOTHING: {Doubt.CLOSED: Ruling.NOT_STORED, Doubt.OPEN: Ruling.PROVES_NOTHING},
    Finding.AS_BEFORE: {Doubt.CLOSED: Ruling.NOT_STORED, Doubt.OPEN: Ruling.PROVES_NOTHING},
    Finding.NOT_COVERED: {Doubt.CLOSED: Ruling.OPERATOR, Doubt.OPEN: Ruling.PROVES_NOTHING},
    Finding.SEVERAL: {Doubt.CLOSED: Ruling.OPERATOR, Doubt.OPEN: Ruling.OPERATOR},
    Finding.OTHER: {Doubt.CLOSED: Ruling.OPERATOR, Doubt.OPEN: Ruling.OPERATOR},
}


def is_repeat(record: Record, latest: Content, submitted: Content) -> bool:
    """Whether submitting costs nothing. `latest` is the content of the record's latest item."""
    cancelled = record.items[-1].status is Status.CANCELLED
    return latest == submitted and not cancelled and not record.overtaken


def submit(record: Record | None, submitted: Submitted) -> list[Event]:
    """Add an item. Of those that have not left, the newest wins."""
    older = record.unsettled if record else []
    return [submitted, *(_superseded(item) for item in older if item.can_be_dropped)]


def on_snapshot(record: Record, checked: Checked) -> list[Event]:
    """Adopt the row that GIS holds, or refuse to guess between rows."""
    item = record.item(checked.item)
    if checked.finding in (Finding.SEVERAL, Finding.TAKEN):
        return [checked, _rejected(item, Basis.SNAPSHOT, checked.finding)]
    if checked.finding is Finding.OURS and record.gis_id is None:
        return [checked, Settled(item.number, Status.ACCEPTED, Basis.SNAPSHOT, checked.gis_id)]
    return [checked]


def on_unusable_house(item: Item, errors: Ref | None) -> Event:
    """GIS will not export the house, so the item cannot be sent safely."""
    if item.may_be_stored:
        return Escalated(item.number, Finding.NOT_COVERED)
    return Settled(item.number, Status.REJECTED, Basis.SNAPSHOT, errors=errors)


def on_verdict(
    record: Record,
    item: Item,
    verdict: Verdict,
    *,
    gis_id: str | None,
    errors: Ref | None,
    batch_size: int,
) -> list[Event]:
    """Apply what the finished import said of the item."""
    half = (batch_size + 1) // 2 if batch_size > 1 else None
    match verdict:
        case Verdict.ACCEPTED if row := gis_id or item.target:
            return [Settled(item.number, Status.ACCEPTED, Basis.RESULT, row)]
        case Verdict.DENIED:
            return requeue(record, item, Setback.DENIED)
        case Verdict.MALFORMED if half:
            return requeue(record, item, Setback.SPLIT, half)
        case Verdict.REJECTED | Verdict.MALFORMED if not item.may_be_stored:
            return [Settled(item.number, Status.REJECTED, Basis.RESULT, errors=errors)]
        case Verdict.ACCEPTED | Verdict.INTERRUPTED:  # accepted, but under which id?
            return [_doubted(item, Doubt.CLOSED, errors)]
        case Verdict.SPOILED if half:
            return [_doubted(item, Doubt.CLOSED, errors, batch_limit=half)]
        case Verdict.REJECTED | Verdict.MALFORMED | Verdict.SPOILED | Verdict.FAILED:
            return [_doubted(item, Doubt.CLOSED, errors, again=False)]
        case _:
            assert_never(verdict)


def on_timeout(item: Item) -> list[Event]:
    """The import may still run. A doubt that is open already keeps its schedule."""
    return [_doubted(item, Doubt.OPEN, None)] if item.phase is Phase.IN_FLIGHT else []


def on_restore(item: Item, *, may_hang: bool) -> list[Event]:
    """The log has lost its end, in which the item may have been sent."""
    if item.phase in (Phase.ESCALATED, Phase.SETTLED):
        return []
    was_open = item.phase in IN_DOUBT and item.doubted and item.doubted.doubt is Doubt.OPEN
    doubt = Doubt.OPEN if may_hang or was_open else Doubt.CLOSED
    return [Doubted(item.number, item.message, doubt)]


def on_overtaken(record: Record, *, may_hang: bool) -> list[Event]:
    """A lost item may have changed anything, even the natural key, so no read-back can decide."""
    if (item := record.current) is None:
        return [Overtaken()]
    doubted = Doubted(item.number, None, Doubt.OPEN if may_hang else Doubt.CLOSED)
    return [Overtaken(), doubted, Escalated(item.number, Finding.LOST_VERSION)]


def on_read_back(record: Record, checked: Checked) -> list[Event]:
    """Rule on a doubt by the `READ_BACK` table."""
    item = record.item(checked.item)
    doubted = item.doubted
    assert doubted is not None, "only a doubted item is read back"
    again = doubted.again and item.lost_tries + 1 < MAX_TRIES

    ruling = READ_BACK[checked.finding][doubted.doubt]
    match ruling:
        case Ruling.ACCEPT:
            return [checked, Settled(item.number, Status.ACCEPTED, Basis.READ_BACK, checked.gis_id)]
        case Ruling.PROVES_NOTHING:
            return [checked]
        case Ruling.NOT_STORED if again:
            setback = Setback.SPLIT if doubted.batch_limit else Setback.NOT_STORED
            return [checked, *requeue(record, item, setback, doubted.batch_limit)]
        case Ruling.NOT_STORED:
            return [checked, _rejected(item, Basis.READ_BACK, checked.finding, doubted.errors)]
        case Ruling.UNPROVEN if again:
            return [checked, Requeued(item.number, Setback.UNPROVEN, doubted.batch_limit)]
        case Ruling.UNPROVEN | Ruling.OPERATOR:
            return [checked, Escalated(item.number, checked.finding)]
        case _:
            assert_never(ruling)


def requeue(
    record: Record, item: Item, setback: Setback, batch_limit: int | None = None
) -> list[Event]:
    """Start over with an item that its message did not store, unless a newer one waits."""
    requeued = Requeued(item.number, setback, batch_limit)
    if len(record.unsettled) > 1 and not item.may_be_stored:
        return [requeued, _superseded(item)]
    return [requeued]


def _doubted(
    item: Item,
    doubt: Doubt,
    errors: Ref | None,
    *,
    again: bool = True,
    batch_limit: int | None = None,
) -> Doubted:
    assert item.message is not None, "only a sent item is doubted"
    return Doubted(item.number, item.message, doubt, again, batch_limit, errors)


def _rejected(item: Item, basis: Basis, finding: Finding, errors: Ref | None = None) -> Event:
    if item.may_be_stored:
        return Escalated(item.number, finding)
    return Settled(item.number, Status.REJECTED, basis, errors=errors, finding=finding)


def _superseded(item: Item) -> Settled:
    return Settled(item.number, Status.SUPERSEDED, Basis.NEWER_ITEM)
