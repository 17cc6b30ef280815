"""`Relay`, the object through which a host application uses gisrelay."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Callable, Generator, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager, closing
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import BinaryIO, Self, TypeVar, Unpack

from eventsourcing.application import NotificationLog

from gisrelay.adapters.sheets.files import opened
from gisrelay.api import downloads, dry_run, outbox, outcome_handlers, submitting
from gisrelay.api.directory import BookElement, DirectoryFetcher, KnownHouse, KnownOrg, Listing
from gisrelay.api.exports import Export
from gisrelay.api.feeds import Feeds
from gisrelay.api.input_files.files import InputFiles
from gisrelay.api.operator import Operator
from gisrelay.api.organisation import Organisation
from gisrelay.api.outbox import HostConnection
from gisrelay.api.running import Running, StartWorker
from gisrelay.api.spreadsheets import RowSubmissions
from gisrelay.api.submitting import Item, Refusal, Submissions
from gisrelay.application.intake.export_orders import order_export
from gisrelay.application.notifications import notification_log
from gisrelay.application.operator.selections import CommandContext
from gisrelay.application.ports import Ports
from gisrelay.application.ports.gateway import Transport
from gisrelay.application.queries import feeds, history, reports
from gisrelay.application.queries.directory import org_guid
from gisrelay.application.queries.exports import find_export
from gisrelay.application.queries.filters import Where, instant, selections
from gisrelay.application.queries.health import Health, health
from gisrelay.application.queries.history import HistoryEvent
from gisrelay.application.queries.incoming import Incoming
from gisrelay.application.queries.lookup import find
from gisrelay.application.queries.query_service import QueryService
from gisrelay.application.queries.reports import Outcome, Summary
from gisrelay.application.queries.space import Space, space
from gisrelay.application.typed_vault import Note
from gisrelay.application.unit_of_work import read_unit
from gisrelay.audit.auditor import Auditor
from gisrelay.domain.catalogue import Language
from gisrelay.domain.errors import RelayError
from gisrelay.metrics import Metrics, ProcessMetrics
from gisrelay.settings import SheetsSettings
from gisrelay.sheets.options import SheetOptions
from gisrelay.sheets.spreadsheet import Spreadsheet
from gisrelay.sheets.submitting import FileSubmissions

_Handler = TypeVar("_Handler", bound=Callable[[Outcome], object])


class Relay:
    """One database of records, and the worker that delivers them to GIS.

    Get one from `gisrelay.connect`, and close it when done. Threads may share it. Submitting only
    stores records: `start`, `running` or `run_until_idle` delivers them. `metrics` is a collector
    to register with Prometheus.

    >>> item = relay.org(ORG).submit("importAccountData", **account)
    >>> print(item.outcome().status)
    pending
    >>> relay.run_until_idle()
    >>> print(item.outcome().status)
    accepted
    """

    metrics: Metrics

    def __init__(
        self,
        ports: Ports,
        start_worker: StartWorker,
        connect: Callable[[], Transport],
        process_metrics: ProcessMetrics,
        sheets: SheetsSettings | None = None,
    ) -> None:
        # The first four serve gisrelay's own packages, and are not for hosts.
        self.ports = ports
        self.sheets = sheets or SheetsSettings()
        self.queries = QueryService(ports)
        self.input_files = InputFiles(self, self._wake)
        self.metrics = Metrics(ports, process_metrics)
        self._process_metrics = process_metrics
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

    def org(self, org_ppa_guid: object) -> Organisation:
        """Return the relay as seen by the organisation with this orgPPAGUID, or this name.

        Here and wherever an organisation or a house is asked for, a name or an address serves once
        the settings, `orgs` or `houses` have given it. Raises `InvalidRecordError` for any other.
        """
        return Organisation(
            self, self._start_focused, self._wake, org_guid(self.ports, org_ppa_guid)
        )

    def orgs(self) -> Listing[KnownOrg]:
        """List the organisations that have given us rights, have records, or are in the settings.

        This asks GIS, waits for it, and keeps the names. No worker need be running. A source that
        GIS refuses raises nothing, so check `complete`.
        """
        return DirectoryFetcher(self.ports, self._start_focused).orgs()

    def houses(self, org: object) -> Listing[KnownHouse]:
        """List the houses of an organisation's contracts in force, its records and the settings.

        This asks GIS, waits for it, and keeps the addresses. No worker need be running. A source
        that GIS refuses raises nothing, so check `complete`.
        """
        return DirectoryFetcher(self.ports, self._start_focused).houses(org)

    def book(
        self, number: int | str, *, org: object = None, group: str = "NSI"
    ) -> list[BookElement]:
        """Ask GIS for a reference book, and return its elements in force in the order of codes.

        A book that each organisation keeps for itself, such as 51, needs `org`. Raises
        `IncompleteExportError` unless GIS gives the whole book.

        >>> [(each.code, each.name) for each in relay.book(2)][:2]
        [('1', 'Холодная вода'), ('2', 'Горячая вода')]
        """
        return DirectoryFetcher(self.ports, self._start_focused).book(number, org, group)

    def submit_many(
        self,
        operation: str,
        records: Iterable[object],
        *,
        org: str | None = None,
        adopt: bool = False,
        force: bool = False,
        files: str | os.PathLike[str] | None = None,
    ) -> Submissions:
        """Store records durably for delivery. A bad record is refused, and stops no others.

        Each record is a mapping of `key` and `data`, with `org`, `context` and `due` where needed.
        The argument `org` serves the records that name none. With `adopt`, each record only names a
        row that GIS holds, which gets the key and is not changed. With `force`, GIS is read afresh
        for unchanged records too, and those that it shows otherwise are sent again. An attachment
        that is named by text, and not by a `Path`, must lie in the folder `files`.

        >>> done = relay.submit_many("importAccountData", [account, {"key": "1002"}], org=ORG)
        >>> [item.key for item in done.items]
        ['1001']
        >>> for refusal in done.refused:
        ...     print(refusal.index, refusal.error)
        1 data: is required, and must be an object
        """
        done = Submissions()
        for result in self.submit_each(
            operation, records, org=org, adopt=adopt, force=force, files=files
        ):
            if isinstance(result, Item):
                done.items.append(result)
            else:
                done.refused.append(result)
        return done

    def submit_each(
        self,
        operation: str,
        records: Iterable[object],
        *,
        org: str | None = None,
        adopt: bool = False,
        force: bool = False,
        files: str | os.PathLike[str] | None = None,
    ) -> Iterator[Item | Refusal]:
        """Store records as you iterate, and yield an `Item` or a `Refusal` for each, in order.

        It takes the arguments of `submit_many`, and suits an input too large to hold in memory.
        A record is sure to be stored only once its `Item` has been yielded.
        """
        folder = None if files is None else Path(files)
        try:
            yield from submitting.submit_each(
                self.ports, operation, records, org, folder, adopt=adopt, force=force
            )
        finally:
            self._wake()

    def submit_file(
        self,
        operation: str | None,
        path: str | os.PathLike[str],
        *,
        org: str | None = None,
        house: str | None = None,
        ignore: Iterable[str] = (),
        columns: Mapping[str, str] | None = None,
        values: Mapping[str, str] | None = None,
        layout: str | None = None,
        adopt: bool = False,
        force: bool = False,
    ) -> FileSubmissions:
        r"""Store the records of a spreadsheet or a bank's registry. A bad one stops no others.

        `operation` may be a template's name, such as `bills`, or None if the headings tell it.
        `org` serves the rows that name none. `adopt` and `force` are as for `submit_many`, and the
        rest as in `SheetOptions`. A file that cannot be read raises `SheetError`, and nothing of it
        is stored.

        >>> rows = "Account number,Account type,Total area\n1001,UO,45.5\n"
        >>> _ = Path("accounts.csv").write_text(rows)
        >>> done = relay.submit_file("importAccountData", "accounts.csv", org=ORG, house=HOUSE)
        >>> [item.key for item in done.items], done.refused
        (['1001'], [])
        """
        options = SheetOptions(house, tuple(ignore), columns or {}, values or {}, layout)
        with opened(path) as file:
            rows = self.submit_rows(operation, file, options, org=org, adopt=adopt, force=force)
        return rows.store_all()

    def submit_rows(
        self,
        operation: str | None,
        file: BinaryIO,
        options: SheetOptions | None = None,
        *,
        org: str | None = None,
        adopt: bool = False,
        force: bool = False,
    ) -> RowSubmissions:
        """Read an open spreadsheet, whose records are then stored as you iterate over the result.

        The arguments are as for `submit_file`. It suits a host that shows progress.
        The extension in `file.name` tells the format.
        """
        sheet = Spreadsheet(self, operation, file, org, options or SheetOptions())
        return RowSubmissions(self.ports, sheet, self._wake, adopt=adopt, force=force)

    def submit_many_in(
        self,
        connection: HostConnection,
        operation: str,
        records: Iterable[object],
        *,
        org: str | None = None,
        files: str | os.PathLike[str] | None = None,
    ) -> list[Refusal]:
        """Store records inside the host's own transaction, so they are sent only if it commits.

        The relay must use the PostgreSQL database that `connection` leads to. The records are as
        for `submit_many`. Returns the refused ones; it neither commits nor rolls back.
        """
        folder = None if files is None else Path(files)
        return outbox.post(self.ports, connection, operation, records, org, folder)

    def on_outcome(self, name: str) -> Callable[[_Handler], _Handler]:
        """Return a decorator that has this relay's worker call a function with each final outcome.

        The function may be a coroutine function. It is called at least once for each outcome, so it
        must tolerate a repeat. `name` keeps the handler's position in the feed of outcomes across
        restarts, so a new name starts from the first outcome.

        >>> @relay.on_outcome("save-ids")
        ... def save_ids(outcome):
        ...     print(outcome.key, outcome.status)
        >>> item = relay.org(ORG).submit("importAccountData", **account)
        >>> relay.run_until_idle()
        1001 accepted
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
        """Store a query for GIS's data, and return at once. Iterate over the result for its rows.

        If the same query is under way already, that export is taken up, unless `fresh`. A few
        common exports need no `org`.

        >>> item = relay.org(ORG).submit("importAccountData", **account)
        >>> relay.run_until_idle()
        >>> rows = relay.export("exportAccountData", {"FIASHouseGuid": HOUSE}, org=ORG)
        >>> [row["AccountNumber"] for row in rows]
        ['1001']
        """
        ordered = order_export(self.ports, operation, query, org, fresh=fresh)
        self._wake()
        return Export(*ordered, self.ports, self._start_focused)

    def find_export(self, export_id: str) -> Export:
        """Return an export that any process has ordered, by its `id`. Raises `NotFoundError`."""
        return Export(*find_export(self.ports, export_id), self.ports, self._start_focused)

    def write_requests(self, operation: str, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the requests that an operation's pending records would make, as XML files.

        Nothing is sent or looked up, so references keep their stand-ins and every record is taken
        for new. The files replace those of an earlier dry run in `folder`.
        """
        return dry_run.write_requests(self.ports, operation, Path(folder))

    def write_query(
        self, operation: str, query: object, folder: str | os.PathLike[str], *, org: object = None
    ) -> list[Path]:
        """Write the request for an export's first page to a file. Nothing is stored or sent."""
        return dry_run.write_query(self.ports, operation, query, org, Path(folder))

    def download(
        self, attachment: object, to: str | os.PathLike[str], *, org: object, store: str
    ) -> Path:
        """Fetch an attachment from GIS's file `store` into the file or folder `to`.

        `attachment` is its GUID, or the mapping that an export shows, whose hash is then checked.
        Returns the file's path. After a `DownloadError`, the same call carries on from the last
        whole part.
        """
        with closing(self._connect()) as transport:
            return downloads.download(
                self.ports, transport, org_guid(self.ports, org), store, attachment, os.fspath(to)
            )

    def incoming(self, after: int | None = None, limit: int | None = None) -> Iterator[Incoming]:
        """Yield the readings, debt requests and payments that were fetched, once each, in order.

        To go on from an earlier call, pass the last `cursor` that you saw as `after`. If a restore
        from backup has lost that one, iterating raises `StaleCursorError`.
        """
        return islice(feeds.follow(self.ports, feeds.IncomingReader, after or 0), limit)

    def start(self, *, until_idle: bool = False) -> None:
        """Start a worker that delivers in background threads, until `stop` or until it is idle."""
        with self._starting:
            if not self.wait(0):
                raise RelayError("this relay's worker is running already")
            self._workers[os.getpid()] = self._start_worker(until_idle=until_idle)

    def wait(self, timeout_seconds: float | None = None) -> bool:
        """Wait for the worker to end, and return whether it has. Raises any error that ended it."""
        return self._worker is None or self._worker.wait(timeout_seconds)

    def stop(self) -> None:
        """Stop the worker within seconds. The next one takes up whatever was in progress."""
        if self._worker:
            self._worker.stop()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        """Deliver while an `async with` block runs, without ever blocking the event loop.

        Outcome handlers that are coroutine functions run on that loop.
        """
        with self._loop.lent():
            starting = asyncio.ensure_future(asyncio.to_thread(self.start))
            try:
                await asyncio.shield(starting)
                yield self
            finally:
                await starting  # `start` goes on in its thread even if we are cancelled
                await asyncio.to_thread(self.stop)

    def run_until_idle(self) -> None:
        """Deliver, and return once what is left is paused, needs an operator, or hangs in GIS."""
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

    def summary(self, *, language: Language = "en") -> Summary:
        """Count the records by organisation and status, and list what is paused, parked or late.

        `language`, `en` or `ru`, is that of the warnings and of each pause's `detail`.
        """
        return reports.summary(self.ports, None, language)

    def health(self) -> Health:
        """Report whether records can be delivered. It never raises for a database that is down.

        That takes a database that answers, a worker that is alive and can write, and no trouble
        that has paused all work.
        """
        return health(self.ports)

    def space(self) -> Space:
        """Measure what takes the space in the database. It reads all of it, and changes nothing.

        Raises `MissingComponentError` if SQLite was built without `dbstat`.
        """
        return space(self.ports)

    def compact(self) -> None:
        """Compress what an earlier version stored, and give unused room back to the disk.

        No hash changes, so seals, anchors and bundles stay valid. Its last step rewrites the
        database, and holds up other writers meanwhile.
        """
        self.ports.limit.refuse_if_set()
        self.ports.store.compact()

    def results(
        self, key: str | None = None, *, language: Language = "en", **where: Unpack[Where]
    ) -> Generator[Outcome, None, None]:
        """Yield the present outcome of each record, in the order of first submission.

        `key` and the filters `org`, `operation`, `house` and `status` narrow the records down. All
        come from one consistent view, so exhaust or close the generator. Each `reason` is in the
        `language`, `en` or `ru`.

        >>> item = relay.org(ORG).submit("importAccountData", **account)
        >>> relay.run_until_idle()
        >>> for outcome in relay.results(org=ORG, status="accepted"):
        ...     print(outcome.key, outcome.status, outcome.gis_id is not None)
        1001 accepted True
        """
        with read_unit(self.ports) as uow:
            wanted = selections(uow, key, where)
        return reports.results(self.ports, wanted, language)

    def outcomes(self, after: int | None = None, limit: int | None = None) -> Iterator[Outcome]:
        """Yield the final outcome of every item, once each, in the order they were reached.

        To go on from an earlier call, pass the last `cursor` that you saw as `after`. If a restore
        from backup has lost that one, iterating raises `StaleCursorError`.
        """
        return islice(feeds.follow(self.ports, feeds.OutcomeReader, after or 0), limit)

    @property
    def feeds(self) -> Feeds:
        """What `outcomes` and `incoming` give, a page at a time, or for one organisation."""
        return Feeds(self.ports)

    def history(
        self, name: str, *, raw: bool = False, at: datetime | None = None, **where: Unpack[Where]
    ) -> list[HistoryEvent]:
        """Return the timeline of a record with its messages, or that of one message.

        `name` is a record's key or id, or any GUID of the record or message. `raw` adds the
        exact bytes of each call. With `at` the timeline ends then, and the last event's `state` is
        how things stood.
        """
        with read_unit(self.ports) as uow:
            return history.timeline(uow, find(uow, name, where), raw=raw, at=instant(at))

    def pause_history(self, org: str | None = None) -> list[HistoryEvent]:
        """Return the pauses of all work and of that organisation, and every restore from backup."""
        with read_unit(self.ports) as uow:
            return history.of_pauses(uow, None if org is None else org_guid(uow, org))

    @property
    def notification_log(self) -> NotificationLog:
        """The event log, read-only, as a notification log of the `eventsourcing` library.

        Ids grow in the order of commits and may have gaps, so go on from the last id that you
        saw. One `select` gives at most 1,000 events. Personal data is in the vault, not in them.

        >>> item = relay.org(ORG).submit("importAccountData", **account)
        >>> relay.run_until_idle()
        >>> log, settled = relay.notification_log, "gisrelay:Record.Settled"
        >>> for each in log.select(start=1, limit=100, topics=[settled]):
        ...     print(json.loads(each.state)["event"]["status"])
        accepted
        """
        return notification_log(self.ports.store)

    @property
    def audit(self) -> Auditor:
        """The tools to seal and verify the log, rebuild derived tables, and export evidence."""
        return Auditor(self.ports)

    def operator(self, by: str, reason: str = "") -> Operator:
        """Return the operator's actions, which the log records with who took them and why.

        >>> item = relay.org(ORG).submit("importAccountData", **account)
        >>> actions = relay.operator("anna", "sent by mistake").cancel("1001")
        >>> [each.key for each in actions.done]
        ['1001']
        >>> print(item.outcome().status)
        cancelled
        """
        return Operator(CommandContext(self.ports, Note(by, reason), self._wake))

    def _start_focused(self, focus: str) -> Running:
        """Start a worker that runs one export, or `EVERY_EXPORT`, and nothing else."""
        return self._start_worker(until_idle=True, focus=focus)

    def _wake(self) -> None:
        if self._worker:
            self._worker.wake()
