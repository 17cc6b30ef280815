"""The behaviour of one message's actor: begin a call, store its answer, decide on it."""

from collections.abc import Iterator
from functools import partial
from typing import assert_never

from gisrelay.actors import pacing, pausing
from gisrelay.actors.delivery import batching, exporting, reading, settling
from gisrelay.actors.mail import Arrived, Drafted, Finished, Mail, OwnMail, Wake
from gisrelay.actors.ports import Ports
from gisrelay.actors.ports.gateway import Answer, Call, Header
from gisrelay.actors.ports.store import Kind, Transaction
from gisrelay.actors.ports.work import Arrival
from gisrelay.actors.turn import Turn, follow_up, take_turn
from gisrelay.actors.upkeep import erasing, marks, stands
from gisrelay.domain.errors import SigningError
from gisrelay.domain.export.pages import Sheet
from gisrelay.domain.message import decisions
from gisrelay.domain.message.decisions import Decision, Reader
from gisrelay.domain.message.events import Retired, Retirement, Sent, TimedOut
from gisrelay.domain.message.state import Message, State
from gisrelay.domain.organisation import Cause, Evidence, Paused, Proof, Scope
from gisrelay.domain.recipes.rows import Holdings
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
        self._woken: tuple[Turn, Call | OwnMail | Finished] | None = None

    def wake_within(self, tx: Transaction) -> None:
        """Take the first turn in the transaction that leases the message, which saves a commit."""
        turn = Turn(self._ports, tx)
        self._woken = (turn, self._wake(turn))

    def receive(self, mail: Mail) -> Call | OwnMail | Finished:
        ports = self._ports
        match mail:
            case Wake():
                assert self._woken, "the supervisor has seen to that"
                (turn, effect), self._woken = self._woken, None
                follow_up(turn)
                return effect
            case Drafted():
                return self._sign(mail.request)
            case Answer():
                return take_turn(ports, partial(self._store, mail))
            case Arrived():
                read = (ports.codec.read(mail.answer), ports.signatures.check(mail.answer.body))
                return take_turn(ports, partial(self._decide, mail, *read))
            case _:
                assert_never(mail)

    def _wake(self, turn: Turn, signed: bytes | None = None) -> Call | OwnMail | Finished:
        if turn.tx.work.holder(self.message) != self._worker:
            return Finished(self.message)
        if arrival := turn.tx.work.arrival(self.message):
            body = turn.tx.vault.get(arrival.reply) if arrival.reply else b""
            return Arrived(arrival, Answer(arrival.status, body, arrival.failure, arrival.reason))
        message = turn.message(self.message)
        batching.drop_damaged(turn, message)
        awaited = _awaited(turn, message)
        is_unsent = message.is_import and message.may_have_arrived_at is None
        outdated = is_unsent and batching.has_outdated_snapshots(turn, message)
        timing = self._ports.timing
        if retired := decisions.retirement(message, awaited, turn.now, timing, outdated=outdated):
            return self._retire(turn, message, retired)
        return self._begin(turn, message, signed)

    def _sign(self, request: bytes) -> Call | OwnMail | Finished:
        try:
            signed = self._ports.signatures.sign(request, self._ports.clock.now())
        except SigningError as error:
            return take_turn(self._ports, partial(self._pause_for_signer, str(error)))
        return take_turn(self._ports, partial(self._send_signed, signed))

    def _send_signed(self, signed: bytes, turn: Turn) -> Call | OwnMail | Finished:
        stands.refuse_if_rebound(turn)
        return self._wake(turn, signed)

    def _pause_for_signer(self, cause: str, turn: Turn) -> Finished:
        if turn.tx.work.holder(self.message) == self._worker:
            turn.tx.work.release(self.message)
            trouble = Paused(Scope(), Cause.SIGNER, Proof.SIGNED_SEND, cause)
            pausing.after_attempt(
                turn, self.message, turn.message(self.message).scope, Evidence(), trouble
            )
        return Finished(self.message)

    def _begin(self, turn: Turn, message: Message, signed: bytes | None) -> Call | Drafted:
        codec, created = self._ports.codec, message.created
        self._begun_at = turn.now
        if message.gis_guid:
            self._version = message.version
            header = Header(created.org, self._ports.ids.guid(), turn.now)
            poll = codec.poll(created.operation, header, message.gis_guid)
            self._poll = poll.body
            return poll

        # Built once and kept, so that one MessageGUID always carries the same content.
        kept = None if signed else message.request
        request = signed or (turn.tx.vault.get(kept) if kept else _request(turn, message))
        if not signed and self._ports.signatures.lacks_ours(request):
            return Drafted(request)
        ref = kept or turn.tx.vault.put(message.id, Kind.REQUEST, request)
        self._version = turn.change_message(message, [Sent(ref)]).version
        if message.is_import:
            marks.note_send(turn, message, self._version)
        return codec.send(created.operation, request)

    def _retire(self, turn: Turn, message: Message, retired: Retired) -> Finished:
        turn.change_message(message, [retired])
        if retired.reason is Retirement.STALE:
            settling.requeue_stale(turn, message)
            marks.note_end(turn, message)
        settling.leave_damaged_behind(turn, message)
        pausing.after_retirement(turn, message)
        return Finished(message.id, message.created)

    def _store(self, answer: Answer, turn: Turn) -> Arrived | Finished:
        tx = turn.tx
        pacing.heed_retry_after(turn, answer)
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

    def _decide(self, mail: Arrived, reply: Reply, signature: Signature, turn: Turn) -> Finished:
        arrival = mail.arrival
        before = turn.message(self.message)
        if before.version != arrival.version:
            return Finished(self.message)
        decision = decisions.on_reply(
            before,
            reply,
            ref=arrival.reply,
            poll=arrival.poll,
            signature=signature,
            begun_at=arrival.begun_at,
            read=_reader(turn, before),
            timing=self._ports.timing,
        )
        turn.tx.work.release(self.message)
        message = turn.change_message(before, decision.events)
        items = _carry_over(turn, message, decision)
        pausing.after_call(turn, message, decision, arrival.begun_at)
        if decision.judgements:
            marks.note_end(turn, message)
        if arrival.reply:
            erasing.screen(turn, message, arrival.reply, mail.answer.body)
        return Finished(
            message.id,
            message.created,
            first_send=before.arrived_at is None and message.arrived_at is not None,
            in_progress=message.state in (State.SENDING, State.POLLING),
            items=items,
            answered=decision.miss is None,
            miss=decision.miss,
        )


