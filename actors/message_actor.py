"""The behaviour of one message's actor: begin a call, store its answer, and apply the reply."""

from contextlib import suppress
from functools import partial
from typing import TypeAlias, assert_never

from gisrelay.actors.actor_messages import Answered, Arrived, Drafted, Finished, Mail, OwnMail, Wake
from gisrelay.application.delivery import message_calls
from gisrelay.application.delivery.message_calls import CallResult
from gisrelay.application.operator import stands
from gisrelay.application.ports import Ports
from gisrelay.application.ports.gateway import Answer, Call
from gisrelay.application.ports.work import Arrival
from gisrelay.application.unit_of_work import UnitOfWork, follow_up, run_in_unit_of_work
from gisrelay.domain.errors import SigningError
from gisrelay.domain.message.state import Message
from gisrelay.domain.replies import Reply
from gisrelay.domain.signature import Signature

MAX_SMALL_REPLY_BYTES = 4_096
"""A reply up to this size, such as an Ack, is stored and applied by the supervisor's next tick."""

_Effect: TypeAlias = Call | OwnMail | Answered | Finished


class MessageActor:
    """Makes one call for one message.

    Each step is one transaction, and the process may die between any two. The actor remembers the
    version of the message's stream as a fence: if the stream moves on, the answer is dropped.
    """

    def __init__(self, ports: Ports, worker: str, message: str) -> None:
        self.subject = message
        self._ports = ports
        self._worker = worker
        self._version = 0
        self._begun_at = 0.0
        self._poll_body: bytes | None = None
        self._first_step: tuple[UnitOfWork, _Effect] | None = None

    def wake_within(self, leasing: UnitOfWork) -> None:
        """Take the first step in the transaction that leases the message, which saves a commit."""
        uow = UnitOfWork(self._ports, leasing.tx, leasing.vault)
        self._first_step = (uow, self._wake(uow))
        uow.finish()

    def receive(self, mail: Mail) -> _Effect:
        match mail:
            case Wake():
                assert self._first_step, "the supervisor calls `wake_within` first"
                (uow, effect), self._first_step = self._first_step, None
                follow_up(uow)
                return effect
            case Drafted():
                return self._sign(mail.request)
            case Answer():
                return self._take(mail)
            case Arrived():
                return self._apply_kept(mail)
            case _:
                assert_never(mail)

    def _wake(self, uow: UnitOfWork, signed: bytes | None = None) -> _Effect:
        if not self._holds_lease(uow):
            return Finished(self.subject)
        if arrival := uow.tx.leases.arrival(self.subject):
            return Arrived(arrival, message_calls.stored_answer(uow, arrival))
        message = uow.message(self.subject)
        if message_calls.retire_if_due(uow, message):
            return Finished(self.subject, CallResult(message.created))
        return self._begin(uow, message, signed)

    def _begin(self, uow: UnitOfWork, message: Message, signed: bytes | None) -> Call | Drafted:
        self._begun_at = uow.now
        if message.gis_guid:
            poll = message_calls.poll(uow, message, message.gis_guid)
            self._version, self._poll_body = message.version, poll.body
            return poll
        request = signed or message_calls.request(uow, message)
        if not signed and self._ports.signatures.lacks_ours(request):
            return Drafted(request)
        self._version = message_calls.record_send(uow, message, request, newly_signed=bool(signed))
        return self._ports.codec.send(message.created.called, request)

    def _sign(self, request: bytes) -> _Effect:
        try:
            signed = self._ports.signatures.sign(request, self._ports.clock.now())
        except SigningError as error:
            return run_in_unit_of_work(self._ports, partial(self._pause_for_signer, str(error)))
        return run_in_unit_of_work(self._ports, partial(self._send_signed, signed))

    def _send_signed(self, signed: bytes, uow: UnitOfWork) -> _Effect:
        stands.refuse_if_rebound(uow)
        return self._wake(uow, signed)

    def _pause_for_signer(self, cause: str, uow: UnitOfWork) -> Finished:
        if self._holds_lease(uow):
            message_calls.pause_for_signer(uow, self.subject, cause)
        return Finished(self.subject)

    def _take(self, answer: Answer) -> Answered | Arrived | Finished:
        keep = partial(self._keep, answer)
        if len(answer.body) <= MAX_SMALL_REPLY_BYTES:
            with suppress(Exception):  # the next step raises it again, with the reply safe
                signature = self._ports.signatures.check(answer.body)
                return Answered(self.subject, partial(self._apply_small, answer, signature), keep)
        return run_in_unit_of_work(self._ports, keep)

    def _keep(self, answer: Answer, uow: UnitOfWork) -> Arrived | Finished:
        """Store an answer for a later step to apply, be that this actor's or another's."""
        if not (arrival := self._store(answer, uow)):
            return Finished(self.subject)
        uow.tx.leases.put_arrival(self.subject, arrival)
        return Arrived(arrival, answer)

    def _store(self, answer: Answer, uow: UnitOfWork) -> Arrival | None:
        return message_calls.store_answer(
            uow,
            self.subject,
            answer,
            version=self._version,
            begun_at=self._begun_at,
            poll_body=self._poll_body,
        )

    def _apply_small(self, answer: Answer, signature: Signature, uow: UnitOfWork) -> Finished:
        if not (arrival := self._store(answer, uow)):
            return Finished(self.subject)
        return self._apply(Arrived(arrival, answer), self._ports.codec.read(answer), signature, uow)

    def _apply_kept(self, kept: Arrived) -> Finished:
        """Parse and verify a stored answer outside any transaction, and then apply it."""
        reply = self._ports.codec.read(kept.answer)
        signature = self._ports.signatures.check(kept.answer.body)
        return run_in_unit_of_work(self._ports, partial(self._apply, kept, reply, signature))

    def _apply(
        self, stored: Arrived, reply: Reply, signature: Signature, uow: UnitOfWork
    ) -> Finished:
        body = stored.answer.body
        result = message_calls.apply_reply(
            uow, self.subject, stored.arrival, body=body, reply=reply, signature=signature
        )
        return Finished(self.subject, result)

    def _holds_lease(self, uow: UnitOfWork) -> bool:
        return uow.tx.leases.holder(self.subject) == self._worker
