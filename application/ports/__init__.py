"""The ports: what the use cases need from outside. Adapters and simulations implement them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeAlias

from gisrelay.application.aggregate_cache import AggregateCache
from gisrelay.application.ports.gateway import Codec, Signatures
from gisrelay.application.ports.read_models import Settlement
from gisrelay.application.ports.store import Store
from gisrelay.domain.directory.directory import Directory, GivenNames
from gisrelay.domain.incoming import Feed
from gisrelay.domain.numbered import Listing
from gisrelay.domain.org_limit import OrgLimit
from gisrelay.domain.recipes.registry import Registry
from gisrelay.domain.timeliness.rules import DeadlineRule
from gisrelay.domain.timing import Timing
from gisrelay.domain.values import Instant


class Clock(Protocol):
    """The only source of the time of day. It can be set forward or back at any moment."""

    def now(self) -> Instant: ...


class Host(Protocol):
    """The machine that this process runs on."""

    @property
    def name(self) -> str: ...

    def monotonic(self) -> float:
        """Return the seconds since the machine started, by a clock that nobody can set."""

    def full_disks(self) -> list[str]:
        """Describe each disk that holds the database or the send journal and has no room left."""


SECRET_BYTES = 16


class Ids(Protocol):
    """The only source of randomness."""

    def guid(self) -> str: ...

    def record_id(self) -> str:
        """Return the id for a new record's stream."""

    def secret(self) -> bytes:
        """Return `SECRET_BYTES` random bytes, for the secret of one vault row."""


class SideFile(Protocol):
    """An append-only file outside the database, so that restoring a backup does not rewind it."""

    def append(self, line: str, *, durably: bool = True) -> None:
        """Add a line, or several with line feeds between them. Raises `StorageError`."""

    def check(self) -> None:
        """Raise `StorageError` if no line could be appended."""

    def lines(self) -> Iterator[str]:
        """Yield every line."""

    def backwards(self) -> Iterator[tuple[int, str]]:
        """Yield the lines from the last to the first, each with its place. It reads as it goes."""

    def end(self) -> int:
        """Return the place at which the next line will stand."""


Handler: TypeAlias = Callable[[Any, Settlement], Callable[[], object]]
"""Reads an outcome in a unit of work, and returns the call that hands it to the host."""


class Subscription(NamedTuple):
    """A feed of incoming work that is fetched on a schedule for one organisation."""

    org: str
    feed: Feed


@dataclass(frozen=True, slots=True)
class Ports:
    """Everything that a unit of work uses.

    The transport is not here, since the runtime calls GIS between units of work and never in one.
    """

    store: Store
    codec: Codec
    clock: Clock
    ids: Ids
    timing: Timing
    marks: SideFile  # the send journal
    anchors: SideFile  # the anchor of each seal
    signatures: Signatures
    recipes: Registry
    subscriptions: tuple[Subscription, ...] = ()
    compared: tuple[str, ...] = ()  # the organisations that are compared with GIS on a schedule
    deadline_rules: tuple[DeadlineRule, ...] = ()
    stand: str = ""  # which GIS this is
    handlers: dict[str, Handler] = field(default_factory=dict)
    aggregate_cache: AggregateCache = field(default_factory=AggregateCache)
    given_names: GivenNames = field(default_factory=GivenNames)
    directory_cache: dict[tuple[str, ...], Directory] = field(default_factory=dict)
    listing_cache: dict[tuple[str, str], tuple[tuple[str, ...], Listing]] = field(
        default_factory=dict
    )
    subscriptions_by_name: tuple[Subscription, ...] = field(default=(), kw_only=True)  # unresolved
    limit: OrgLimit = field(default_factory=OrgLimit, kw_only=True)  # a worker never has one
    host: Host = field(kw_only=True)
    pass_time: Callable[[float], object] | None = None  # for a clock that does not run by itself