def _request(turn: Turn, message: Message) -> bytes:
    header = Header(message.created.org, message.id, turn.now)
    content = batching.request_content(turn, message)
    return turn.ports.codec.request(message.created.operation, header, content)


def _awaited(turn: Turn, message: Message) -> Iterator[bool]:
    """For each record of the message, or for its export, whether that still waits for it."""
    if stream := message.created.export:
        yield turn.export(stream).subject == message.id
    for entry, record in settling.carried(turn, message):
        yield record is not None and record.awaits(entry.item, message.id)


def _reader(turn: Turn, message: Message) -> Reader:
    if not message.created.export:
        return partial(reading.holdings, turn, message)
    return lambda result: (
        exporting.sheet(turn, message, result) if any(_awaited(turn, message)) else None
    )


def _carry_over(turn: Turn, message: Message, decision: Decision) -> list[Item]:
    """Apply the end of a message to what waits for it. Returns the items that it concerned."""
    if not (message.is_over or isinstance(decision.events[-1], TimedOut)):
        return []
    settling.leave_damaged_behind(turn, message)
    whole, errors = decision.whole, decision.errors
    if message.is_import:
        return settling.settle(turn, message, decision.judgements)
    if not message.created.export:
        return reading.settle(turn, message, whole if isinstance(whole, Holdings) else None, errors)
    if any(_awaited(turn, message)):
        exporting.settle(turn, message, whole if isinstance(whole, Sheet) else None, errors)
    return []
