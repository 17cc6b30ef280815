"""Decides a record's next events from what the host, an export or an import has brought."""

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
    """What a read-back's finding means for an item in doubt."""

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
    """Return whether a submission repeats the record's latest item, and so needs no new one.

    `latest` is that item's content. The submitted content may differ from it, and yet have only
    `restated` it.
    """
    if submitted.adopt and submitted.pulled:
        return _is_pulled_again(record, latest, submitted)
    if submitted.adopt:
        # Only an adoption is mended by another. If one could follow a version that was sent, the
        # host's next repeat of that version would count as new, and overwrite what staff changed.
        mends = latest.adopt and latest != submitted and record.drift and not record.current
        return not mends and bool(record.current or (record.live_id and not record.overtaken))
    cancelled = record.latest.status is Status.CANCELLED
    return (restated or latest == submitted) and not cancelled and not record.overtaken


def _is_pulled_again(record: Record, latest: Content, pulled: Content) -> bool:
    """Return whether an unedited pulled record adds nothing to what its key has.

    It takes the place of the host's own version only if GIS is known not to hold that.
    """
    is_good = record.latest.status is Status.ACCEPTED and not record.overtaken
    if not (record.current or is_good):
        return False
    if record.gis_id not in (None, record.present_id(pulled.pulled_id)):
        return latest == pulled
    if record.latest.submitted.ends:
        return True
    if latest.adopt or latest.pulled:
        return latest == pulled
    return bool(record.current) or not record.drift


class Stored(NamedTuple):
    """GIS's ids for the row that holds an item. Only some kinds of row must have an id."""

    gis_id: str | None = None
    ids: Ref | None = None
    needs_id: bool = True


def submit(record: Record | None, submitted: Submitted) -> list[Event]:
    """Return the events that add an item, and supersede the unsent items that it replaces."""
    if record and record.blocker and submitted.ends:  # a mended ending must not wait in line
        return [submitted, *map(superseded, record.unsettled)]
    amends = submitted.amends or submitted.repeats
    return [submitted, *map(superseded, replaced_by(record, amends=amends))]


def replaced_by(record: Record | None, *, amends: bool) -> Sequence[Item]:
    """Return the waiting items that a new one makes needless, back to the last ending."""
    found: list[Item] = []
    for item in reversed(record.unsettled if record and not amends else []):
        if item.submitted.ends or not item.can_be_dropped:
            break
        found.insert(0, item)
    return found


def on_snapshot(
    record: Record, checked: Checked, ids: Ref | None, *, adopt: bool, is_held: bool = False
) -> list[Event]:
    """Return the events of a whole snapshot. The item is readied, accepted unsent, or rejected.

    It is rejected rather than guess between rows, or if it has no row to change or adopt.
    """
    item = record.item(checked.item)
    if checked.finding in (Finding.SEVERAL, Finding.TAKEN):
        return [checked, rejected(item, Basis.SNAPSHOT, checked.finding)]
    if checked.finding is Finding.NOTHING and (
        adopt or (item.submitted.amends and not checked.gis_id)
    ):
        return [checked, rejected(item, Basis.SNAPSHOT, Finding.NO_ROW)]
    if adopt or is_held or needs_no_import(record, item, checked.finding):
        basis = Basis.ADOPTION if adopt else Basis.SNAPSHOT
        return [checked, _accepted(item, basis, Stored(checked.gis_id, ids))]
    return [checked]


def needs_no_import(record: Record, item: Item, finding: Finding) -> bool:
    """Return whether a snapshot's finding is enough to accept the item unsent.

    GIS has accepted all of a forced item before, so the fields that can be compared decide. An
    ending that has an import of its own may be refused for a row that has ended already.
    """
    if item.submitted.forced and not item.may_be_stored:
        return finding in (Finding.OURS, Finding.OURS_IN_PART)
    return finding is Finding.OURS and (record.gis_id is None or bool(item.submitted.sent_as))


