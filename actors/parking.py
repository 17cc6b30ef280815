"""Poison is set aside, never dropped: a job that keeps failing waits for an operator."""

import logging
import traceback

from gisrelay.actors.ports.store import Kind
from gisrelay.actors.turn import Turn
from gisrelay.domain.errors import StorageError
from gisrelay.domain.timing import step

logger = logging.getLogger("gisrelay")

MAX_FAILURES = 5


def set_back(turn: Turn, subject: str, error: BaseException) -> None:
    """Count a failure of ours. The job is tried again later, or parked with its traceback."""
    failures = turn.tx.work.failures(subject) + 1
    # An exception's text may quote personal data, so the log gets its type alone.
    name = type(error).__name__
    # A failing database is not the job's fault, so that only slows it down.
    if failures < MAX_FAILURES or isinstance(error, StorageError):
        logger.warning("%s failed with %s, and will be tried again", subject, name)
        ref = None
    else:
        logger.error("%s failed with %s, and is parked: see `gisrelay status`", subject, name)
        text = "".join(traceback.format_exception(error))
        ref = turn.vaulted.put_text(subject, Kind.TRACEBACK, text)
    turn.tx.work.set_back(subject, turn.now + step(turn.ports.timing.retry, failures - 1), ref)
