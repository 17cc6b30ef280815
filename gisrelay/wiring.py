"""Joins the ports to their adapters, for production and for the sandbox alike."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gisrelay import credentials, operations, settings_names, side_files
from gisrelay import settings as settings_file
from gisrelay.actors.pykka_runtime import Worker
from gisrelay.actors.supervisor import Limits, Supervisor
from gisrelay.adapters.soap.codec import SoapCodec
from gisrelay.adapters.soap.http import HttpTransport
from gisrelay.adapters.store.sql import Database
from gisrelay.adapters.store.sqlite import Sqlite
from gisrelay.adapters.store.store import SqlStore
from gisrelay.adapters.system import RandomIds
from gisrelay.api.running import StartWorker
from gisrelay.application.operator import stands
from gisrelay.application.ports import Clock, Host, Ids, Ports, SideFile
from gisrelay.application.ports.gateway import Transport
from gisrelay.application.queries.directory import lend_directory
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.errors import MissingComponentError, SettingsError, StorageError, suggest
from gisrelay.domain.feeds import SOURCES
from gisrelay.domain.incoming import Feed
from gisrelay.domain.values import FILE_STORE
from gisrelay.metrics import CallMetrics, CertificateMetrics, ProcessMetrics
from gisrelay.relay import Relay
from gisrelay.settings import Settings
from gisrelay.settings_deadlines import deadline_rules


def connect(
    config: str | os.PathLike[str] | None = None, /, *, read_only: bool = False, **settings: object
) -> Relay:
    """Open a relay on its database. This starts no thread and makes no call to GIS.

    Settings come from the file `config`, from keywords such as `gis={"url": ...}`, or from both.
    With neither, the file is the one that `GISRELAY_CONFIG` names, or `gisrelay.toml`.
    `read_only` is for examining a copy, which is then left exactly as it is.

    >>> with gisrelay.connect(database="relay.db", gis={"url": "http://127.0.0.1:8080"}) as relay:
    ...     relay.summary()["pending"]
    0
    """
    loaded = settings_file.load(config, settings)
    return assemble(loaded, read_only=read_only)


@dataclass(frozen=True, slots=True, kw_only=True)
class Environment:
    """The world that a relay runs in. It is all that tells production from the sandbox."""

    database: Database
    codec: SoapCodec
    clock: Clock
    ids: Ids
    host: Host
    marks: SideFile
    anchors: SideFile
    stand: str = ""
    pass_time: Callable[[float], object] | None = None  # for a clock that does not run by itself


class Wiring:
    """The store, the ports and the limits that the settings call for, in one environment."""

    def __init__(self, settings: Settings, environment: Environment) -> None:
        timing, recipes = settings.domain_timing(), operations.load_registry(settings.recipes)
        rules = deadline_rules(settings.deadlines, recipes)
        self.store = SqlStore(environment.database, environment.ids, timing)
        self.signatures = credentials.LazySignatures(settings)
        self.limits = Limits(settings.gis.connections, settings.gis.requests_per_minute)
        certificates = CertificateMetrics(credentials.certificate_files(settings))
        self.metrics = ProcessMetrics(CallMetrics(), certificates)
        self.ports = Ports(
            store=self.store,
            codec=environment.codec,
            clock=environment.clock,
            ids=environment.ids,
            timing=timing,
            marks=environment.marks,
            anchors=environment.anchors,
            signatures=self.signatures,
            recipes=recipes,
            subscriptions=settings_names.subscriptions(settings),
            subscriptions_by_name=settings_names.subscriptions_by_name(settings),
            compared=settings_names.compared(settings),
            given_names=settings_names.given_names(settings),
            deadline_rules=rules,
            stand=environment.stand,
            host=environment.host,
            pass_time=environment.pass_time,
        )
        self._sheets = settings.sheets

    def relay(self, start_worker: StartWorker, open_transport: Callable[[], Transport]) -> Relay:
        """Return a relay on these ports, whose workers and calls run as the arguments say."""
        return Relay(self.ports, start_worker, open_transport, self.metrics, self._sheets)


def assemble(settings: Settings, *, read_only: bool = False, in_memory: bool = False) -> Relay:
    """Return a relay on real time and real HTTP. `in_memory` leaves the named database alone."""
    soap = codec(settings)
    db = Sqlite(None) if in_memory else database(settings, read_only=read_only)
    environment = Environment(
        database=db,
        codec=soap,
        clock=db,  # all workers of a database go by its clock
        ids=RandomIds(),
        host=side_files.host(settings, db),
        marks=side_files.open_side_file(settings, db, "marks"),
        anchors=side_files.open_side_file(settings, db, "anchors"),
        stand=settings.stand,
    )
    wiring = Wiring(settings, environment)
    ports = wiring.ports

    def start_worker(*, until_idle: bool, focus: str | None = None) -> Worker:
        # What is missing must stop the worker now, not park every message later.
        http = transport(settings)
        with read_unit(ports) as uow:
            needed = set() if focus else set(uow.tx.work.operations()) - {FILE_STORE}
        check_names(settings, soap)
        for operation in needed:
            soap.layout(operation)
        wiring.signatures.load()
        if not focus:
            wiring.metrics.certificates.note_worker_start()
        side_files.refuse_if_renamed(settings, db, ports)
        side_files.check_writable(ports)
        stands.bind(ports)
        named = ports if focus else settings_names.with_names_resolved(ports, settings)
        supervisor = Supervisor(named, wiring.limits, until_idle=until_idle, focus=focus)
        return Worker(supervisor, wiring.metrics.calls.measuring(http), ports.clock)

    return wiring.relay(start_worker, lambda: transport(settings))


def assemble_for_dry_run(settings: Settings) -> Relay:
    """Return a relay on a database in memory, which knows the names that the real one has kept."""
    relay = assemble(settings, in_memory=True)
    with suppress(StorageError):  # a dry run needs no database
        if exists(settings):
            with assemble(settings, read_only=True) as real:
                lend_directory(real.ports, relay.ports)
    return relay


def database(settings: Settings, *, read_only: bool = False) -> Database:
    """Return the database that the settings name."""
    if not settings.is_on_postgres:
        return Sqlite(Path(settings.database), read_only=read_only)
    try:
        from gisrelay.adapters.store.postgres import Postgres
    except ImportError as error:
        raise MissingComponentError(
            f"PostgreSQL needs the extra gisrelay[postgres]: {error}"
        ) from None
    # Within a lease, so that a frozen worker loses the writers' lock before its messages.
    silence_seconds = min(max(settings.timing.lease / 4, 2), 30)
    return Postgres(settings.database, silence_seconds, read_only=read_only)


def exists(settings: Settings) -> bool:
    """Return whether the database has been made, without making it."""
    return database(settings, read_only=True).exists()


def require_database(settings: Settings) -> None:
    """Raise `StorageError` unless the database has been made."""
    if not exists(settings):
        raise StorageError(f"there is no database at {database(settings, read_only=True)}")


def codec(settings: Settings) -> SoapCodec:
    """Return the SOAP codec, which loads the schemas when it is first used."""
    return SoapCodec(Path(settings.gis.schemas), settings.gis.versions)


def check_names(settings: Settings, soap: SoapCodec) -> None:
    """Refuse a setting that names an operation which the schemas lack: it would do nothing."""
    known = soap.catalog.names()
    recipes = (operations.load_registration(given).recipe for given in settings.recipes)
    named = [
        *(("gis.versions", name) for name in settings.gis.versions),
        *(
            ("incoming", SOURCES[feed].operation)
            for feed in Feed
            if getattr(settings.incoming, feed)
        ),
        *(("recipes", n) for each in recipes for n in (each.operation, each.export)),
    ]
    for setting, name in named:
        if name not in known:
            hint = suggest(name.rpartition(".")[2], known, at_most=12)
            raise SettingsError(f"{setting}: the schemas have no operation {name!r}; {hint}")


def transport(settings: Settings) -> HttpTransport:
    """Return the HTTP transport to GIS, which connects with its first call."""
    if (url := settings.gis.url) is None:
        raise SettingsError("gis.url is not set, so there is nowhere to send to")
    headers, tls = credentials.headers(settings), credentials.tls_context(settings)
    return HttpTransport(url, settings.gis.request_timeout, headers, tls)
