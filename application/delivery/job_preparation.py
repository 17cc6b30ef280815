"""Turns a due job into something to call for, by making its message or resolving its references."""

from functools import partial

from gisrelay.application.comparing import control_check
from gisrelay.application.delivery import batching, dated_reads, export_pages
from gisrelay.application.parking import ParkableJob
from gisrelay.application.ports.work import Job
from gisrelay.application.references.linking import Linker
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.catalogue import DriftPhrase
from gisrelay.domain.message.state import Message
from gisrelay.domain.values import Stage, own_error


def create_message(uow: UnitOfWork, job: Job) -> Message | None:
    """Make the message that a record or an export needs. Return None if there is none to call."""
    is_page = job.needs in (Stage.EXPORT, Stage.COMPARE)
    create = _create_page_message if is_page else _create_record_message
    return ParkableJob(job.subject).attempt(uow, partial(create, uow, job))


def link_records(uow: UnitOfWork, job: Job, limit: int) -> int:
    """Resolve the references of the job's record and of others like it, and return their number."""

    def link(stream: str) -> None:
        linker.link_record(uow.record(stream))

    streams = uow.tx.due_jobs.alike(job, uow.now, limit)
    uow.prefetch(streams)
    with Linker(uow, job.scope.org, streams) as linker:
        for stream in streams:
            ParkableJob(stream).attempt(uow, partial(link, stream))
    return len(streams)


def gathers_houses(uow: UnitOfWork, job: Job) -> bool:
    """Return whether one message may serve records like the job's in many houses."""
    recipe = uow.ports.recipes.get(job.own_operation)
    return recipe is not None and bool(recipe.spans_houses or recipe.by_date)


def _create_record_message(uow: UnitOfWork, job: Job) -> Message | None:
    return None if dated_reads.take_up(uow, job) else batching.create_message(uow, job)


def _create_page_message(uow: UnitOfWork, job: Job) -> Message | None:
    export = uow.export(job.subject)
    if control_check.is_void(uow, export):
        export_pages.drop(uow, export, own_error(DriftPhrase.CHECK_INCONCLUSIVE()))
        return None
    if not export.is_unlinked:
        return export_pages.create_message(uow, export)
    with Linker(uow, job.scope.org) as linker:
        linker.link_export(export)
    return None
