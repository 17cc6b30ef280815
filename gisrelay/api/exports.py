"""Exports, as the host holds them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from gisrelay.api.running import Running
from gisrelay.application.delivery import export_pages
from gisrelay.application.intake import validation
from gisrelay.application.ports import Ports
from gisrelay.application.queries import reasons
from gisrelay.application.queries.reports import moment
from gisrelay.application.unit_of_work import UnitOfWork, read_unit, write_unit
from gisrelay.domain.errors import IncompleteExportError, InvalidRecordError, NotFoundError, Problem
from gisrelay.domain.export.events import Ordered, Purpose
from gisrelay.domain.export.state import State
from gisrelay.domain.operations import Layout
from gisrelay.domain.values import Data, GisError, guid

NO_ORG = "00000000-0000-0000-0000-000000000000"
"""Stands for the organisation of an export that the system asks for in its own name."""

_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 0.05, 30.0


@dataclass(frozen=True, slots=True)
class ExportProgress:
    """How far an export has come. One that `ended` with `errors` is not `complete`."""

    pages: int
    rows: int
    ended: bool
    complete: bool
    errors: tuple[GisError, ...]
    reason: str | None  # what holds it up
    leased: bool  # a worker has its page in hand, or had when it was killed


@dataclass(frozen=True, slots=True)
class Export:
    """A query that is stored, and that any worker takes through its pages.

    Iterating gives its rows, a page at a time, and fetches what is missing by itself. After the
    last row it raises `IncompleteExportError` unless GIS has given every page. If an
    earlier order of the same query serves, `taken_up_from` is when that was made.
    """

    id: str
    org: str
    operation: str
    taken_up_from: datetime | None = field(compare=False)
    _ports: Ports = field(repr=False, compare=False)
    _start: Callable[[str], Running] = field(repr=False, compare=False)

    def __iter__(self) -> Iterator[Data]:
        worker = None if self.progress().ended else self._start(self.id)
        try:
            yield from self._rows(worker)
        finally:
            if worker:
                worker.stop()
        if not (progress := self.progress()).complete:
            errors = "; ".join(map(str, progress.errors))
            cause = errors or f"{progress.reason}; the same query carries on from there"
            raise IncompleteExportError(
                f"the export is incomplete after {progress.rows} rows, so it proves nothing "
                f"absent: {cause}"
            )

    def progress(self) -> ExportProgress:
        """How it stands now. It does not wait."""
        with read_unit(self._ports) as uow:
            export = uow.export(self.id)
            kept = export.ended and export.state is not State.DROPPED
            errors = uow.vault.errors(export.ended.errors) if export.ended and kept else ()
            return ExportProgress(
                len(export.cursors) - 1,
                export.rows,
                export.ended is not None,
                export.is_complete,
                errors,
                None if export.ended else reasons.Reasons(uow).of_export(export),
                uow.tx.work.holder(export.subject) is not None,
            )

    def _rows(self, worker: Running | None) -> Iterator[Data]:
        given, wait, is_last_look = 0, _FIRST_WAIT_SECONDS, worker is None
        while True:
            if (rows := self._page(given)) is not None:
                yield from rows
                given, wait = given + 1, _FIRST_WAIT_SECONDS
            elif is_last_look or worker is None:
                return
            else:
                is_last_look = worker.wait(wait)
                wait = min(2 * wait, _LONGEST_WAIT_SECONDS)

    def _page(self, number: int) -> list[Data] | None:
        """No transaction stays open while the host works on the rows."""
        with read_unit(self._ports) as uow:
            export = uow.export(self.id)
            if export.state is State.DROPPED:
                raise IncompleteExportError(
                    "the export's rows are gone: they are kept for a day after it ends, or until "
                    "a record in them is erased"
                )
            return uow.vault.rows(export.pages[number]) if number < len(export.pages) else None


def order(
    ports: Ports, operation: str, query: object, org: object, *, fresh: bool
) -> tuple[str, str, str, datetime | None]:
    """Store a query. Returns the public fields of its `Export`."""
    layout = validation.layout_of(ports, operation, is_import=False)
    owner, checked = owner_of(layout, org), validation.check_query(ports, layout, query)
    with write_unit(ports) as uow:
        earlier = uow.tx.exports.under_way(owner, layout.name)
        export = export_pages.order(uow, owner, layout.name, checked, fresh=fresh)
        since = moment(export.ordered_at) if export.id in earlier else None
        return export.id, owner, layout.name, since


def owner_of(layout: Layout, org: object) -> str:
    """In whose name an export is made."""
    if org is None and layout.needs_org:
        raise InvalidRecordError(Problem("org", f"is required for {layout.name}"))
    return NO_ORG if org is None else guid(org, "org")


def find(uow: UnitOfWork, export_id: str) -> tuple[str, str, str, None]:
    """An export that the host ordered earlier, as `order` gave it."""
    stream = str(export_id).strip().lower()
    first = next((recorded.event for recorded in uow.tx.log.read(stream)), None)
    if not isinstance(first, Ordered) or first.purpose is not Purpose.HOST:
        raise NotFoundError(f"there is no export with the id {export_id!r:.60}")
    return stream, first.org, first.operation, None
