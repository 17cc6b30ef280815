"""The relay: what a host application holds."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Callable, Generator, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager, closing
from datetime import date, datetime
from itertools import islice
from pathlib import Path
from typing import Self, TypeVar, Unpack

from gisrelay.adapters.sheets.files import opened
from gisrelay.api import downloads, exports, outbox, outcome_handlers, submitting
from gisrelay.api.exports import Export
from gisrelay.api.operator import Operator
from gisrelay.api.outbox import HostConnection
from gisrelay.api.running import Running, StartWorker
from gisrelay.api.submitting import Item, Refusal, Submissions
from gisrelay.application.operator.selections import CommandContext
from gisrelay.application.ports import Ports
from gisrelay.application.ports.gateway import Transport
from gisrelay.application.queries import history, incoming, reports
from gisrelay.application.queries.filters import Where, instant, selection
from gisrelay.application.queries.health import Health, health
from gisrelay.application.queries.history import HistoryEvent
from gisrelay.application.queries.incoming import Incoming
from gisrelay.application.queries.lookup import find
from gisrelay.application.queries.reports import Outcome, Summary
from gisrelay.application.queries.service import QueryService
from gisrelay.application.typed_vault import Note
from gisrelay.application.unit_of_work import read_unit
from gisrelay.audit.auditor import Auditor
from gisrelay.domain.errors import InvalidRecordError, Problem, RelayError
from gisrelay.domain.values import guid
from gisrelay.metrics import CallMetrics, Metrics
from gisrelay.settings import SheetsSettings
from gisrelay.sheets.reading import Spreadsheet
from gisrelay.sheets.submitting import FileSubmissions, submit_rows

_Handler = TypeVar("_Handler", bound=Callable[[Outcome], object])


class Relay:
    """One database and its way to GIS. Get one from `gisrelay.connect`; threads may share it."""

    def __init__(
        self,
        ports: Ports,
        start_worker: StartWorker,
        connect: Callable[[], Transport],
        calls: CallMetrics,
        sheets: SheetsSettings | None = None,
    ) -> None:
        self.ports = ports
        self.sheets = sheets or SheetsSettings()
        self.queries = QueryService(ports)
        self.metrics = Metrics(ports, calls)
        self._connect = connect
        self._start_worker = start_worker
        self._workers: dict[int, Running] = {}
        self._starting = threading.Lock()
        self._loop = outcome_handlers.HostLoop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _worker(self) -> Running | None:
        # After a fork, the parent's threads look alive but exist only in the parent.
        return self._workers.get(os.getpid())

    @property
    def read_only(self) -> bool:
        """Whether the database was opened read-only, so that nothing can be changed."""
        return self.ports.store.read_only

    def org(self, org_ppa_guid: object) -> "Organisation":
        """The organisation that GIS knows by this orgPPAGUID."""
        return Organisation(self, guid(org_ppa_guid, "org"))

    def submit_many(
        self,
        operation: str,
        records: Iterable[object],
        *,
        org: str | None = None,
        adopt: bool = False,
        files: str | os.PathLike[str] | None = None,
    ) -> Submissions:
        """Store mappings of `org`, `key`, `context`, `data` and `due`. Bad ones stop no others.

        `org` serves the records that name none. With `adopt`, each only names a row that GIS
        holds, which gets the key and is not changed. An attachment that is named by text, and
        not by a `Path`, must lie in the folder `files`.
        """
        try:
            folder = None if files is None else Path(files)
            return submitting.submit_many(self.ports, operation, records, org, folder, adopt=adopt)
        finally:
            self._wake()

    def submit_file(
        self,
        operation: str,
        path: str | os.PathLike[str],
        *,
        org: str | None = None,
        house: str | None = None,
        ignore: Iterable[str] = (),
        adopt: bool = False,
    ) -> FileSubmissions:
        """Store the rows of a .csv, .tsv, .txt or .xlsx file. Bad ones stop no others.

        `org` and `house` serve the rows that name none, and `ignore` lists headings to leave
        out. A file that cannot be read raises `SheetError`, and nothing of it is stored.
        """
        with opened(path) as file:
            rows = Spreadsheet(self, operation, file, org=org, house=house, ignore=ignore)
        done = FileSubmissions(notes=rows.notes)
        try:
            for _, result in submit_rows(self.ports, operation, rows, org, adopt=adopt):
                if isinstance(result, Item):
                    done.items.append(result)
                else:
                    done.refused.append(result)
        finally:
            self._wake()
        return done

    def submit_many_in(
        self,
        connection: HostConnection,
        operation: str,
        records: Iterable[object],
        *,
        org: str | None = None,
        files: str | os.PathLike[str] | None = None,
    ) -> list[Refusal]:
        """Likewise, inside the host's own transaction: they are sent only if that commits."""
        folder = None if files is None else Path(files)
        return outbox.post(self.ports, connection, operation, records, org, folder)

    def on_outcome(self, name: str) -> Callable[[_Handler], _Handler]:
        """Decorates a function that this relay's worker is to call with each final outcome.

        The `name` keeps its place in the feed, so a new name starts from the first outcome.
        """

        def register(handler: _Handler) -> _Handler:
            outcome_handlers.register(self.ports, name, handler, self._loop)
            self._wake()
            return handler

        if callable(name):
            raise RelayError('a handler needs a name that lasts: @relay.on_outcome("save-ids")')
        return register

    def export(
        self, operation: str, query: object, *, org: object = None, fresh: bool = False
    ) -> Export:
        """Store a query, or unless `fresh` take up the same one that is under way. No waiting."""
        ordered = exports.order(self.ports, operation, query, org, fresh=fresh)
        self._wake()
        return Export(*ordered, self.ports, self._start_focused)

    def find_export(self, export_id: str) -> Export:
        """An export by its `id`, in any process."""
        with read_unit(self.ports) as uow:
            return Export(*exports.find(uow, export_id), self.ports, self._start_focused)

    def download(
        self, attachment: object, to: str | os.PathLike[str], *, org: object, store: str
    ) -> Path:
        """Fetch a file, by its GUID or as an export shows it. A repeat carries on."""
        with closing(self._connect()) as transport:
            return downloads.download(
                self.ports, transport, guid(org, "org"), store, attachment, os.fspath(to)
            )

    def incoming(self, after: int | None = None, limit: int | None = None) -> Iterator[Incoming]:
        """Each row of incoming work, once, in order. Pass the last `cursor` seen as `after`."""
        return islice(incoming.incoming(self.ports, after or 0), limit)

    def start(self, *, until_idle: bool = False) -> None:
        """Deliver in the background until `stop`, or until idle."""
        with self._starting:
            if not self.wait(0):
                raise RelayError("this relay's worker is running already")
            self._workers[os.getpid()] = self._start_worker(until_idle=until_idle)

    def wait(self, timeout_seconds: float | None = None) -> bool:
        """Wait for the worker to end, and say whether it has. Raises the error that ended it."""
        return self._worker is None or self._worker.wait(timeout_seconds)

    def stop(self) -> None:
        """Stop the worker within seconds. The next one takes up whatever was in progress."""
        if self._worker:
            self._worker.stop()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        """Deliver while the block runs, with coroutine handlers on this loop, never blocking it."""
        with self._loop.lent():
            starting = asyncio.ensure_future(asyncio.to_thread(self.start))
            try:
                await asyncio.shield(starting)
                yield self
            finally:
                await starting  # which goes on in its thread even if we are cancelled
                await asyncio.to_thread(self.stop)

    def run_until_idle(self) -> None:
        """Deliver until what is left is paused, needs an operator, or hangs in GIS."""
        self.start(until_idle=True)
        try:
            self.wait()
        finally:
            self.stop()

    def close(self) -> None:
        """Stop the worker and close the database."""
        try:
            self.stop()
        finally:
            self.ports.store.close()

    def summary(self) -> Summary:
        """Counts by organisation and status, with what is paused or parked."""
        return reports.summary(self.ports, None)

    def health(self) -> Health:
        """Whether the database answers, a worker is alive, and trouble has not paused all work."""
        return health(self.ports)

    def results(
        self, key: str | None = None, **where: Unpack[Where]
    ) -> Generator[Outcome, None, None]:
        """How each record stands, in the order of first submission."""
        with read_unit(self.ports) as uow:
            wanted = selection(uow, key, where)
        return reports.results(self.ports, wanted)

    def outcomes(self, after: int | None = None, limit: int | None = None) -> Iterator[Outcome]:
        """Every item's final outcome, once, in order. Pass the last `cursor` seen as `after`."""
        return islice(reports.outcomes(self.ports, after or 0), limit)

    def history(
        self, name: str, *, raw: bool = False, at: datetime | None = None, **where: Unpack[Where]
    ) -> list[HistoryEvent]:
        """The timeline of a record or a message, by its key or by any GUID that it is known by.

        With `at` it ends then, and the last event's `state` is how things stood.
        """
        with read_unit(self.ports) as uow:
            return history.timeline(uow, find(uow, name, where), raw=raw, at=instant(at))

    def pause_history(self, org: str | None = None) -> list[HistoryEvent]:
        """The pauses of all work and of that organisation, and every restore from a backup."""
        with read_unit(self.ports) as uow:
            return history.of_pauses(uow, None if org is None else guid(org, "org"))

    @property
    def audit(self) -> Auditor:
        """Sealing, verifying, rebuilding and evidence."""
        return Auditor(self.ports)

    def operator(self, by: str, reason: str = "") -> Operator:
        """Operator actions, recorded with who took them and why."""
        return Operator(CommandContext(self.ports, Note(by, reason), self._wake))

    def _start_focused(self, export_id: str) -> Running:
        return self._start_worker(until_idle=True, focus=export_id)

    def _wake(self) -> None:
        if self._worker:
            self._worker.wake()


