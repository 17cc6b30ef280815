"""How an item moves on, given what the host, an export or an import brought."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple, assert_never

from gisrelay.domain.content import Content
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
    Questioned,
    ReadFailed,
    Requeued,
    RequeueReason,
    Settled,
    Status,
    Submitted,
)
from gisrelay.domain.record.state import IN_DOUBT, Item, Phase, Record
from gisrelay.domain.values import Ref

MAX_TRIES = 5
"""How many messages GIS may finish without storing an item before the item is rejected."""

_READS_BEFORE_ASKING = 3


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
    Finding.LOST_VERSION: {Doubt.CLOSED: Ruling.OPERATOR, Doubt.OPEN: Ruling.OPERATOR},
    Finding.OTHER: {Doubt.CLOSED: Ruling.OPERATOR, Doubt.OPEN: Ruling.OPERATOR},
}


def is_repeat(
    record: Record, latest: Content, submitted: Content, *, restated: bool = False
) -> bool:
    """Whether submitting costs nothing. `latest` is the content of the record's latest item.

    The submitted content may differ from that, and yet have only `restated` it.
    """
    if submitted.adopt:
        return bool(record.current or (record.live_id and not record.overtaken))
    cancelled = record.latest.status is Status.CANCELLED
    return (restated or latest == submitted) and not cancelled and not record.overtaken


class Stored(NamedTuple):
    """The ids of a row that holds an item. Some kinds of row have none, and some must."""

    gis_id: str | None = None
    ids: Ref | None = None
    needs_id: bool = True


def submit(record: Record | None, submitted: Submitted) -> list[Event]:
    """Add an item. Of those that have not left, the newest wins."""
    if record and record.blocker and submitted.ends:  # the mended ending cannot wait behind them
        return [submitted, *map(superseded, record.unsettled)]
    amends = submitted.amends or submitted.repeats
    return [submitted, *map(superseded, replaced_by(record, amends=amends))]


def replaced_by(record: Record | None, *, amends: bool) -> Sequence[Item]:
    """What a new item makes needless: those that wait, back to the last that ends a row."""
    found: list[Item] = []
    for item in reversed(record.unsettled if record and not amends else []):
        if item.submitted.ends or not item.can_be_dropped:
            break
        found.insert(0, item)
    return found


def on_snapshot(record: Record, checked: Checked, ids: Ref | None, *, adopt: bool) -> list[Event]:
    """Adopt the row that GIS holds, or refuse to guess between rows."""
    item = record.item(checked.item)
    if checked.finding in (Finding.SEVERAL, Finding.TAKEN):
        return [checked, rejected(item, Basis.SNAPSHOT, checked.finding)]
    if checked.finding is Finding.NOTHING and (
        adopt or (item.submitted.amends and not checked.gis_id)
    ):
        return [checked, rejected(item, Basis.SNAPSHOT, Finding.NO_ROW)]
    if adopt or (checked.finding is Finding.OURS and record.gis_id is None):
        basis = Basis.ADOPTION if adopt else Basis.SNAPSHOT
        return [checked, _accepted(item, basis, Stored(checked.gis_id, ids))]
    return [checked]


def read_again_or_ask(item: Item, message: str, finding: Finding) -> Event:
    """Discard a snapshot that lacks something, or ask an operator if several have lacked it."""
    if item.reads.misses + 1 < _READS_BEFORE_ASKING:
        return ReadFailed(item.number, message, missed=True)
    return Questioned(item.number, message, finding)


def on_unusable(item: Item, basis: Basis, errors: Ref | None) -> Event:
    """GIS will not export what the item is about, or a reference leads nowhere."""
    if item.may_be_stored or item.phase in IN_DOUBT:
        return Escalated(item.number, Finding.NOT_COVERED)
    return Settled(item.number, Status.REJECTED, basis, errors=errors)


def on_damage(item: Item) -> list[Event]:
    """The item's stored content cannot be read, so it can be neither sent nor looked for."""
    unread = [ReadFailed(item.number, export)] if (export := item.awaited_read) else []
    if item.phase in IN_DOUBT:
        return [*unread, Escalated(item.number, Finding.DAMAGED)]
    return [*unread, rejected(item, Basis.DAMAGE, Finding.DAMAGED)]


def on_verdict(
    record: Record,
    item: Item,
    verdict: Verdict,
    *,
    stored: Stored,
    errors: Ref | None,
    batch_size: int,
) -> list[Event]:
    """Apply what the finished import said of the item."""
    half = (batch_size + 1) // 2 if batch_size > 1 else None
    stored = stored._replace(gis_id=stored.gis_id or item.target)
    if verdict is Verdict.ENDED:
        verdict = Verdict.ACCEPTED if item.submitted.ends else Verdict.REJECTED
    doubted = Doubted(item.number, item.message, Doubt.CLOSED, errors=errors)
    match verdict:
        case Verdict.ACCEPTED if stored.gis_id or not stored.needs_id:
            return [_accepted(item, Basis.RESULT, stored)]
        case Verdict.DENIED:
            return requeue(record, item, RequeueReason.DENIED)
        case Verdict.MALFORMED if half:
            return requeue(record, item, RequeueReason.SPLIT, half)
        case Verdict.EXISTS if item.submitted.export:
            return _doubt(item, replace(doubted, again=False, said=Status.REJECTED))
        case Verdict.REJECTED | Verdict.MALFORMED | Verdict.EXISTS if not item.may_be_stored:
            return [Settled(item.number, Status.REJECTED, Basis.RESULT, errors=errors)]
        case Verdict.ACCEPTED:  # but under which id?
            return _doubt(item, replace(doubted, again=False, said=Status.ACCEPTED))
        case Verdict.INTERRUPTED:
            return _doubt(item, doubted)
        case Verdict.SPOILED if half:
            return _doubt(item, replace(doubted, batch_limit=half))
        case _:
            return _doubt(item, replace(doubted, again=False))


