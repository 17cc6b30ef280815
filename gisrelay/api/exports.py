"""The handle through which a host reads an export's rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from gisrelay.api.running import Running
from gisrelay.application.ports import Ports
from gisrelay.application.queries.exports import ExportProgress, export_page, export_progress
from gisrelay.domain.errors import IncompleteExportError
from gisrelay.domain.values import Data

_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 0.05, 30.0


@dataclass(frozen=True, slots=True)
class Export:
    """A stored query for GIS's data. Iterate over it for the rows.

    Iterating fetches any missing pages by itself, so no worker need be running. After the last row
    it raises `IncompleteExportError` unless GIS has given every page. If an earlier order of the
    same query serves, `taken_up_from` is when that was made.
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
        """Return how far the export has come. This does not wait."""
        return export_progress(self._ports, self.id)

    def _rows(self, worker: Running | None) -> Iterator[Data]:
        """Yield the rows page by page, waiting for the worker to store each next page.

        No transaction stays open while the host works on the rows.
        """
        page, wait, is_last_look = 0, _FIRST_WAIT_SECONDS, worker is None
        while True:
            if (rows := export_page(self._ports, self.id, page)) is not None:
                yield from rows
                page, wait = page + 1, _FIRST_WAIT_SECONDS
            elif is_last_look or worker is None:
                return
            else:
                is_last_look = worker.wait(wait)
                wait = min(2 * wait, _LONGEST_WAIT_SECONDS)
