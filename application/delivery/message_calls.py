"""The steps of one call for a message: send or poll, store the answer, and apply the reply.

`actors/message_actor.py` runs these steps in order, and decides which share a unit of work.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gisrelay.application.delivery import (
    apply_export,
    apply_import,
    batching,
    export_pages,
    paged_snapshots,
    pausing,
)
from gisrelay.application.delivery.retry_after import heed_retry_after
from gisrelay.application.operator import erasure, later_replies
from gisrelay.application.ports.gateway import Answer, Call, Header
from gisrelay.application.ports.store import Kind
from gisrelay.application.ports.work import Arrival
from gisrelay.application.recovery import send_journal
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.export.pages import ExportPage
from gisrelay.domain.message import decisions, optional
from gisrelay.domain.message.decisions import Decision
from gisrelay.domain.message.events import Created, Purge, Retirement, Sent, TimedOut
from gisrelay.domain.message.state import Message, State
from gisrelay.domain.organisation import Cause, Evidence, Paused, Proof, Scope
from gisrelay.domain.outage import Miss
from gisrelay.domain.recipes.rows import ExportIndex
from gisrelay.domain.record.state import Item
from gisrelay.domain.replies import Reply, Result
from gisrelay.domain.signature import Signature
from gisrelay.domain.values import Instant


@dataclass(frozen=True, slots=True)
class CallResult:
    """What became of a message, for the progress log and for noticing an outage.

    `items` are the items that the reply concerned, and `miss` is how the call failed, if it did.
    """

    created: Created
    first_send: bool = False
    in_progress: bool = False
    items: Sequence[Item] = ()
    answered: bool = False
    miss: Miss | None = None


def retire_if_due(uow: UnitOfWork, message: Message) -> bool:
    """Retire a message that needs no further call, and return whether it was retired."""
    batching.drop_damaged(uow, message)
    awaited = _awaited(uow, message)
    is_unsent = message.is_import and message.may_have_arrived_at is None
    outdated = is_unsent and (
        batching.has_outdated_snapshots(uow, message) or batching.has_paused_house(uow, message)
    )
    is_wanted = all(awaited) if decisions.needs_every_item(message) else any(awaited)
    timing = uow.ports.timing
    retired = decisions.retire(message, uow.now, timing, is_wanted=is_wanted, outdated=outdated)
    if not retired:
        return False
    uow.change_message(message, [retired])
    if retired.reason is Retirement.STALE:
        apply_import.requeue_stale(uow, message)
        send_journal.note_end(uow, message)
    apply_import.leave_damaged_behind(uow, message)
    pausing.after_retirement(uow, message)
    return True


def poll(uow: UnitOfWork, message: Message, gis_guid: str) -> Call:
    """Return the call that asks GIS for the state of a message that it has acknowledged."""
    header = Header(message.created.org, uow.ports.ids.guid(), uow.now)
    return uow.ports.codec.poll(message.created.called, header, gis_guid)


def request(uow: UnitOfWork, message: Message) -> bytes:
    """Return the message's request: the stored one, or a new one before the first send.

    A request is built once and kept, so that one MessageGUID always carries the same content.
    """
    if message.request:
        return uow.tx.vault.get(message.request)
    header = Header(message.created.org, message.id, uow.now)
    content = batching.request_content(uow, message)
    return uow.ports.codec.request(message.created.called, header, content)


def record_send(uow: UnitOfWork, message: Message, body: bytes, *, newly_signed: bool) -> int:
    """Append `Sent` before the request leaves, and return the message's new version."""
    kept = None if newly_signed else message.request
    ref = kept or uow.tx.vault.put(message.id, Kind.REQUEST, body)
    version = uow.change_message(message, [Sent(ref)]).version
    if message.is_import:
        send_journal.note_send(uow, message, version)
    return version


def pause_for_signer(uow: UnitOfWork, stream: str, cause: str) -> None:
    """Release a message that could not be signed, and pause all work until signing succeeds."""
    uow.tx.leases.release(stream)
    paused = Paused(Scope(), Cause.SIGNER, Proof.SIGNED_SEND, cause)
    pausing.after_attempt(uow, stream, uow.message(stream).scope, Evidence(), paused)


