"""Loads and validates the settings, from `gisrelay.toml` and from the arguments of `connect`."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from urllib3.exceptions import LocationParseError
from urllib3.util import parse_url

from gisrelay.domain.errors import SettingsError, suggest
from gisrelay.domain.timing import DAY_SECONDS, Timing
from gisrelay.domain.values import GUID

FILE_NAME = "gisrelay.toml"
VARIABLE = "GISRELAY_CONFIG"

_POSTGRES = re.compile("postgres(ql)?://")
# Taken for a path, such text would put its password into a file's name.
_MEANT_FOR_A_SERVER = re.compile(r"(?i)://|postgres(ql)?[+\w]*:|\b(password|dbname)\s*=|\w\w:.*@")
_LONGEST_SECONDS = 3650 * DAY_SECONDS
_Seconds = Annotated[float, msgspec.Meta(gt=0, le=_LONGEST_SECONDS)]
_SecondsOrZero = Annotated[float, msgspec.Meta(ge=0, le=_LONGEST_SECONDS)]
_Ladder = Annotated[tuple[_Seconds, ...], msgspec.Meta(min_length=1)]
_Path = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]+$")]

_Version = Annotated[str, msgspec.Meta(pattern=r"^[0-9]+(\.[0-9]+){3}$")]
_Guid = Annotated[str, msgspec.Meta(pattern=f"^{GUID.pattern}$")]
_Org = Annotated[str, msgspec.Meta(pattern=r"\w")]  # a GUID or a name

_DEFAULT = Timing()


class Secret(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Says where a password is kept: in an environment variable, or in a file."""

    env: _Path | None = None
    file: _Path | None = None


class GisSettings(msgspec.Struct, frozen=True):
    """The `[gis]` table: where GIS is, how to log in, and how hard to press it."""

    url: str | None = None
    stand: Annotated[str, msgspec.Meta(min_length=1, max_length=100)] | None = None
    login: Annotated[str, msgspec.Meta(pattern=r"^[^:\x00-\x1f]+$")] | None = None
    password: Secret | None = None
    fingerprint_of: _Path | None = None
    pins: tuple[_Path, ...] = ()
    schemas: _Path = "hcs_wsdl_xsd"
    request_timeout: Annotated[float, msgspec.Meta(gt=0, le=DAY_SECONDS)] = _DEFAULT.request_timeout
    requests_per_minute: Annotated[float, msgspec.Meta(ge=1, le=1e9)] = 600
    connections: Annotated[int, msgspec.Meta(ge=1, le=256)] = 16
    versions: dict[str, _Version] = {}


class SigningSettings(msgspec.Struct, frozen=True):
    """The `[signing]` table: our certificate, and the key, command or object that signs with it.

    A `command` runs in `folder`.
    """

    certificate: _Path
    key: _Path | None = None
    password: Secret | None = None
    command: Annotated[tuple[_Path, ...], msgspec.Meta(min_length=1)] | None = None
    folder: _Path = "."
    timeout: Annotated[float, msgspec.Meta(gt=0, le=3600)] = 30
    byte_order: Literal["big", "little"] = "big"
    signer: Any = None
    operator: bool = True


class TlsSettings(msgspec.Struct, frozen=True):
    """The `[tls]` table: the certificates for a direct TLS connection to GIS."""

    ca: _Path | None = None
    certificate: _Path | None = None
    key: _Path | None = None
    password: Secret | None = None
    load_engine: bool = False


class TimingSettings(msgspec.Struct, frozen=True):
    """The `[timing]` table: the waits between polls, retries and rechecks, in seconds."""

    poll: _Ladder = _DEFAULT.poll
    retry: _Ladder = _DEFAULT.retry
    give_up_after: _Seconds = _DEFAULT.give_up_after
    grace: _SecondsOrZero = _DEFAULT.grace
    recheck: _Ladder = _DEFAULT.recheck
    lease: _Seconds = _DEFAULT.lease


class AuditSettings(msgspec.Struct, frozen=True):
    """The `[audit]` table: the side files' folder, how often to seal, and how long to keep XML."""

    folder: _Path | None = None
    seal_every: _Seconds = _DEFAULT.seal_every
    keep_imports: _SecondsOrZero | None = None
    keep_exports: _SecondsOrZero | None = None


class IncomingSettings(msgspec.Struct, frozen=True):
    """The `[incoming]` table: for which organisations each feed is fetched, and how often."""

    readings: tuple[_Org, ...] = ()
    debt_requests: tuple[_Org, ...] = ()
    payments: tuple[_Org, ...] = ()
    every: _Seconds = _DEFAULT.incoming_every


class CompareSettings(msgspec.Struct, frozen=True):
    """The `[compare]` table: which organisations a worker compares with GIS, and how often."""

    organisations: tuple[_Org, ...] = ()
    every: _Seconds = _DEFAULT.compare_every


