"""The one place where ports meet adapters."""

import os
import pkgutil
from pathlib import Path

from gisrelay import credentials, side_files
from gisrelay import settings as settings_file
from gisrelay.actors.pykka_runtime import Worker
from gisrelay.actors.supervisor import Limits, Supervisor
from gisrelay.adapters.soap.codec import SoapCodec
from gisrelay.adapters.soap.http import HttpTransport
from gisrelay.adapters.store.sql import Database
from gisrelay.adapters.store.sqlite import Sqlite
from gisrelay.adapters.store.store import SqlStore
from gisrelay.adapters.system import RandomIds
from gisrelay.application.operator import stands
from gisrelay.application.ports import Ports, Subscription
from gisrelay.application.unit_of_work import read_unit
from gisrelay.domain.errors import MissingComponentError, SettingsError, suggest
from gisrelay.domain.feeds import SOURCES
from gisrelay.domain.incoming import Feed
from gisrelay.domain.recipes.recipe import Recipe
from gisrelay.domain.recipes.registry import Registry
from gisrelay.domain.values import FILE_STORE
from gisrelay.metrics import CallMetrics
from gisrelay.relay import Relay
from gisrelay.settings import Settings


def connect(
    config: str | os.PathLike[str] | None = None, /, *, read_only: bool = False, **settings: object
) -> Relay:
    """Open a relay. It starts no thread and calls nothing.

    Settings come from the file `config`, from keywords such as `gis={"url": ...}`, or from both.
    With neither, the file is the one that `GISRELAY_CONFIG` names, or `gisrelay.toml`.
    `read_only` is for examining a copy, which is then left exactly as it is.
    """
    loaded = settings_file.load(config, settings)
    return assemble(loaded, read_only=read_only)


def assemble(settings: Settings, *, read_only: bool = False, in_memory: bool = False) -> Relay:
    """A relay on real time and real HTTP. `in_memory` leaves the settings' database alone."""
    gis, ids = settings.gis, RandomIds()
    soap, recipes = codec(settings), cookbook(settings)
    place = Sqlite(None) if in_memory else database(settings, read_only=read_only)
    timing = settings.domain_timing()
    store = SqlStore(place, ids, timing)
    marks, anchors = (side_files.notebook(settings, place, kind) for kind in side_files.KINDS)
    calls = CallMetrics()
    wanted = subscriptions(settings)
    signatures = credentials.LazySignatures(settings)
    ports = Ports(
        store,
        soap,
        place,
        ids,
        timing,
        marks,
        anchors,
        signatures,
        recipes,
        wanted,
        settings.stand,
        host=side_files.host(settings, place),
    )

    def start_worker(*, until_idle: bool, focus: str | None = None) -> Worker:
        # What is missing must stop the worker now, not park every message later.
        way = transport(settings)
        with read_unit(ports) as uow:
            needed = set() if focus else set(uow.tx.work.operations()) - {FILE_STORE}
        check_names(settings, soap)
        for operation in needed:
            soap.layout(operation)
        signatures.load()
        side_files.refuse_strayed(settings, place, ports)
        side_files.begin(ports)
        stands.bind(ports)
        limits = Limits(gis.connections, gis.requests_per_minute)
        supervisor = Supervisor(ports, limits, until_idle=until_idle, focus=focus)
        return Worker(supervisor, calls.measuring(way), ports.clock)

    return Relay(ports, start_worker, lambda: transport(settings), calls, settings.sheets)


def database(settings: Settings, *, read_only: bool = False) -> Database:
    """The database that the settings name."""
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
    """Whether the database has been made. Asking does not make it."""
    return database(settings, read_only=True).exists()


def codec(settings: Settings) -> SoapCodec:
    """It loads the schemas when first used."""
    return SoapCodec(Path(settings.gis.schemas), settings.gis.versions)


def check_names(settings: Settings, soap: SoapCodec) -> None:
    """Refuse a setting that names an operation which the schemas lack: it would do nothing."""
    known = soap.catalog.names()
    named = [
        *(("gis.versions", name) for name in settings.gis.versions),
        *(("incoming", SOURCES[each.feed].operation) for each in subscriptions(settings)),
        *(
            ("recipes", n)
            for each in map(_recipe, settings.recipes)
            for n in (each.operation, each.export)
        ),
    ]
    for setting, name in named:
        if name not in known:
            hint = suggest(name.rpartition(".")[2], known, at_most=12)
            raise SettingsError(f"{setting}: the schemas have no operation {name!r}; {hint}")


def transport(settings: Settings) -> HttpTransport:
    """The way to GIS. It connects with its first call."""
    if (url := settings.gis.url) is None:
        raise SettingsError("gis.url is not set, so there is nowhere to send to")
    headers, tls = credentials.headers(settings), credentials.tls_context(settings)
    return HttpTransport(url, settings.gis.request_timeout, headers, tls)


def cookbook(settings: Settings) -> Registry:
    """The built-in recipes, and the host's: classes, instances, or names like `module:Class`."""
    return Registry(map(_recipe, settings.recipes))


def subscriptions(settings: Settings) -> tuple[Subscription, ...]:
    """The incoming work that is to be fetched."""
    listed = ((org, feed) for feed in Feed for org in getattr(settings.incoming, feed))
    return tuple(dict.fromkeys(Subscription(org.lower(), feed) for org, feed in listed))


def _recipe(given: object) -> Recipe:
    try:
        found = pkgutil.resolve_name(given) if isinstance(given, str) else given
        recipe = found() if isinstance(found, type) and issubclass(found, Recipe) else found
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise SettingsError(f"recipes: {given!r} cannot be loaded: {error}") from error
    if not isinstance(recipe, Recipe):
        raise SettingsError(f"recipes: {given!r} is not a subclass of gisrelay.recipes.Recipe")
    for name in ("operation", "export", "row_elements"):
        if not hasattr(recipe, name):
            raise SettingsError(f"recipes: {given!r} has no `{name}`")
    return recipe
