"""The notes that a trial's host keeps, without the relay's help."""

from dataclasses import dataclass, field
from typing import TypeAlias

from gisrelay.domain.values import Data
from gisrelay.incoming import Incoming
from gisrelay.reports import Outcome

Name: TypeAlias = tuple[str, str]
"""A record as the host knows it: organisation and key. No two operations share a key."""


def kin(name: Name) -> Name:
    """What is common to records that look alike: an account and its successor, or twin payments."""
    org, key = name
    return org, key.removesuffix("-next").partition(" #")[0]


@dataclass(frozen=True, slots=True)
class Submitting:
    """An item that `submit` or `retry` returned for, at GIS's time. `data` lacks its `files`."""

    operation: str
    data: Data
    context: Data
    at: float
    adopt: bool = False
    files: tuple[bytes, ...] = ()
    retry_of: int | None = None  # the item as the host submitted it


@dataclass(slots=True)
class Fetching:
    """An export of the host's, from its order to the reading of its rows, by GIS's time."""

    org: str
    ordered_at: float
    read_at: float | None = None
    rows: list[Data] = field(default_factory=list)
    complete: bool = False


@dataclass(slots=True)
class Ledger:
    """All of them."""

    items: dict[tuple[Name, int], Submitting] = field(default_factory=dict)
    heard: dict[tuple[Name, int], Outcome] = field(default_factory=dict)
    handled: list[Outcome] | None = None  # by its handler, if it has one
    exports: dict[str, Fetching] = field(default_factory=dict)
    incoming: list[Incoming] = field(default_factory=list)
    forced: set[Name] = field(default_factory=set)  # by kin
    erased: dict[str, Name] = field(default_factory=dict)  # by stream
    erased_at: dict[Name, float] = field(default_factory=dict)
    log_lines: list[str] = field(default_factory=list)
    healed_at: float = 0  # by the relay's clock

    def versions(self, name: Name) -> dict[int, Submitting]:
        """A record's items by number."""
        return {number: each for (other, number), each in self.items.items() if other == name}

    def status(self, name: Name, item: int) -> str | None:
        """An item's final status, if the host has heard one."""
        outcome = self.heard.get((name, item))
        return outcome.status if outcome else None
