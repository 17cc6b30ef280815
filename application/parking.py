"""Poison is set aside, never dropped: a job that keeps failing waits for an operator."""

import logging
import traceback

from gisrelay.application.ports.store import Kind
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import StorageError
from gisrelay.domain.timing import step

logger = logging.getLogger("gisrelay")

MAX_FAILURES = 5


def set_back(uow: UnitOfWork, subject: str, error: BaseException) -> None:
    """Count a failure of ours. The job is tried again later, or parked with its traceback."""
    failures = uow.tx.work.failures(subject) + 1
    # An exception's text may quote personal data, so the log gets its type alone.
    name = type(error).__name__
    # A failing database is not the job's fault, so that only slows it down.
    if failures < MAX_FAILURES or isinstance(error, StorageError):
        logger.warning("%s failed with %s, and will be tried again", subject, name)
        ref = None
    else:
        logger.error("%s failed with %s, and is parked: see `gisrelay status`", subject, name)
        text = "".join(traceback.format_exception(error))
        ref = uow.vault.put_text(subject, Kind.TRACEBACK, text)
    uow.tx.work.set_back(subject, uow.now + step(uow.ports.timing.retry, failures - 1), ref)
