"""Decides the events of an operator's action. One that does not apply raises `ActionError`."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from gisrelay.domain.catalogue import ActionPhrase
from gisrelay.domain.errors import ActionError
from gisrelay.domain.record.decisions import can_be_forced, superseded, unreadable
from gisrelay.domain.record.events import (
    Answer,
    Answered,
    Basis,
    Event,
    Finding,
    Requeued,
    RequeueReason,
    Retried,
    Settled,
    Status,
    Submitted,
)
from gisrelay.domain.record.state import Item, Phase, Record
from gisrelay.domain.values import Ref

ANSWERS: dict[Finding, tuple[Answer, ...]] = {
    Finding.LOOKALIKE: (Answer.SAME, Answer.NEW),
    Finding.WITHHELD: (Answer.OVERWRITE,),
    Finding.INCOMPLETE: (Answer.NEW,),
}
"""What an operator may answer to each kind of question."""


def retry(record: Record, note: Ref, *, held: bool) -> list[Event]:
    """Submit a rejected or cancelled item again, or look again at one that is unknown or `held`.

    If the item waits behind a rejected ending, that ending is submitted again before it. A repeated
    ending that is on hold is confirmed.
    """
    item = record.shown
    if blocker := record.blocker:
        waiting = record.unsettled
        return [*map(superseded, waiting), *_again(record, [blocker, *waiting], note)]
    if record.is_on_hold:
        return [superseded(item), *_again(record, [item], note)]
    if item.settled and record.overtaken:
        raise ActionError(ActionPhrase.LATER_THAN_LOG())
    if item.status in (Status.REJECTED, Status.CANCELLED):
        return _again(record, [item], note)
    if item.status is Status.UNKNOWN:
        return [Retried(item.number, note), *unreadable(item)]
    if held or item.phase is Phase.ASKING:
        return [Retried(item.number, note)]
    raise ActionError(ActionPhrase.NOT_TO_RETRY(status=item.status))


def cancel(record: Record, note: Ref) -> list[Event]:
    """Drop the item that has not been sent, or dismiss a rejected one that is obsolete."""
    item = (record.unsettled or record.items)[-1]
    if record.shown.status is Status.REJECTED:
        return dismiss(record, note)
    if item.can_be_dropped:
        return [Settled(item.number, Status.CANCELLED, Basis.OPERATOR, note=note)]
    if item.settled:
        raise ActionError(ActionPhrase.NOT_TO_CANCEL(status=item.status))
    raise ActionError(ActionPhrase.IN_A_MESSAGE())


def dismiss(record: Record, note: Ref) -> list[Event]:
    """Let a rejected record count as cancelled.

    An item settles only once, so a copy of the item is submitted and cancelled.
    """
    if record.overtaken:
        raise ActionError(ActionPhrase.LATER_THAN_LOG())
    copy = replace(record.shown.submitted, item=len(record.items) + 1, due=None, note=note)
    return [copy, Settled(copy.item, Status.CANCELLED, Basis.OPERATOR, note=note)]


def answer(
    record: Record, note: Ref, said: Answer, gis_id: str | None, *, owned: Collection[str]
) -> Answered:
    """Answer an item's question. `owned` are the lookalikes that other records have taken."""
    item = record.shown
    if item.phase is not Phase.ASKING or item.question is None:
        raise ActionError(ActionPhrase.NO_QUESTION(status=item.status))
    if said not in (fitting := ANSWERS[item.question.finding]):
        raise ActionError(ActionPhrase.OTHER_ANSWER(fitting=" or ".join(fitting), said=said))
    if said is not Answer.SAME:
        return Answered(item.number, said, note)
    rows = item.question.rows
    if gis_id is not None and gis_id not in rows:
        raise ActionError(
            ActionPhrase.NOT_A_LOOKALIKE(gis_id=f"{gis_id!r:.60}", rows=", ".join(rows))
        )
    if not (free := [row for row in rows if row not in owned and gis_id in (None, row)]):
        raise ActionError(ActionPhrase.LOOKALIKE_TAKEN())
    return Answered(item.number, said, note, free[0])


def resend(record: Record, note: Ref) -> list[Event]:
    """Send an unknown item in a new message, although the old one may still land."""
    item = _unknown(record, "resend")
    limit = item.doubted.batch_limit if item.doubted else None
    return [Requeued(item.number, RequeueReason.FORCED, limit, note)]


def repair(record: Record, note: Ref, *, is_forced: bool = False) -> Submitted:
    """Submit the accepted item again, if it has drifted, or is forced and is no ending."""
    if record.current:
        raise ActionError(ActionPhrase.NOT_TO_REPAIR(status=record.shown.status))
    if record.accepted is None or not (
        record.drift or (is_forced and not record.accepted.submitted.ends)
    ):
        raise ActionError(ActionPhrase.NO_DRIFT())
    if not can_be_forced(record) or record.overtaken:
        raise ActionError(ActionPhrase.LATER_THAN_ACCEPTED())
    again = replace(record.accepted.submitted, repeats=False, forced=True, due=None, note=note)
    return replace(again, item=len(record.items) + 1)


def resolve_accepted(record: Record, note: Ref, gis_id: str | None, *, needs_id: bool) -> Settled:
    """Take the operator's word that GIS holds an item which may have been sent."""
    is_asked = record.shown.phase is Phase.ASKING and record.shown.may_be_stored
    item = record.shown if is_asked else _unknown(record, "resolve")
    known = _known_row(record, item)
    if known and gis_id not in (None, known):
        raise ActionError(ActionPhrase.OTHER_ID(known=known, gis_id=str(gis_id)))
    if (row := gis_id or item.target or known) is None and needs_id:
        raise ActionError(ActionPhrase.ID_NEEDED())
    return Settled(item.number, Status.ACCEPTED, Basis.OPERATOR, row, note=note)


def resolve_rejected(record: Record, note: Ref) -> list[Event]:
    """Take the operator's word that GIS does not hold an unknown item."""
    number = _unknown(record, "resolve").number
    return [Settled(number, Status.REJECTED, Basis.OPERATOR, note=note)]


def check_erasable(record: Record) -> None:
    """Raise `ActionError` unless the record is settled and not yet erased.

    Settling needs the content, and without the key a resubmission could not be told from a new one.
    """
    if record.erased:
        raise ActionError(ActionPhrase.ERASED())
    if item := record.current:
        raise ActionError(ActionPhrase.NOT_TO_ERASE(status=item.status))


def _again(record: Record, items: Sequence[Item], note: Ref) -> list[Event]:
    """Return the events that submit copies of the items."""
    # The operator asks for the first item by name; any behind it are as they were.
    first, *rest = (each.submitted for each in items)
    again = [replace(first, repeats=False, refused=False, forced=False), *rest]
    numbered = enumerate(again, start=len(record.items) + 1)
    return [replace(each, item=n, due=record.due, note=note) for n, each in numbered]


def _known_row(record: Record, item: Item) -> str | None:
    """Return GIS's id for the item's row, if that rests on GIS's own word."""
    if item.snapshot is None:
        return record.live_id if record.is_sure_of_its_row and not record.unconfirmed else None
    was_shown = item.snapshot.finding is not Finding.NOTHING
    return item.target if was_shown or record.is_sure_of_its_row else None


def _unknown(record: Record, action: str) -> Item:
    """Return the record's current item, which must be unknown for this action."""
    item = record.shown
    if item.status is not Status.UNKNOWN:
        raise ActionError(ActionPhrase.NOT_UNKNOWN(status=item.status, action=action))
    return item
