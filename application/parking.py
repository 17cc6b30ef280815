"""Retries work that raises, and parks it for an operator if it keeps raising.

Three kinds of work can fail on our side of GIS: a job, an outcome in a host's handler, and a row
of the outbox. Each is a `Parkable`, which is attempted, fails and is unparked in the same way, and
differs only in how its table stores that. `_back_off` is the retry policy. Nothing is ever dropped.

An exception's text may quote personal data, so the log gets only its type.
"""

import logging
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from gisrelay.application.ports.host_tables import OutboxRow, PendingOutcome
from gisrelay.application.ports.store import Kind
from gisrelay.application.unit_of_work import UnitOfWork
from gisrelay.domain.errors import DamagedStreamError, RelayError, StorageError
from gisrelay.domain.timing import step
from gisrelay.domain.values import Instant, Ref

logger = logging.getLogger("gisrelay")

MAX_FAILURES = 5

_Result = TypeVar("_Result")


class Parkable(ABC):
    """A piece of work that can be set aside until an operator unparks it."""

    @abstractmethod
    def fail(self, uow: UnitOfWork, error: BaseException) -> None:
        """Record that the work raised."""

    @abstractmethod
    def unpark(self, uow: UnitOfWork) -> None:
        """Forget the work's failures, so that it is tried again."""

    def attempt(self, uow: UnitOfWork, action: Callable[[], _Result]) -> _Result | None:
        """Run the action. If it raises, undo its writes, record the failure and return None."""
        try:
            with uow.tx.savepoint():
                return action()
        except StorageError:
            raise
        except Exception as error:  # noqa: BLE001 - one bad record must not stop the others
            self._culprit(uow, error).fail(uow, error)
            return None

    def _culprit(self, _uow: UnitOfWork, _error: Exception, /) -> "Parkable":
        """Return the work that is to blame for an error in `attempt`."""
        return self


@dataclass(frozen=True, slots=True)
class ParkableJob(Parkable):
    """A job of the due-time table, by its subject."""

    subject: str

    def fail(self, uow: UnitOfWork, error: BaseException) -> None:
        # A failing database is not the job's fault, so that only slows the job down.
        may_park = not isinstance(error, StorageError)
        failures = uow.tx.parking.failures(self.subject)
        backoff = _back_off(uow, self.subject, failures, error, may_park=may_park)
        facts = (self.subject, type(error).__name__)
        if backoff.traceback:
            logger.error("%s failed with %s, and is parked: see `gisrelay status`", *facts)
        else:
            logger.warning("%s failed with %s, and will be tried again", *facts)
        uow.tx.parking.set_back(self.subject, backoff.due_at, backoff.traceback)

    def unpark(self, uow: UnitOfWork) -> None:
        uow.tx.parking.unpark(self.subject)

    def _culprit(self, uow: UnitOfWork, error: Exception, /) -> Parkable:
        # A damaged parent may have no job of its own to blame.
        if isinstance(error, DamagedStreamError) and uow.tx.work.exists(error.stream):
            return ParkableJob(error.stream)
        return self


@dataclass(frozen=True, slots=True)
class ParkableOutcome(Parkable):
    """An outcome that one of the host's handlers has yet to take."""

    pending: PendingOutcome

    def fail(self, uow: UnitOfWork, error: BaseException) -> None:
        pending = self.pending
        failures, due_at, ref = _back_off(uow, pending.record, pending.failures, error)
        facts = (pending.handler, type(error).__name__, pending.cursor)
        if ref:
            logger.error("the handler %s raised %s on outcome %d, which is parked", *facts)
            uow.tx.handlers.put_pending(
                pending._replace(failures=failures, due_at=None, traceback=ref)
            )
        else:
            logger.warning("the handler %s raised %s on outcome %d, and will get it again", *facts)
            uow.tx.handlers.put_pending(pending._replace(failures=failures, due_at=due_at))

    def unpark(self, uow: UnitOfWork) -> None:
        pending = self.pending
        uow.tx.vault.delete([pending.traceback] if pending.traceback else [])
        uow.tx.handlers.put_pending(pending._replace(failures=0, due_at=uow.now, traceback=None))


@dataclass(frozen=True, slots=True)
class ParkableRow(Parkable):
    """A row of the outbox. It is parked at its first failure, which waiting would not mend.

    The row keeps the error's text itself, since it may have no record to own a vault entry.
    """

    row: OutboxRow

    def fail(self, uow: UnitOfWork, error: BaseException) -> None:
        logger.error("row %d of the outbox is refused: see `gisrelay status`", self.row.position)
        cause = str(error) if isinstance(error, RelayError) else repr(error)
        uow.tx.outbox.set_refusal(self.row.position, cause.replace("\x00", ""))

    def unpark(self, uow: UnitOfWork) -> None:
        uow.tx.outbox.set_refusal(self.row.position, None)


def find_parked(uow: UnitOfWork, name: str, org: str | None) -> list[tuple[Parkable, str]]:
    """Return the parked work that `gisrelay status` shows by that name, with its organisation.

    `handler:NAME` names all of that handler's parked outcomes.
    """
    return [(work, owner) for work, owner in _parked_as(uow, name) if org in (None, owner)]


def _parked_as(uow: UnitOfWork, name: str) -> Iterator[tuple[Parkable, str]]:
    for job in uow.tx.parking.parked():
        if job.subject == name.lower():
            yield ParkableJob(job.subject), job.scope.org
    for pending in uow.tx.handlers.parked():
        if name in (pending.subject, pending.subject.rpartition(":")[0]):
            yield ParkableOutcome(pending), uow.record(pending.record).org
    for row in uow.tx.outbox.refused():
        if row.subject == name:
            yield ParkableRow(row), row.org


class _Backoff(NamedTuple):
    """When work is tried again after a failure. With a `traceback`, it is parked instead."""

    failures: int
    due_at: Instant
    traceback: Ref | None


def _back_off(
    uow: UnitOfWork, stream: str, earlier: int, error: BaseException, *, may_park: bool = True
) -> _Backoff:
    """Count one more failure. At the last, keep the traceback in the vault under `stream`."""
    failures, ref = earlier + 1, None
    if may_park and failures >= MAX_FAILURES:
        text = "".join(traceback.format_exception(error))
        ref = uow.vault.put_text(stream, Kind.TRACEBACK, text)
    return _Backoff(failures, uow.now + step(uow.ports.timing.retry, earlier), ref)
