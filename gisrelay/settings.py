"""Settings, from `gisrelay.toml` and from arguments."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec
from urllib3.exceptions import LocationParseError
from urllib3.util import parse_url

from gisrelay.domain.errors import SettingsError, suggest
from gisrelay.domain.timing import DAY_SECONDS, Timing
from gisrelay.domain.values import GUID

FILE_NAME = "gisrelay.toml"
VARIABLE = "GISRELAY_CONFIG"

_LONGEST_SECONDS = 3650 * DAY_SECONDS
_Seconds = Annotated[float, msgspec.Meta(gt=0, le=_LONGEST_SECONDS)]
_Pause = Annotated[float, msgspec.Meta(ge=0, le=_LONGEST_SECONDS)]
_Ladder = Annotated[tuple[_Seconds, ...], msgspec.Meta(min_length=1)]
_Path = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]+$")]

_Version = Annotated[str, msgspec.Meta(pattern=r"^[0-9]+(\.[0-9]+){3}$")]
_Guid = Annotated[str, msgspec.Meta(pattern=f"^{GUID.pattern}$")]

_DEFAULT = Timing()


class GisSettings(msgspec.Struct, frozen=True):
    """The `[gis]` table."""

    url: str | None = None
    schemas: _Path = "hcs_wsdl_xsd"
    request_timeout: Annotated[float, msgspec.Meta(gt=0, le=DAY_SECONDS)] = _DEFAULT.request_timeout
    requests_per_minute: Annotated[float, msgspec.Meta(ge=1, le=1e9)] = 600
    connections: Annotated[int, msgspec.Meta(ge=1, le=256)] = 16
    versions: dict[str, _Version] = {}


class TimingSettings(msgspec.Struct, frozen=True):
    """The `[timing]` table."""

    poll: _Ladder = _DEFAULT.poll
    retry: _Ladder = _DEFAULT.retry
    give_up_after: _Seconds = _DEFAULT.give_up_after
    grace: _Pause = _DEFAULT.grace
    recheck: _Ladder = _DEFAULT.recheck
    lease: _Seconds = _DEFAULT.lease


class AuditSettings(msgspec.Struct, frozen=True):
    """The `[audit]` table."""

    folder: _Path | None = None
    seal_every: _Seconds = _DEFAULT.seal_every
    keep_imports: _Pause | None = None
    keep_exports: _Pause | None = None


class IncomingSettings(msgspec.Struct, frozen=True):
    """The `[incoming]` table: for which organisations each feed is fetched, and how often."""

    readings: tuple[_Guid, ...] = ()
    debt_requests: tuple[_Guid, ...] = ()
    every: _Seconds = _DEFAULT.incoming_every


class Settings(msgspec.Struct, frozen=True):
    """All of them. Paths are absolute once loaded."""

    database: _Path = "gisrelay.db"
    gis: GisSettings = msgspec.field(default_factory=GisSettings)
    timing: TimingSettings = TimingSettings()
    audit: AuditSettings = AuditSettings()
    incoming: IncomingSettings = IncomingSettings()
    recipes: tuple[Any, ...] = ()

    def domain_timing(self) -> Timing:
        """The times that decisions depend on."""
        timing = msgspec.structs.asdict(self.timing)
        audit = msgspec.structs.asdict(self.audit)
        del audit["folder"]
        return Timing(
            **timing,
            **audit,
            request_timeout=self.gis.request_timeout,
            incoming_every=self.incoming.every,
        )


_TABLES: dict[str, type[msgspec.Struct]] = {
    "gis": GisSettings,
    "timing": TimingSettings,
    "audit": AuditSettings,
    "incoming": IncomingSettings,
}


def load(path: str | os.PathLike[str] | None, arguments: Mapping[str, Any]) -> Settings:
    """The file's settings with the arguments on top. Arguments alone need no file."""
    if path is None and not arguments:
        path = os.environ.get(VARIABLE) or FILE_NAME
    merged: dict[str, Any] = {}
    if path is not None:
        file = Path(path)
        merged = _checked(_read(file), str(file), file.absolute().parent)
    for name, value in _checked(arguments, "connect()", Path.cwd()).items():
        merged[name] = merged.get(name, {}) | value if name in _TABLES else value

    settings = msgspec.convert(merged, Settings)
    folder = Path.cwd() if path is None else Path(path).absolute().parent
    gis = msgspec.structs.replace(settings.gis, schemas=str(folder / settings.gis.schemas))
    return msgspec.structs.replace(settings, database=str(folder / settings.database), gis=gis)


def _read(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        cause = "there is no such file; `gisrelay init` writes one, and --config names another"
    except OSError as error:
        cause = str(error.strerror)
    except UnicodeDecodeError:
        cause = "it is not UTF-8; save it as UTF-8"
    except tomllib.TOMLDecodeError as error:
        cause = f"it is not valid TOML: {error}"
    raise SettingsError(f"{file}: {cause}")


def _checked(given: Mapping[str, Any], source: str, folder: Path) -> dict[str, Any]:
    """One source's settings, with its relative paths made to start at `folder`."""
    if "signing" in given:
        raise SettingsError(f"{source}: signing: gisrelay cannot sign requests")
    values = _known(given, Settings, source, "")
    for name, table in _TABLES.items():
        if isinstance(values.get(name), Mapping):
            values[name] = _known(values[name], table, source, f"{name}.")
    try:
        settings = msgspec.convert(values, Settings)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$.")
        raise SettingsError(f"{source}: {place.rstrip('`')}: {cause}") from None

    if re.match(r"[a-z+0-9]+://", settings.database):
        raise SettingsError(f"{source}: database: only an SQLite file is supported, by its path")
    if settings.gis.url is not None and not _is_base_url(settings.gis.url):
        cause = "must be like http://127.0.0.1:8080, with no login, query or fragment"
        raise SettingsError(f"{source}: gis.url: {cause}")
    gis, audit = values.get("gis", {}), values.get("audit", {})
    for table_values, name in ((values, "database"), (gis, "schemas"), (audit, "folder")):
        if table_values.get(name):
            table_values[name] = str(folder / os.path.expanduser(table_values[name]))  # noqa: PTH111
    return values


def _known(
    given: Mapping[str, Any], table: type[msgspec.Struct], source: str, prefix: str
) -> dict[str, Any]:
    for name in given:
        if name not in table.__struct_fields__:
            hint = suggest(name, table.__struct_fields__)
            raise SettingsError(f"{source}: {prefix}{name}: unknown setting; {hint}")
    return {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value
        for name, value in given.items()
    }


def _is_base_url(url: str) -> bool:
    try:
        parts = parse_url(url)
    except LocationParseError:
        return False
    extras = parts.auth or parts.query or parts.fragment
    return parts.scheme in ("http", "https") and bool(parts.host) and not extras