class Organisation:
    """The relay as one organisation sees it."""

    def __init__(self, relay: Relay, org_ppa_guid: str) -> None:
        self._relay = relay
        self.guid = org_ppa_guid

    def submit(
        self,
        operation: str,
        *,
        key: str | int,
        data: Mapping[str, object],
        context: Mapping[str, object] | None = None,
        due: date | str | None = None,
    ) -> Item:
        """Store a record durably, unless nothing has changed. Raises `InvalidRecordError`."""
        record = {"key": key, "data": data, "context": context, "due": due}
        return _only(self.submit_many(operation, [record]))

    def submit_in(
        self,
        connection: HostConnection,
        operation: str,
        *,
        key: str | int,
        data: Mapping[str, object],
        context: Mapping[str, object] | None = None,
        due: date | str | None = None,
    ) -> None:
        """Submit inside the host's own transaction. Raises `InvalidRecordError`."""
        record = {"key": key, "data": data, "context": context, "due": due}
        for refusal in self._relay.submit_many_in(connection, operation, [record], org=self.guid):
            raise refusal.error

    def adopt(
        self,
        operation: str,
        *,
        key: str | int,
        data: Mapping[str, object],
        context: Mapping[str, object] | None = None,
    ) -> Item:
        """Give the key to a row that GIS holds. `data` needs only its natural key, or its id."""
        record = {"key": key, "data": data, "context": context}
        return _only(self.submit_many(operation, [record], adopt=True))

    def submit_many(
        self,
        operation: str,
        records: Iterable[Mapping[str, object]],
        *,
        adopt: bool = False,
        files: str | os.PathLike[str] | None = None,
    ) -> Submissions:
        """Store mappings of `key`, `context`, `data` and `due`. Bad ones do not stop the rest."""
        own = map(self._own, records)
        return self._relay.submit_many(operation, own, org=self.guid, adopt=adopt, files=files)

    def export(
        self, operation: str, query: Mapping[str, object] | None = None, *, fresh: bool = False
    ) -> Export:
        """Store a query. Iterate over the result for its rows."""
        return self._relay.export(
            operation, {} if query is None else query, org=self.guid, fresh=fresh
        )

    def download(self, attachment: object, to: str | os.PathLike[str], *, store: str) -> Path:
        """Fetch a file from that store, into the file or the folder `to`."""
        return self._relay.download(attachment, to, org=self.guid, store=store)

    def summary(self) -> Summary:
        """This organisation's counts, with what is paused or parked."""
        return reports.summary(self._relay.ports, self.guid)

    def results(self, key: str | None = None, *, operation: str | None = None) -> Iterator[Outcome]:
        """How each of its records stands."""
        return self._relay.results(key, org=self.guid, operation=operation)

    def history(
        self,
        name: str,
        *,
        raw: bool = False,
        at: datetime | None = None,
        operation: str | None = None,
    ) -> list[HistoryEvent]:
        """The timeline of one of its records or messages."""
        return self._relay.history(name, raw=raw, at=at, org=self.guid, operation=operation)

    def _own(self, record: object) -> object:
        named = record.get("org") if isinstance(record, Mapping) else None
        if named and str(named).strip().lower() != self.guid:
            return InvalidRecordError(Problem("org", f"is not {self.guid}"))
        return record


def _only(done: Submissions) -> Item:
    if done.refused:
        raise done.refused[0].error
    return done.items[0]
