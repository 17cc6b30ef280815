"""The behaviour of one message's actor: begin a call, store its answer, decide on it."""

from collections.abc import Iterator
from functools import partial
from typing import assert_never

from gisrelay.actors import rate_limit
from gisrelay.actors.actor_messages import Arrived, Drafted, Finished, Mail, OwnMail, Wake
from gisrelay.application.delivery import (
    apply_export,
    apply_import,
    batching,
    export_pages,
    pausing,
)
from gisrelay.application.operator import erasure, stands
from gisrelay.application.ports import Ports
from gisrelay.application.ports.gateway import Answer, Call, Header
from gisrelay.application.ports.store import Kind, Transaction
from gisrelay.application.ports.work import Arrival
from gisrelay.application.recovery import send_journal
from gisrelay.application.unit_of_work import UnitOfWork, follow_up, run_in_unit_of_work
from gisrelay.domain.errors import SigningError
from gisrelay.domain.export.pages import Sheet
from gisrelay.domain.message import decisions
from gisrelay.domain.message.decisions import Decision, Reader
from gisrelay.domain.message.events import Retired, Retirement, Sent, TimedOut
from gisrelay.domain.message.state import Message, State
from gisrelay.domain.organisation import Cause, Evidence, Paused, Proof, Scope
from gisrelay.domain.recipes.rows import ExportIndex
from gisrelay.domain.record.state import Item
from gisrelay.domain.replies import Reply
from gisrelay.domain.signature import Signature


class MessageActor:
    """Lives for one call. It keeps only the stream version that it saw, which is the fence.

    Each turn is one transaction, and the process may die between any two.
    """

    def __init__(self, ports: Ports, worker: str, message: str) -> None:
        self.message = message
        self._ports = ports
        self._worker = worker
        self._version = 0
        self._begun_at = 0.0
        self._poll: bytes | None = None
        self._woken: tuple[UnitOfWork, Call | OwnMail | Finished] | None = None

    def wake_within(self, tx: Transaction) -> None:
        """Take the first turn in the transaction that leases the message, which saves a commit."""
        uow = UnitOfWork(self._ports, tx)
        self._woken = (uow, self._wake(uow))

    def receive(self, mail: Mail) -> Call | OwnMail | Finished:
        ports = self._ports
        match mail:
            case Wake():
                assert self._woken, "the supervisor has seen to that"
                (uow, effect), self._woken = self._woken, None
                follow_up(uow)
                return effect
            case Drafted():
                return self._sign(mail.request)
            case Answer():
                return run_in_unit_of_work(ports, partial(self._store, mail))
            case Arrived():
                read = (ports.codec.read(mail.answer), ports.signatures.check(mail.answer.body))
                return run_in_unit_of_work(ports, partial(self._decide, mail, *read))
            case _:
                assert_never(mail)

    def _wake(self, uow: UnitOfWork, signed: bytes | None = None) -> Call | OwnMail | Finished:
        if uow.tx.work.holder(self.message) != self._worker:
            return Finished(self.message)
        if arrival := uow.tx.work.arrival(self.message):
            body = uow.tx.vault.get(arrival.reply) if arrival.reply else b""
            return Arrived(arrival, Answer(arrival.status, body, arrival.failure, arrival.reason))
        message = uow.message(self.message)
        batching.drop_damaged(uow, message)
        awaited = _awaited(uow, message)
        is_unsent = message.is_import and message.may_have_arrived_at is None
        outdated = is_unsent and batching.has_outdated_snapshots(uow, message)
        timing = self._ports.timing
        if retired := decisions.retirement(message, awaited, uow.now, timing, outdated=outdated):
            return self._retire(uow, message, retired)
        return self._begin(uow, message, signed)

    def _sign(self, request: bytes) -> Call | OwnMail | Finished:
        try:
            signed = self._ports.signatures.sign(request, self._ports.clock.now())
        except SigningError as error:
            return run_in_unit_of_work(self._ports, partial(self._pause_for_signer, str(error)))
        return run_in_unit_of_work(self._ports, partial(self._send_signed, signed))

    def _send_signed(self, signed: bytes, uow: UnitOfWork) -> Call | OwnMail | Finished:
        stands.refuse_if_rebound(uow)
        return self._wake(uow, signed)

    def _pause_for_signer(self, cause: str, uow: UnitOfWork) -> Finished:
        if uow.tx.work.holder(self.message) == self._worker:
            uow.tx.work.release(self.message)
            trouble = Paused(Scope(), Cause.SIGNER, Proof.SIGNED_SEND, cause)
            pausing.after_attempt(
                uow, self.message, uow.message(self.message).scope, Evidence(), trouble
            )
        return Finished(self.message)

    def _begin(self, uow: UnitOfWork, message: Message, signed: bytes | None) -> Call | Drafted:
        codec, created = self._ports.codec, message.created
        self._begun_at = uow.now
        if message.gis_guid:
            self._version = message.version
            header = Header(created.org, self._ports.ids.guid(), uow.now)
            poll = codec.poll(created.operation, header, message.gis_guid)
            self._poll = poll.body
            return poll

        # Built once and kept, so that one MessageGUID always carries the same content.
        kept = None if signed else message.request
        request = signed or (uow.tx.vault.get(kept) if kept else _request(uow, message))
        if not signed and self._ports.signatures.lacks_ours(request):
            return Drafted(request)
        ref = kept or uow.tx.vault.put(message.id, Kind.REQUEST, request)
        self._version = uow.change_message(message, [Sent(ref)]).version
        if message.is_import:
            send_journal.note_send(uow, message, self._version)
        return codec.send(created.operation, request)

    def _retire(self, uow: UnitOfWork, message: Message, retired: Retired) -> Finished:
        uow.change_message(message, [retired])
        if retired.reason is Retirement.STALE:
            apply_import.requeue_stale(uow, message)
            send_journal.note_end(uow, message)
        apply_import.leave_damaged_behind(uow, message)
        pausing.after_retirement(uow, message)
        return Finished(message.id, message.created)

    def _store(self, answer: Answer, uow: UnitOfWork) -> Arrived | Finished:
        tx = uow.tx
        rate_limit.heed_retry_after(uow, answer)
        # Another worker has taken over. It counts our attempt as one that may have arrived.
        if tx.log.version(self.message) != self._version or tx.work.arrival(self.message):
            return Finished(self.message)
        ref = tx.vault.put(self.message, Kind.REPLY, answer.body) if answer.body else None
        poll = tx.vault.put(self.message, Kind.REQUEST, self._poll) if self._poll else None
        arrival = Arrival(
            self._version,
            self._begun_at,
            answer.status,
            answer.failure,
            answer.reason,
            ref,
            poll,
        )
        tx.work.put_arrival(self.message, arrival)
        return Arrived(arrival, answer)

    def _decide(
        self, mail: Arrived, reply: Reply, signature: Signature, uow: UnitOfWork
    ) -> Finished:
        arrival = mail.arrival
        before = uow.message(self.message)
        if before.version != arrival.version:
            return Finished(self.message)
        decision = decisions.on_reply(
            before,
            reply,
            ref=arrival.reply,
            poll=arrival.poll,
            signature=signature,
            begun_at=arrival.begun_at,
            read=_reader(uow, before),
            timing=self._ports.timing,
        )
        uow.tx.work.release(self.message)
        message = uow.change_message(before, decision.events)
        items = _carry_over(uow, message, decision)
        pausing.after_call(uow, message, decision, arrival.begun_at)
        if decision.judgements:
            send_journal.note_end(uow, message)
        if arrival.reply:
            erasure.screen(uow, message, arrival.reply, mail.answer.body)
        return Finished(
            message.id,
            message.created,
            first_send=before.arrived_at is None and message.arrived_at is not None,
            in_progress=message.state in (State.SENDING, State.POLLING),
            items=items,
            answered=decision.miss is None,
            miss=decision.miss,
        )


