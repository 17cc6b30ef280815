"""The behaviour of one message's actor: begin a call, store its answer, decide on it."""

from typing import assert_never

from gisrelay.actors import erasing, marks, pausing, settling
from gisrelay.actors.mail import Arrived, Finished, Wake
from gisrelay.actors.ports import Ports
from gisrelay.actors.ports.gateway import Answer, Call, Header
from gisrelay.actors.ports.store import Arrival, Kind
from gisrelay.actors.turn import Turn, writing
from gisrelay.domain.message import decisions
from gisrelay.domain.message.events import Retired, Retirement, Sent
from gisrelay.domain.message.state import Message, State
from gisrelay.domain.recipes import recipe_using


class MessageActor:
    """Lives for one call. It keeps only the stream version that it saw, which is the fence.

    Each `receive` is one transaction, and the process may die between any two.
    """

    def __init__(self, ports: Ports, worker: str, message: str) -> None:
        self.message = message
        self._ports = ports
        self._worker = worker
        self._version = 0
        self._begun_at = 0.0
        self._poll: bytes | None = None

    def receive(self, mail: Wake | Answer | Arrived) -> Call | Arrived | Finished:
        """Returns a call to make, mail for itself, or its last word to the supervisor."""
        match mail:
            case Wake():
                return self._wake()
            case Answer():
                return self._store(mail)
            case Arrived():
                return self._decide(mail)
            case _:
                assert_never(mail)

    def _wake(self) -> Call | Arrived | Finished:
        with writing(self._ports) as turn:
            if turn.tx.work.holder(self.message) != self._worker:
                return Finished(self.message)
            if arrival := turn.tx.work.arrival(self.message):
                body = turn.tx.vault.get(arrival.reply) if arrival.reply else b""
                return Arrived(
                    arrival, Answer(arrival.status, body, arrival.failure, arrival.reason)
                )

            message = turn.message(self.message)
            awaited = (
                turn.record(entry.record).awaits(entry.item, message.id)
                for entry in message.created.entries
            )
            if retired := decisions.retirement(message, awaited, turn.now, self._ports.timing):
                return self._retire(turn, message, retired)
            return self._begin(turn, message)

    def _begin(self, turn: Turn, message: Message) -> Call:
        codec, created = self._ports.codec, message.created
        self._begun_at = turn.now
        if message.gis_guid:
            self._version = message.version
            header = Header(created.org, self._ports.ids.guid(), turn.now)
            poll = codec.poll(created.operation, header, message.gis_guid)
            self._poll = poll.body
            return poll

        # Built once and kept, so that one MessageGUID always carries the same bytes.
        request = turn.tx.vault.get(message.request) if message.request else _request(turn, message)
        ref = message.request or turn.tx.vault.put(message.id, Kind.REQUEST, request)
        self._version = turn.change_message(message, [Sent(ref)]).version
        if message.is_import:
            marks.note_send(turn, message, self._version)
        return codec.send(created.operation, request)

    def _retire(self, turn: Turn, message: Message, retired: Retired) -> Finished:
        turn.change_message(message, [retired])
        if retired.reason is Retirement.STALE:
            settling.requeue_stale(turn, message)
            marks.note_end(turn, message)
        pausing.after_retirement(turn, message)
        return Finished(message.id, message.created)

    def _store(self, answer: Answer) -> Arrived | Finished:
        with writing(self._ports) as turn:
            tx = turn.tx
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

    def _decide(self, mail: Arrived) -> Finished:
        arrival = mail.arrival
        reply = self._ports.codec.read(mail.answer)
        with writing(self._ports) as turn:
            before = turn.message(self.message)
            if before.version != arrival.version:
                return Finished(self.message)
            decision = decisions.on_reply(
                before,
                reply,
                ref=arrival.reply,
                poll=arrival.poll,
                begun_at=arrival.begun_at,
                recipe=recipe_using(before.created.operation),
                timing=self._ports.timing,
            )
            turn.tx.work.release(self.message)
            message = turn.change_message(before, decision.events)
            items = settling.settle(turn, message, decision)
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
    created, codec = message.created, turn.ports.codec
    recipe = recipe_using(created.operation)
    header = Header(created.org, message.id, turn.now)
    if not message.is_import:
        return codec.export_request(created.operation, header, recipe.query(created.house))

    items = []
    for entry in created.entries:
        assert entry.transport_guid, "every entry of an import has one"
        item = turn.record(entry.record).item(entry.item)
        data = turn.vaulted.content(item.content).data
        update = {recipe.id_field: item.target} if item.target else {}
        items.append((entry.transport_guid, data | update))
    return codec.import_request(recipe, header, items)