def can_be_forced(record: Record) -> bool:
    """Return whether the record's latest item may be submitted again although it is unchanged.

    One that an operator declared rejected may not, since its first message may yet land.
    """
    settled = record.latest.settled
    if record.current or settled is None:
        return False
    return (settled.status, settled.basis) != (Status.REJECTED, Basis.OPERATOR)


def read_again_or_ask(item: Item, message: str, finding: Finding) -> Event:
    """Discard a snapshot that lacks something, or ask an operator if several have lacked it."""
    if item.reads.misses + 1 < _READS_BEFORE_ASKING:
        return ReadFailed(item.number, message, missed=True)
    return Questioned(item.number, message, finding)


def on_unusable(item: Item, basis: Basis, errors: Ref | None) -> Event:
    """Reject an item that GIS will not export, or whose reference leads nowhere.

    An item that GIS may have stored goes to an operator instead.
    """
    if item.may_be_stored or item.phase in IN_DOUBT:
        return Escalated(item.number, Finding.NOT_COVERED)
    return Settled(item.number, Status.REJECTED, basis, errors=errors)


def on_damage(item: Item) -> list[Event]:
    """Reject an item whose stored content is unreadable, or escalate it if it is in doubt."""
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
    """Return the events that follow from what a finished import said of the item."""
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
        case Verdict.ACCEPTED:  # GIS did not give the row's id
            return _doubt(item, replace(doubted, again=False, said=Status.ACCEPTED))
        case Verdict.INTERRUPTED:
            return _doubt(item, doubted)
        case Verdict.SPOILED if half:
            return _doubt(item, replace(doubted, batch_limit=half))
        case _:
            return _doubt(item, replace(doubted, again=False))


def look_for_a_successor(item: Item, verdict: Verdict) -> list[Event]:
    """Requeue, once, an ending whose row has ended since its snapshot.

    Staff may have corrected the row, which then lives on under a new id. A new snapshot shows that.
    """
    was_live = item.snapshot is not None and item.snapshot.finding is not Finding.OURS
    is_news = verdict is Verdict.ENDED and was_live and item.found_ended_at is None
    return [Requeued(item.number, RequeueReason.ENDED)] if is_news and item.submitted.ends else []


def on_timeout(item: Item) -> list[Event]:
    """Open a doubt for an item whose import timed out. An existing doubt keeps its schedule."""
    doubted = Doubted(item.number, item.message, Doubt.OPEN)
    return _doubt(item, doubted) if item.phase is Phase.IN_FLIGHT else []


def on_restore(
    item: Item, *, may_hang: bool, sent_up_to: int = 0, marked: bool = False
) -> list[Event]:
    """Doubt an item that may have been sent in the part of the log that a restore lost."""
    if item.phase in (Phase.ESCALATED, Phase.SETTLED):
        return []
    was_open = item.phase in IN_DOUBT and item.doubted and item.doubted.doubt is Doubt.OPEN
    doubt = Doubt.OPEN if may_hang or was_open else Doubt.CLOSED
    doubted = Doubted(item.number, item.message, doubt, sent_up_to=sent_up_to, marked=marked)
    return _doubt(item, doubted)


def on_overtaken(record: Record, *, may_hang: bool, sent_up_to: int, marked: bool) -> list[Event]:
    """Note that a restore lost a later item, and hand the current one to an operator.

    The lost item may have changed anything, even the natural key, so no read-back can decide.
    If the current item was sent too, its absence never shows that it was not applied.
    """
    if (item := record.current) is None:
        return [Overtaken()]
    doubt = Doubt.OPEN if may_hang else Doubt.CLOSED
    again = item.message is None and not marked
    doubted = Doubted(item.number, None, doubt, again, sent_up_to=sent_up_to, marked=marked)
    return [Overtaken(), doubted, Escalated(item.number, Finding.LOST_VERSION)]