class NamesSettings(msgspec.Struct, frozen=True):
    """The `[names]` table: maps names to orgPPAGUIDs, and addresses to FIAS GUIDs."""

    orgs: dict[str, _Guid] = {}
    houses: dict[str, _Guid] = {}


class LayoutSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table under `[sheets.layouts]`: the columns of a file that has no header.

    A position counts from 1, or from the end if it is negative. A line that begins with `control`
    has the number of rows, and then the total of each position in `totals`.
    """

    records: str
    columns: Annotated[dict[str, int], msgspec.Meta(min_length=1)]
    control: str = ""
    totals: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        if 0 in (*self.columns.values(), *self.totals):
            raise ValueError("positions count from 1")
        if self.totals and not self.control:
            raise ValueError("totals need the `control` sign that their line begins with")


class SheetsSettings(msgspec.Struct, frozen=True):
    """The `[sheets]` table: maps the user's headings to ours. `houses` adds to `names.houses`."""

    ignore: tuple[str, ...] = ()
    accounts: dict[str, str] = {}
    readings: dict[str, str] = {}
    flats: dict[str, str] = {}
    meters: dict[str, str] = {}
    bills: dict[str, str] = {}
    payments: dict[str, str] = {}
    layouts: dict[str, LayoutSettings] = {}
    houses: dict[str, _Guid] = {}


class TokenSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table under `[api.tokens]`: where a token is kept, and what it may do."""

    secret: Secret
    read_only: bool = False
    orgs: Annotated[tuple[_Org, ...], msgspec.Meta(min_length=1)] | None = None


class ApiSettings(msgspec.Struct, frozen=True):
    """The `[api]` table: the HTTP API's tokens, by names of the user's choice."""

    tokens: dict[str, TokenSettings] = {}


class Settings(msgspec.Struct, frozen=True):
    """All the settings of a relay. Paths are absolute once they are loaded."""

    database: _Path = "gisrelay.db"
    gis: GisSettings = msgspec.field(default_factory=GisSettings)
    signing: SigningSettings | None = None
    tls: TlsSettings = TlsSettings()
    timing: TimingSettings = TimingSettings()
    audit: AuditSettings = AuditSettings()
    incoming: IncomingSettings = IncomingSettings()
    compare: CompareSettings = CompareSettings()
    names: NamesSettings = msgspec.field(default_factory=NamesSettings)
    sheets: SheetsSettings = msgspec.field(default_factory=SheetsSettings)
    api: ApiSettings = msgspec.field(default_factory=ApiSettings)
    recipes: tuple[Any, ...] = ()
    deadlines: Any = []  # checked by `settings_deadlines`, which needs the recipes

    @property
    def is_on_postgres(self) -> bool:
        """Whether `database` is a URL, which may hold a password and so is never shown."""
        return bool(_POSTGRES.match(self.database))

    @property
    def stand(self) -> str:
        """The name of the GIS stand: `gis.stand` if that is set, or else its address."""
        if self.gis.stand or not self.gis.url:
            return self.gis.stand or ""
        parts = parse_url(self.gis.url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        return f"{parts.host}:{port}{(parts.path or '').rstrip('/')}"

    def domain_timing(self) -> Timing:
        """Return the times that the domain's decisions depend on."""
        timing = msgspec.structs.asdict(self.timing)
        audit = msgspec.structs.asdict(self.audit)
        del audit["folder"]
        return Timing(
            **timing,
            **audit,
            request_timeout=self.gis.request_timeout,
            incoming_every=self.incoming.every,
            compare_every=self.compare.every,
        )


_Struct = TypeVar("_Struct", bound=msgspec.Struct)

_TABLES: dict[str, type[msgspec.Struct]] = {
    "gis": GisSettings,
    "signing": SigningSettings,
    "tls": TlsSettings,
    "timing": TimingSettings,
    "audit": AuditSettings,
    "incoming": IncomingSettings,
    "compare": CompareSettings,
    "names": NamesSettings,
    "sheets": SheetsSettings,
    "api": ApiSettings,
}


_PATHS = {
    "": ("database",),
    "gis": ("schemas", "fingerprint_of", "pins"),
    "signing": ("certificate", "key", "folder"),
    "tls": ("ca", "certificate", "key"),
    "audit": ("folder",),
}


def load(path: str | os.PathLike[str] | None, arguments: Mapping[str, Any]) -> Settings:
    """Return the file's settings, overridden by the arguments. Arguments alone need no file."""
    if path is None and not arguments:
        path = os.environ.get(VARIABLE) or FILE_NAME
    merged: dict[str, Any] = {}
    if path is not None:
        file = Path(path)
        merged = _checked(_read(file), str(file), file.absolute().parent)
    for name, value in _checked(arguments, "connect()", Path.cwd()).items():
        merged[name] = merged.get(name, {}) | value if name in _TABLES else value

    settings = _converted(merged, "connect()" if path is None else str(path))
    folder = Path.cwd() if path is None else Path(path).absolute().parent
    gis = msgspec.structs.replace(settings.gis, schemas=str(folder / settings.gis.schemas))
    if settings.is_on_postgres:
        audit = msgspec.structs.replace(settings.audit, folder=settings.audit.folder or str(folder))
        return msgspec.structs.replace(settings, gis=gis, audit=audit)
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
    except ValueError:
        cause = "it is not a possible name for a file"
    raise SettingsError(f"{file}: {cause}")


