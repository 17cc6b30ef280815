"""Whether delivery is going on, as any process that has the database can tell."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from gisrelay.application.ports import Ports
from gisrelay.application.queries import alerts
from gisrelay.application.queries.reports import moment
from gisrelay.application.recovery import worker_heartbeat
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.errors import StorageError
from gisrelay.domain.organisation import Cause, Scope


@dataclass(frozen=True, slots=True)
class Health:
    """Whether records can be delivered. Unless it is `ok`, `problems` say why not.

    They hold no personal data. `workers` names the machine and process of each live worker.
    """

    ok: bool
    problems: Sequence[str]
    workers: Sequence[str] = ()
    last_heartbeat: datetime | None = None
    oldest_pending: datetime | None = None


def health(ports: Ports) -> Health:
    """Return the relay's health, by a few index reads. A database that is down raises nothing."""
    try:
        with read_unit(ports) as uow:
            heartbeats, pauses = uow.tx.workers.all(), uow.tx.pauses.all()
            oldest = uow.tx.records.oldest_pending()
            unwritable = alerts.storage_problems(uow)
    except StorageError as error:
        return Health(ok=False, problems=[str(error)])

    alive = [each.place for each in heartbeats if worker_heartbeat.is_alive(each, uow.now)]
    problems = [] if alive else ["no worker is alive"]
    problems += unwritable
    problems += [
        f"all work is paused: {paused.cause}"
        for paused in (pause.paused for pause in pauses)
        if paused.scope == Scope() and paused.cause is not Cause.OPERATOR
    ]
    last = moment(heartbeats[0].seen_at) if heartbeats else None
    return Health(not problems, problems, alive, last, None if oldest is None else moment(oldest))
