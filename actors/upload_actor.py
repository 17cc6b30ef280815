"""The behaviour of one upload's actor: make its next call, and decide on the answer."""

from gisrelay.actors import rate_limit
from gisrelay.actors.actor_messages import Finished, Mail
from gisrelay.application.delivery import pausing
from gisrelay.application.ports import Ports
from gisrelay.application.ports.gateway import Answer, Call
from gisrelay.application.unit_of_work import read_unit, write_unit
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
        with read_unit(self._ports) as uow:
            upload = self._seen = uow.upload(self.message)
            is_ours = uow.tx.work.holder(self.message) == self._worker
            if not is_ours or upload.state is not State.SENDING:
                return Finished(self.message)
            self._begun_at, step = uow.now, decisions.next_step(upload)
            part = uow.tx.vault.get(upload.attached.parts[step.part - 1]) if step.part else b""
            return uow.ports.codec.upload(upload, step, uow.vault.text(upload.attached.key), part)

    def _decide(self, seen: Upload, answer: Answer) -> None:
        reply = self._ports.codec.read_receipt(answer)
        decision = decisions.on_reply(seen, decisions.next_step(seen), reply)
        with write_unit(self._ports) as uow:
            rate_limit.heed_retry_after(uow, answer)
            if uow.tx.work.holder(seen.id) == self._worker:
                uow.tx.work.release(seen.id)
            if uow.tx.log.version(seen.id) != seen.version:
                return
            errors = uow.vault.put_errors(seen.id, decision.errors)
            events = [decision.event, Abandoned(errors)] if errors else [decision.event]
            after = uow.change_upload(seen.id, seen, events)
            # A store that answers questions may still take no part, so the probe goes on to one.
            if isinstance(decision.event, Progressed) and after.failures:
                return
            is_served = not after.failures or after.refusals > seen.refusals
            shown = Evidence(answered_at=self._begun_at if is_served else None)
            pausing.after_attempt(uow, seen.id, seen.scope, shown, decision.trouble)