def store_answer(
    uow: UnitOfWork,
    stream: str,
    answer: Answer,
    *,
    version: int,
    begun_at: Instant,
    poll_body: bytes | None,
) -> Arrival | None:
    """Store a raw answer. Return None if the message is past `version`.

    Unless this unit of work applies the arrival too, it must go to `leases.put_arrival`.
    """
    tx = uow.tx
    heed_retry_after(uow, answer)
    # Another worker has taken over. It counts our attempt as one that may have arrived.
    if tx.log.version(stream) != version or tx.leases.arrival(stream):
        return None
    reply = tx.vault.put(stream, Kind.REPLY, answer.body) if answer.body else None
    asked = tx.vault.put(stream, Kind.REQUEST, poll_body) if poll_body else None
    return Arrival(version, begun_at, answer.status, answer.failure, answer.reason, reply, asked)


def stored_answer(uow: UnitOfWork, arrival: Arrival) -> Answer:
    """Return an answer that an earlier actor stored, and did not live to apply."""
    body = uow.tx.vault.get(arrival.reply) if arrival.reply else b""
    return Answer(arrival.status, body, arrival.failure, arrival.reason)


def apply_reply(
    uow: UnitOfWork,
    stream: str,
    arrival: Arrival,
    *,
    body: bytes,
    reply: Reply,
    signature: Signature,
) -> CallResult | None:
    """Apply a parsed reply to its message, to what waits for the message, and to the pauses.

    Return None, and change nothing, if the message has changed since the answer was stored.
    """
    before = uow.message(stream)
    if before.version != arrival.version:
        return None
    result = decisions.result_to_parse(before, reply, signature)
    decision = decisions.on_reply(
        before,
        reply,
        ref=arrival.reply,
        poll=arrival.poll,
        signature=signature,
        begun_at=arrival.begun_at,
        whole=_parse(uow, before, result) if result else None,
        timing=uow.ports.timing,
    )
    is_optional = bool(before.created.export and uow.export(before.created.export).is_optional)
    decision = optional.contained(before, decision) if is_optional else decision
    uow.tx.leases.release(stream)
    message = uow.change_message(before, decision.events)
    items, keeps_raw_xml = _apply_end(uow, message, decision)
    pausing.after_call(uow, message, decision, arrival.begun_at)
    if decision.judgements:
        send_journal.note_end(uow, message)
    if not keeps_raw_xml:
        erasure.purge(uow, message, uow.tx.vault.refs(message.id), Purge.RETENTION)
    elif arrival.reply:
        later_replies.purge_if_unwanted(uow, message, arrival.reply, body)
    return CallResult(
        message.created,
        first_send=before.arrived_at is None and message.arrived_at is not None,
        in_progress=message.state in (State.SENDING, State.POLLING),
        items=items,
        answered=decision.miss is None,
        miss=None if is_optional else decision.miss,
    )


def _awaited(uow: UnitOfWork, message: Message) -> Iterator[bool]:
    """Yield whether the message's export, or each of its records, still waits for it."""
    if stream := message.created.export:
        yield uow.export(stream).subject == message.id
    for entry, record in apply_import.carried(uow, message):
        yield record is not None and record.awaits(entry.item, message.id)


def _parse(uow: UnitOfWork, message: Message, result: Result) -> ExportIndex | ExportPage | None:
    """Parse the result of an export. Return None for a page that nothing waits for."""
    if not message.created.export:
        return apply_export.parse(uow, message, result)
    return export_pages.parse(uow, message, result) if any(_awaited(uow, message)) else None


def _apply_end(uow: UnitOfWork, message: Message, decision: Decision) -> tuple[list[Item], bool]:
    """Apply the end of a message to what waits for it.

    Return the items concerned, and whether the message's raw XML is to be kept.
    """
    if not (message.is_over or isinstance(decision.events[-1], TimedOut)):
        return [], True
    apply_import.leave_damaged_behind(uow, message)
    whole, errors = decision.whole, decision.errors
    if message.is_import:
        return apply_import.settle(uow, message, decision.judgements), True
    if not message.created.export and isinstance(whole, ExportPage):
        return paged_snapshots.order_next(uow, message, whole), True
    if not message.created.export:
        rows = whole if isinstance(whole, ExportIndex) else None
        return apply_export.settle(uow, message, rows, errors), True
    page = whole if isinstance(whole, ExportPage) else None
    return [], not any(_awaited(uow, message)) or export_pages.settle(uow, message, page, errors)
