"""The progress and the rows of an export that the host has ordered."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from gisrelay.application.ports import Ports
from gisrelay.application.queries import reasons
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.errors import IncompleteExportError, NotFoundError
from gisrelay.domain.export.events import Ordered, Purpose
from gisrelay.domain.export.state import State
from gisrelay.domain.values import Data, GisError


class OrderedExport(NamedTuple):
    """An export's identity. `taken_up_from` is set if an earlier order of the query serves."""

    id: str
    org: str
    operation: str
    taken_up_from: datetime | None = None


@dataclass(frozen=True, slots=True)
class ExportProgress:
    """How far an export has come. One that `ended` with `errors` is not `complete`.

    `reason` says what holds it up. It is `leased` while a worker has its page in hand, or had when
    that worker was killed.
    """

    pages: int
    rows: int
    ended: bool
    complete: bool
    errors: tuple[GisError, ...]
    reason: str | None
    leased: bool


def find_export(ports: Ports, export_id: str) -> OrderedExport:
    """Return an export that the host ordered earlier. Raises `NotFoundError`."""
    stream = str(export_id).strip().lower()
    with read_unit(ports) as uow:
        first = next((recorded.event for recorded in uow.tx.log.read(stream)), None)
    if not isinstance(first, Ordered) or first.purpose is not Purpose.HOST:
        raise NotFoundError(f"there is no export with the id {export_id!r:.60}")
    return OrderedExport(stream, first.org, first.operation)


def export_progress(ports: Ports, export_id: str) -> ExportProgress:
    """Return how far an export has come."""
    with read_unit(ports) as uow:
        export = uow.export(export_id)
        is_kept = export.state is not State.DROPPED
        reason = None if export.ended else reasons.Reasons(uow).of_export(export)
        return ExportProgress(
            len(export.cursors) - 1,
            export.rows,
            export.ended is not None,
            export.is_complete,
            uow.vault.errors(export.ended.errors) if export.ended and is_kept else (),
            str(reason) if reason else None,
            uow.tx.leases.holder(export.subject) is not None,
        )


def export_page(ports: Ports, export_id: str, number: int) -> list[Data] | None:
    """Return the rows of one page, counted from 0, or None if that page has not been stored."""
    with read_unit(ports) as uow:
        export = uow.export(export_id)
        if export.state is State.DROPPED:
            raise IncompleteExportError(
                "the export's rows are gone: they are kept for a day after it ends, or until "
                "a record in them is erased"
            )
        return uow.vault.rows(export.pages[number]) if number < len(export.pages) else None
