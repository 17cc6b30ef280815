"""What holds delivery back, and what is overdue. No page gives an all-clear without asking here."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from enum import StrEnum

from gisrelay.application.ports.worker_tables import Wait
from gisrelay.application.queries import alerts
from gisrelay.application.queries.deadlines import Deadline, deadlines
from gisrelay.application.queries.record_lines import RecordLine, record_lines
from gisrelay.application.queries.reports import PausedWork, paused_work, pauses_of
from gisrelay.application.recovery import worker_heartbeat
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.organisation import ANY, Scope
from gisrelay.domain.values import Instant

PAUSES_SHOWN = 10


class Delivery(StrEnum):
    """How delivery stands. The first of these that is true applies."""

    STOPPED = "stopped"  # no worker is alive, or it cannot write
    PAUSED = "paused"
    PARTLY_PAUSED = "partly paused"
    LATE = "late"
    RUNNING = "running"


@dataclass(frozen=True, slots=True)
class Obstacles:
    """Whatever is wrong beside the troubles of single records, in one organisation or in all."""

    has_worker: bool
    last_heartbeat: Instant | None
    storage_problems: Sequence[str]
    waits: Mapping[Wait, Instant]  # with the time at which each ends
    is_all_paused: bool
    pauses: Sequence[PausedWork]  # a page of them
    later_pauses: int
    failed_checks: Mapping[str, RecordLine]  # the record that paused each operation by rule 17
    deadlines: Sequence[Deadline]  # the earliest first
    troubled_elsewhere: Sequence[str]  # a limited user's other organisations that need a look

    @property
    def late(self) -> int:
        """How many records and incoming requests are overdue."""
        return sum(each.late for each in self.deadlines)

    @property
    def delivery(self) -> Delivery:
        """The verdict on all of it."""
        if self.storage_problems or not self.has_worker:
            return Delivery.STOPPED
        if self.is_all_paused or Wait.RETRY_AFTER in self.waits:
            return Delivery.PAUSED
        if self.pauses or self.waits:
            return Delivery.PARTLY_PAUSED
        return Delivery.LATE if self.late else Delivery.RUNNING


def obstacles(uow: UnitOfWork, org: str | None, skipped_pauses: int = 0) -> Obstacles:
    """Return the obstacles of one organisation, or of all. The widest pauses come first."""
    heartbeats, pauses = uow.tx.workers.all(), pauses_of(uow, org)
    pauses.sort(key=lambda pause: (astuple(pause.paused.scope), pause.paused.cause))
    page = pauses[skipped_pauses : skipped_pauses + PAUSES_SHOWN]
    return Obstacles(
        has_worker=any(worker_heartbeat.is_alive(each, uow.now) for each in heartbeats),
        last_heartbeat=heartbeats[0].seen_at if heartbeats else None,
        storage_problems=alerts.storage_problems(uow),
        waits=alerts.waits(uow),
        is_all_paused=any(pause.paused.scope.covers(Scope(org or ANY)) for pause in pauses),
        pauses=[paused_work(uow, pause) for pause in page],
        later_pauses=max(len(pauses) - skipped_pauses - PAUSES_SHOWN, 0),
        failed_checks={
            paused.scope.operation: record_lines(uow, [paused.record])[0]
            for paused in (pause.paused for pause in page)
            if paused.record
        },
        deadlines=sorted(deadlines(uow, org), key=lambda each: each.earliest),
        troubled_elsewhere=_troubled(uow, [n for n in uow.ports.limit.orgs or () if n != org]),
    )


def _troubled(uow: UnitOfWork, orgs: Sequence[str]) -> list[str]:
    """Return those of the organisations whose own pages would give no all-clear.

    A limited user has no page of all their organisations, so each one's pages point to the others.
    """
    if not orgs:
        return []
    counters = uow.tx.console_queries
    found = {
        *counters.orgs_with_groups(),
        *(pause.paused.scope.org for pause in uow.tx.pauses.all()),
        *(each.org for each in deadlines(uow, None) if each.late),
    }
    if has_failures(uow, None):
        found.update(org for org in orgs if has_failures(uow, org))
    return [org for org in orgs if org in found]


def has_failures(uow: UnitOfWork, org: str | None) -> bool:
    """Return whether a handler has parked an outcome, or a row of the outbox was refused."""
    counters = uow.tx.console_queries
    return bool(counters.failed_outcomes(1, org) or counters.refused_outbox_rows(1, org))
