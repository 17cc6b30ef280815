"""The behaviour of one upload's actor: make its next call, and decide on the answer."""

from gisrelay.actors import pacing, pausing
from gisrelay.actors.mail import Finished, Mail
from gisrelay.actors.ports import Ports
from gisrelay.actors.ports.gateway import Answer, Call
from gisrelay.actors.turn import reading, writing
from gisrelay.domain.organisation import Evidence
from gisrelay.domain.upload import decisions
from gisrelay.domain.upload.events import Abandoned, Progressed
from gisrelay.domain.upload.state import State, Upload


class UploadActor:
    """Lives for one call. The version of the upload that it saw is the fence."""

    def __init__(self, ports: Ports, worker: str, upload: str) -> None:
        self.message = upload
        self._ports = ports
        self._worker = worker
        self._seen: Upload | None = None
        self._begun_at = 0.0

    def receive(self, mail: Mail) -> Call | Finished:
        if isinstance(mail, Answer) and self._seen:
            self._decide(self._seen, mail)
            return Finished(self.message)
        with reading(self._ports) as turn:
            upload = self._seen = turn.upload(self.message)
            is_ours = turn.tx.work.holder(self.message) == self._worker
            if not is_ours or upload.state is not State.SENDING:
                return Finished(self.message)
            self._begun_at, step = turn.now, decisions.next_step(upload)
            part = turn.tx.vault.get(upload.attached.parts[step.part - 1]) if step.part else b""
            return turn.ports.codec.upload(
                upload, step, turn.vaulted.text(upload.attached.key), part
            )

    def _decide(self, seen: Upload, answer: Answer) -> None:
        reply = self._ports.codec.read_receipt(answer)
        decision = decisions.on_reply(seen, decisions.next_step(seen), reply)
        with writing(self._ports) as turn:
            pacing.heed_retry_after(turn, answer)
            if turn.tx.work.holder(seen.id) == self._worker:
                turn.tx.work.release(seen.id)
            if turn.tx.log.version(seen.id) != seen.version:
                return
            errors = turn.vaulted.put_errors(seen.id, decision.errors)
            events = [decision.event, Abandoned(errors)] if errors else [decision.event]
            after = turn.change_upload(seen.id, seen, events)
            # A store that answers questions may still take no part, so the probe goes on to one.
            if isinstance(decision.event, Progressed) and after.failures:
                return
            is_served = not after.failures or after.refusals > seen.refusals
            shown = Evidence(answered_at=self._begun_at if is_served else None)
            pausing.after_attempt(turn, seen.id, seen.scope, shown, decision.trouble)
