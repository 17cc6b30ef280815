"""The steps of one call for an upload: build the request, and apply the file store's answer."""

from gisrelay.application.delivery import pausing
from gisrelay.application.delivery.retry_after import heed_retry_after
from gisrelay.application.ports import Ports
from gisrelay.application.ports.gateway import Answer, Call
from gisrelay.application.unit_of_work import UnitOfWork, write_unit
from gisrelay.domain.organisation import Evidence
from gisrelay.domain.upload import decisions
from gisrelay.domain.upload.events import Abandoned, Progressed
from gisrelay.domain.upload.state import Upload
from gisrelay.domain.values import Instant


def next_call(uow: UnitOfWork, upload: Upload) -> Call:
    """Return the call for the upload's next step."""
    step = decisions.next_step(upload)
    part = uow.tx.vault.get(upload.attached.parts[step.part - 1]) if step.part else b""
    return uow.ports.codec.upload(upload, step, uow.vault.text(upload.attached.key), part)


def apply_answer(
    ports: Ports, worker: str, before: Upload, answer: Answer, begun_at: Instant
) -> None:
    """Apply the answer to the upload and to the pauses, unless the upload has changed meanwhile."""
    reply = ports.codec.read_receipt(answer)
    decision = decisions.on_reply(before, decisions.next_step(before), reply)
    with write_unit(ports) as uow:
        heed_retry_after(uow, answer)
        if uow.tx.leases.holder(before.id) == worker:
            uow.tx.leases.release(before.id)
        if uow.tx.log.version(before.id) != before.version:
            return
        errors = uow.vault.put_errors(before.id, decision.errors)
        events = [decision.event, Abandoned(errors)] if errors else [decision.event]
        after = uow.change_upload(before.id, before, events)
        # A file store that reports progress may still refuse parts, so a probe goes on to send one.
        if isinstance(decision.event, Progressed) and after.failures:
            return
        is_served = not after.failures or after.refusals > before.refusals
        evidence = Evidence(answered_at=begun_at if is_served else None)
        pausing.after_attempt(uow, before.id, before.scope, evidence, decision.pause)
