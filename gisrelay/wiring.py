"""The one place where ports meet adapters."""

import os
from pathlib import Path

from gisrelay import settings as settings_file
from gisrelay.actors.ports import Notebook, Ports
from gisrelay.actors.supervisor import Limits, Supervisor
from gisrelay.actors.threads import Worker
from gisrelay.adapters.notebooks import FileNotebook, MemoryNotebook
from gisrelay.adapters.soap.codec import SoapCodec
from gisrelay.adapters.soap.http import HttpTransport
from gisrelay.adapters.store.sqlite import SqliteStore
from gisrelay.adapters.system import RandomIds, SystemClock
from gisrelay.domain.errors import SettingsError
from gisrelay.domain.recipes import RECIPES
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
    return assemble(loaded, Path(loaded.database), read_only=read_only)


def assemble(settings: Settings, database: Path | None, *, read_only: bool = False) -> Relay:
    """A relay on real time and real HTTP. With no database it keeps everything in memory."""
    gis, ids = settings.gis, RandomIds()
    codec = SoapCodec(Path(gis.schemas))
    store, timing = SqliteStore(database, ids, read_only=read_only), settings.domain_timing()
    marks, anchors = (_notebook(settings, database, name) for name in ("marks", "anchors"))
    ports = Ports(store, codec, SystemClock(), ids, timing, marks, anchors)

    def start_worker(*, until_idle: bool) -> Worker:
        if gis.url is None:
            raise SettingsError("gis.url is not set, so there is nowhere to send to")
        # Missing schemas must stop the worker now, not park every message later.
        for recipe in RECIPES:
            codec.service(recipe.operation)
            codec.service(recipe.export)
        marks.check()
        anchors.check()
        limits = Limits(gis.connections, gis.requests_per_minute)
        supervisor = Supervisor(ports, limits, until_idle=until_idle)
        return Worker(supervisor, HttpTransport(gis.url, gis.request_timeout), ports.clock)

    return Relay(ports, start_worker)


def _notebook(settings: Settings, database: Path | None, name: str) -> Notebook:
    if database is None:
        return MemoryNotebook()
    # Not gisrelay.db.marks, which a backup of `gisrelay.db*` would take along and bring back.
    file_name = f"{name}-of-{database.name}.txt"
    return FileNotebook(Path(settings.audit.folder or database.parent, file_name))