def on_read_back(
    record: Record, checked: Checked, ids: Ref | None, *, may_be_retyped: bool = False
) -> list[Event]:
    """Return the events of a whole read-back, ruling on the doubt by the `READ_BACK` table.

    If staff may have typed over all that the item changed, its absence proves nothing.
    """
    item = record.item(checked.item)
    doubted = item.doubted
    assert doubted is not None, "only a doubted item is read back"
    again = doubted.again and item.lost_tries + 1 < MAX_TRIES

    ruling = READ_BACK[checked.finding][doubted.doubt]
    if may_be_retyped and ruling is Ruling.NOT_STORED:
        ruling = Ruling.UNPROVEN
    if doubted.said is Status.ACCEPTED and ruling is Ruling.NOT_STORED:
        return [checked, _accepted(item, Basis.RESULT, Stored())]
    if doubted.said is Status.REJECTED and ruling is Ruling.UNPROVEN and not item.target:
        again = item.lost_tries + 1 < MAX_TRIES  # the row that was in the way takes an update
    if doubted.said is Status.REJECTED and ruling is not Ruling.ACCEPT:
        ruling = Ruling.NOT_STORED
    if _may_lie_under_a_lost_item(record, item, ruling, again=again):
        return [checked, Escalated(item.number, Finding.LOST_VERSION)]
    match ruling:
        case Ruling.ACCEPT:
            # An ending may have taken its row out of the export.
            ended = (item.target or record.row_of(item)) if item.submitted.ends else None
            gis_id = checked.gis_id or ended
            return [checked, _accepted(item, Basis.READ_BACK, Stored(gis_id, ids))]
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
    """Requeue an item that its import did not store, or supersede it if a newer one waits."""
    requeued = Requeued(item.number, reason, batch_limit)
    return [requeued, superseded(item)] if _gives_way(record, item) else [requeued]


def unreadable(item: Item) -> list[Event]:
    """Escalate a doubted item that has no recipe, since no export can settle its doubt."""
    return [] if item.submitted.export else [Escalated(item.number, Finding.NO_RECIPE)]


def rejected(item: Item, basis: Basis, finding: Finding, errors: Ref | None = None) -> Event:
    """Reject an item ourselves, or escalate it if an earlier import may have stored it."""
    if item.may_be_stored:
        return Escalated(item.number, finding)
    return Settled(item.number, Status.REJECTED, basis, errors=errors, finding=finding)


def superseded(item: Item) -> Settled:
    """Return the event that settles an item which a newer one replaces."""
    return Settled(item.number, Status.SUPERSEDED, Basis.NEWER_ITEM)


def _gives_way(record: Record, item: Item) -> bool:
    """Return whether the next item in line replaces this one, if this one was not stored."""
    following = [each.submitted for each in record.unsettled[1:2]]
    replaced = any(not (each.amends or each.repeats) for each in following)
    return replaced and not item.submitted.ends and not item.may_be_stored


def _may_lie_under_a_lost_item(record: Record, item: Item, ruling: Ruling, *, again: bool) -> bool:
    """Return whether a later item that a restore lost keeps a read-back from deciding.

    One may have closed, moved or changed back what the item's own import stored, so the item is
    not settled as never applied. That import is its `message`, or one that `on_overtaken` knew of.
    """
    if record.overtaken:
        return ruling in (Ruling.NOT_STORED, Ruling.UNPROVEN)
    doubted = item.doubted
    is_unclear = doubted and doubted.said is None and (item.message or not doubted.again)
    would_settle = ruling is Ruling.NOT_STORED and (not again or _gives_way(record, item))
    return bool(item.may_be_overtaken and is_unclear and would_settle)


def _accepted(item: Item, basis: Basis, stored: Stored) -> Settled:
    return Settled(item.number, Status.ACCEPTED, basis, stored.gis_id, ids=stored.ids)


def _doubt(item: Item, doubted: Doubted) -> list[Event]:
    return [doubted, *unreadable(item)]
