"""The behaviour of one upload's actor: make its next call, and apply the answer."""

from gisrelay.actors.actor_messages import Finished, Mail
from gisrelay.application.delivery import upload_calls
from gisrelay.application.ports import Ports
from gisrelay.application.ports.gateway import Answer, Call
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.upload.state import State, Upload


class UploadActor:
    """Makes one call for one upload. The version that it saw before the call is its fence."""

    def __init__(self, ports: Ports, worker: str, upload: str) -> None:
        self.subject = upload
        self._ports = ports
        self._worker = worker
        self._seen: Upload | None = None
        self._begun_at = 0.0

    def receive(self, mail: Mail) -> Call | Finished:
        if isinstance(mail, Answer) and self._seen:
            upload_calls.apply_answer(self._ports, self._worker, self._seen, mail, self._begun_at)
            return Finished(self.subject)
        with read_unit(self._ports) as uow:
            self._seen, self._begun_at = uow.upload(self.subject), uow.now
            holds_lease = uow.tx.leases.holder(self.subject) == self._worker
            if not holds_lease or self._seen.state is not State.SENDING:
                return Finished(self.subject)
            return upload_calls.next_call(uow, self._seen)
