"""What the actors need from outside. Adapters provide it, and so do simulations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeAlias

from gisrelay.application.aggregate_cache import AggregateCache
from gisrelay.application.ports.gateway import Codec, Signatures
from gisrelay.application.ports.read_models import Settlement
from gisrelay.application.ports.store import Store
from gisrelay.domain.incoming import Feed
from gisrelay.domain.recipes.registry import Registry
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
        """Return seconds since the machine started, by a clock that nobody can set."""

    def full_disks(self) -> list[str]:
        """Describe each disk of the database or the marks that has no room left."""


class Ids(Protocol):
    """The only source of randomness."""

    def guid(self) -> str: ...

    def record_id(self) -> str:
        """A GUID for a new record's stream."""

    def secret(self) -> bytes: ...


class SideFile(Protocol):
    """Lines kept outside the database, so that restoring that does not take them back."""

    def append(self, line: str, *, durably: bool = True) -> None:
        """Add a line, or several with line feeds between them. Raises `StorageError`."""

    def check(self) -> None:
        """Raises `StorageError` if no line could be appended."""

    def lines(self, *, last: int | None = None) -> Iterator[str]:
        """All of them, or only so many of the `last`."""


Handler: TypeAlias = Callable[[Any, Settlement], Callable[[], object]]
"""Reads an outcome in a turn, and returns the call that hands it to the host."""


class Subscription(NamedTuple):
    """Incoming work that is to be fetched on a schedule."""

    org: str
    feed: Feed


@dataclass(frozen=True, slots=True)
class Ports:
    """Everything that a turn works with. Calls are made between turns, by the runtime."""

    store: Store
    codec: Codec
    clock: Clock
    ids: Ids
    timing: Timing
    marks: SideFile
    anchors: SideFile
    signatures: Signatures
    recipes: Registry
    subscriptions: tuple[Subscription, ...] = ()
    stand: str = ""  # which GIS this is
    handlers: dict[str, Handler] = field(default_factory=dict)
    aggregate_cache: AggregateCache = field(default_factory=AggregateCache)
    host: Host = field(kw_only=True)
    pass_time: Callable[[float], object] | None = None  # for a clock that does not run by itself
