"""What monitoring watches: warnings about all work, and counts of what needs an operator."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from gisrelay.application.attention import AttentionCause
from gisrelay.application.ports.work import JobSuspension
from gisrelay.application.ports.worker_tables import Wait
from gisrelay.application.recovery import restoring, worker_heartbeat
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import AlertPhrase, Text
from gisrelay.domain.errors import DamagedStreamError, StorageError
from gisrelay.domain.record.events import Finding
from gisrelay.domain.timing import DAY_SECONDS
from gisrelay.domain.values import Instant

_REMEMBER_SECONDS = 7 * DAY_SECONDS
_WAITS = {Wait.RETRY_AFTER: AlertPhrase.RETRY_AFTER, Wait.GRACE: AlertPhrase.GRACE}


def storage_problems(uow: UnitOfWork) -> list[str]:
    """Return why workers cannot write. If none is alive, the last one's report is used."""
    heartbeats = uow.tx.workers.all()
    alive = [each for each in heartbeats if worker_heartbeat.is_alive(each, uow.now)]
    reporting = alive or heartbeats[:1]
    reported = [
        f"the worker {each.place} cannot write: {each.trouble}"
        for each in reporting
        if each.trouble
    ]
    problems = [*reported, *uow.ports.host.full_disks()]
    # A database's error may quote the row that it failed on, whoever's that is.
    return ["the database cannot be written"] if problems and uow.ports.limit.is_set else problems


def warnings(uow: UnitOfWork) -> list[Text]:
    """Return whatever, beside pauses, holds all work back or puts it at risk."""
    told = [_WAITS[wait](time=_time(until)) for wait, until in waits(uow).items()]
    unwritable = [AlertPhrase.STORAGE(detail=each) for each in storage_problems(uow)]
    return [*unwritable, *_send_journal_warnings(uow), *told]


def waits(uow: UnitOfWork) -> dict[Wait, Instant]:
    """Return the waits that hold all work back now, each with its end."""
    booked = {wait: uow.tx.workers.booked_until(wait) for wait in _WAITS}
    return {wait: until for wait, until in booked.items() if until > uow.now}


def questions(uow: UnitOfWork, org: str | None) -> int:
    """Count the records that wait for an operator's answer."""
    sizes = uow.tx.console_queries.sizes(org)
    return sum(size for group, size in sizes if group.cause.startswith(AttentionCause.QUESTION))


def drifted(uow: UnitOfWork) -> Counter[tuple[str, str]]:
    """Count the records that GIS now shows otherwise, by organisation and operation."""
    return _counted(uow, AttentionCause.DRIFT)


def lookalikes(uow: UnitOfWork) -> Counter[tuple[str, str]]:
    """Count the records that ask about a lookalike, by organisation and operation."""
    return _counted(uow, f"{AttentionCause.QUESTION}:{Finding.LOOKALIKE}")


def parked_jobs(uow: UnitOfWork) -> int:
    """Count the jobs that are parked."""
    return _counted(uow, JobSuspension.PARKED).total()


def late(uow: UnitOfWork) -> Counter[tuple[str, str]]:
    """Count the records that are past their deadline, by organisation and operation."""
    dues = uow.tx.console_queries.dues(uow.now, uow.now, None)
    return Counter({(each.org, each.operation): each.late for each in dues})


def _counted(uow: UnitOfWork, cause: str) -> Counter[tuple[str, str]]:
    sizes = uow.tx.console_queries.sizes_by_org()
    return Counter({(g.org or "", g.operation): n for g, n in sizes if g.cause == cause})


def _send_journal_warnings(uow: UnitOfWork) -> Iterator[Text]:
    """Yield a warning if the send journal's marks are missing, or lately were."""
    try:
        if restoring.lacks_marks(uow):
            yield AlertPhrase.MARKS_MISSING()
    except StorageError as error:
        yield AlertPhrase.STORAGE(detail=str(error))
    with suppress(DamagedStreamError):  # `audit verify` reports a damaged stream
        if uow.now - (lost_at := uow.journal().marks_lost_at) < _REMEMBER_SECONDS:
            yield AlertPhrase.MARKS_WERE_MISSING(time=_time(lost_at))


def _time(at: Instant) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S} UTC"