def on_timeout(item: Item) -> list[Event]:
    """The import may still run. A doubt that is open already keeps its schedule."""
    doubted = Doubted(item.number, item.message, Doubt.OPEN)
    return _doubt(item, doubted) if item.phase is Phase.IN_FLIGHT else []


def on_restore(item: Item, *, may_hang: bool, sent_up_to: int = 0) -> list[Event]:
    """The log has lost its end, in which the item may have been sent."""
    if item.phase in (Phase.ESCALATED, Phase.SETTLED):
        return []
    was_open = item.phase in IN_DOUBT and item.doubted and item.doubted.doubt is Doubt.OPEN
    doubt = Doubt.OPEN if may_hang or was_open else Doubt.CLOSED
    return _doubt(item, Doubted(item.number, item.message, doubt, sent_up_to=sent_up_to))


def on_overtaken(record: Record, *, may_hang: bool, sent_up_to: int) -> list[Event]:
    """A lost item may have changed anything, even the natural key, so no read-back can decide."""
    if (item := record.current) is None:
        return [Overtaken()]
    doubt = Doubt.OPEN if may_hang else Doubt.CLOSED
    doubted = Doubted(item.number, None, doubt, sent_up_to=sent_up_to)
    return [Overtaken(), doubted, Escalated(item.number, Finding.LOST_VERSION)]


def on_read_back(record: Record, checked: Checked, ids: Ref | None) -> list[Event]:
    """Rule on a doubt by the `READ_BACK` table."""
    item = record.item(checked.item)
    doubted = item.doubted
    assert doubted is not None, "only a doubted item is read back"
    again = doubted.again and item.lost_tries + 1 < MAX_TRIES

    ruling = READ_BACK[checked.finding][doubted.doubt]
    if doubted.said is Status.ACCEPTED and ruling is Ruling.NOT_STORED:
        return [checked, _accepted(item, Basis.RESULT, Stored())]
    if doubted.said is Status.REJECTED and ruling is Ruling.UNPROVEN and not item.target:
        again = item.lost_tries + 1 < MAX_TRIES  # the row that was in the way takes an update
    if doubted.said is Status.REJECTED and ruling is not Ruling.ACCEPT:
        ruling = Ruling.NOT_STORED
    if record.overtaken and ruling in (Ruling.NOT_STORED, Ruling.UNPROVEN):
        return [checked, Escalated(item.number, Finding.LOST_VERSION)]
    match ruling:
        case Ruling.ACCEPT:
            return [checked, _accepted(item, Basis.READ_BACK, Stored(checked.gis_id, ids))]
        case Ruling.PROVES_NOTHING:
            return [checked]
        case Ruling.NOT_STORED if again:
            reason = RequeueReason.SPLIT if doubted.batch_limit else RequeueReason.NOT_STORED
            return [checked, *requeue(record, item, reason, doubted.batch_limit)]
        case Ruling.NOT_STORED:
            return [checked, rejected(item, Basis.READ_BACK, checked.finding, doubted.errors)]
        case Ruling.UNPROVEN if again:
            return [checked, Requeued(item.number, RequeueReason.UNPROVEN, doubted.batch_limit)]
        case Ruling.UNPROVEN | Ruling.OPERATOR:
            return [checked, Escalated(item.number, checked.finding)]
        case _:
            assert_never(ruling)


def requeue(
    record: Record, item: Item, reason: RequeueReason, batch_limit: int | None = None
) -> list[Event]:
    """Start over with an item that its message did not store, unless a newer one replaces it."""
    requeued = Requeued(item.number, reason, batch_limit)
    following = [each.submitted for each in record.unsettled[1:2]]
    replaced = any(not (each.amends or each.repeats) for each in following)
    if replaced and not item.submitted.ends and not item.may_be_stored:
        return [requeued, superseded(item)]
    return [requeued]


def unreadable(item: Item) -> list[Event]:
    """What follows a doubt that no export can settle."""
    return [] if item.submitted.export else [Escalated(item.number, Finding.NO_RECIPE)]


def rejected(item: Item, basis: Basis, finding: Finding, errors: Ref | None = None) -> Event:
    """A rejection of ours, unless an earlier message may have stored the item."""
    if item.may_be_stored:
        return Escalated(item.number, finding)
    return Settled(item.number, Status.REJECTED, basis, errors=errors, finding=finding)


def superseded(item: Item) -> Settled:
    """The end of an item that a newer one replaces."""
    return Settled(item.number, Status.SUPERSEDED, Basis.NEWER_ITEM)


def _accepted(item: Item, basis: Basis, stored: Stored) -> Settled:
    return Settled(item.number, Status.ACCEPTED, basis, stored.gis_id, ids=stored.ids)


def _doubt(item: Item, doubted: Doubted) -> list[Event]:
    return [doubted, *unreadable(item)]