def _checked(given: Mapping[str, Any], source: str, folder: Path) -> dict[str, Any]:
    """Check the names in one source's settings, and resolve its relative paths from `folder`."""
    values = _known(given, Settings, source, "")
    for name, table in _TABLES.items():
        if isinstance(values.get(name), Mapping):
            values[name] = _known(values[name], table, source, f"{name}.")
        elif name in values:
            raise SettingsError(f"{source}: {name}: must be a table")
    database = str(values.get("database"))
    if _MEANT_FOR_A_SERVER.search(database) and not _POSTGRES.match(database):
        cause = "must be an SQLite file's path, or begin with postgresql://"
        raise SettingsError(f"{source}: database: {cause}")
    if values.get("signing", {}).get("command"):
        values["signing"].setdefault("folder", ".")

    for name, fields in _PATHS.items():
        held = values.get(name, {}) if name else values
        held |= {field: _resolved(held[field], folder) for field in fields if field in held}
        if (password := held.get("password")) is not None:
            held["password"] = _secret(password, f"{source}: {name}.password", folder)
    if isinstance(tokens := values.get("api", {}).get("tokens"), Mapping):
        values["api"]["tokens"] = {
            name: _token(each, f"{source}: api.tokens.{name}", folder)
            for name, each in tokens.items()
        }
    return values


def _token(given: object, place: str, folder: Path) -> TokenSettings:
    """Convert one token's table by itself, since msgspec would not say which one is wrong."""
    table = given if isinstance(given, Mapping) else {}
    secret = _secret(table.get("secret"), f"{place}.secret", folder)
    return _as_struct({**table, "secret": secret}, TokenSettings, f"{place}.")


def _as_struct(values: Mapping[str, Any], kind: type[_Struct], prefix: str) -> _Struct:
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$.")
        raise SettingsError(f"{(prefix + place).rstrip('`.')}: {cause}") from None


def _converted(values: Mapping[str, Any], source: str) -> Settings:
    settings = _as_struct(values, Settings, f"{source}: ")
    if contradiction := next(_contradictions(settings), None):
        raise SettingsError(f"{source}: {contradiction}")
    return settings


def _contradictions(settings: Settings) -> Iterator[str]:
    gis, signing, tls = settings.gis, settings.signing, settings.tls
    if gis.url is not None and not _is_base_url(gis.url):
        yield "gis.url: must be like http://127.0.0.1:8080, with no login, query or fragment"
    if bool(gis.login) != bool(gis.password):
        yield "gis.login and gis.password: give both, or neither"
    if signing and sum(map(bool, (signing.key, signing.command, signing.signer))) != 1:
        yield "signing: give either `key` or `command`"
    if tls.key and not tls.certificate:
        yield "tls.certificate: is required with tls.key"
    if (tls.certificate or tls.ca) and gis.url and parse_url(gis.url).scheme != "https":
        yield "tls: needs a gis.url that begins with https; a tunnel has its own certificates"


def _resolved(given: object, folder: Path) -> object:
    if isinstance(given, list | tuple):
        return [_resolved(each, folder) for each in given]
    path = os.fspath(given) if isinstance(given, os.PathLike) else given
    is_path = isinstance(path, str) and path and "\x00" not in path and not _POSTGRES.match(path)
    return str(folder / os.path.expanduser(str(path))) if is_path else path  # noqa: PTH111


def _secret(given: object, place: str, folder: Path) -> dict[str, object]:
    """Validate where a password is kept. An error never quotes it, since it may be the password."""
    if not isinstance(given, Mapping) or list(given) not in (["env"], ["file"]):
        raise SettingsError(
            f'{place}: must say where it is: {{ env = "NAME" }} or {{ file = "PATH" }}'
        )
    return {"file": _resolved(given["file"], folder)} if "file" in given else dict(given)


def _known(
    given: Mapping[str, Any], table: type[msgspec.Struct], source: str, prefix: str
) -> dict[str, Any]:
    for name in given:
        if name not in table.__struct_fields__:
            hint = suggest(name, table.__struct_fields__)
            raise SettingsError(f"{source}: {prefix}{name}: unknown setting; {hint}")
    return dict(given)


def _is_base_url(url: str) -> bool:
    try:
        parts = parse_url(url)
    except LocationParseError:
        return False
    extras = parts.auth or parts.query or parts.fragment
    return parts.scheme in ("http", "https") and bool(parts.host) and not extras