def _request(uow: UnitOfWork, message: Message) -> bytes:
    header = Header(message.created.org, message.id, uow.now)
    content = batching.request_content(uow, message)
    return uow.ports.codec.request(message.created.operation, header, content)


def _awaited(uow: UnitOfWork, message: Message) -> Iterator[bool]:
    """For each record of the message, or for its export, whether that still waits for it."""
    if stream := message.created.export:
        yield uow.export(stream).subject == message.id
    for entry, record in apply_import.carried(uow, message):
        yield record is not None and record.awaits(entry.item, message.id)


def _reader(uow: UnitOfWork, message: Message) -> Reader:
    if not message.created.export:
        return partial(apply_export.holdings, uow, message)
    return lambda result: (
        export_pages.sheet(uow, message, result) if any(_awaited(uow, message)) else None
    )


def _carry_over(uow: UnitOfWork, message: Message, decision: Decision) -> list[Item]:
    """Apply the end of a message to what waits for it. Returns the items that it concerned."""
    if not (message.is_over or isinstance(decision.events[-1], TimedOut)):
        return []
    apply_import.leave_damaged_behind(uow, message)
    whole, errors = decision.whole, decision.errors
    if message.is_import:
        return apply_import.settle(uow, message, decision.judgements)
    if not message.created.export:
        return apply_export.settle(
            uow, message, whole if isinstance(whole, ExportIndex) else None, errors
        )
    if any(_awaited(uow, message)):
        export_pages.settle(uow, message, whole if isinstance(whole, Sheet) else None, errors)
    return []
