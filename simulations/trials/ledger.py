"""The notes that a trial's host keeps, without the relay's help."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self, TypeAlias

from gisrelay.application.queries.incoming import Incoming
from gisrelay.application.queries.reports import Outcome
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis import FakeGis
from gisrelay.simulations.fake_gis.register import Kind, Thing
from gisrelay.simulations.trials.milestones import Excuse, Milestone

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
    is_repeat: bool = False  # it came of running a job again


class Loss(NamedTuple):
    """A restore that made the log forget a send: when it was, and whether the marks survived."""

    at: float
    has_marks: bool
    looks_unused: bool  # the backup had made no call, so missing marks are no sign of a restore


@dataclass(frozen=True, slots=True)
class Send:
    """An item in one import. Its snapshot showed all that GIS did up to `seen_at`.

    The number of an item that a restore forgot is given out again, so that item gets a fraction.
    """

    name: Name
    item: float
    submitted: Submitting
    seen_at: float
    is_resent_by_rule: bool = False  # read-back could not tell whether the last send was stored
    loss: Loss | None = None

    def is_blind_to(self, other: "Send") -> bool:
        """Return whether this was sent with no trace left of the other, not even a mark."""
        return other.loss is not None and not other.loss.has_marks and self.loss != other.loss


@dataclass(slots=True)
class Fetching:
    """An export of the host's, from its order to the reading of its rows, by GIS's time."""

    org: str
    ordered_at: float
    read_at: float | None = None
    rows: list[Data] = field(default_factory=list)
    complete: bool = False


_KINDS = {"flat": Kind.PREMISES, "readings": Kind.READING, "answer": Kind.DEBT_REQUEST}
_RESTORED = ("items", "heard", "handled", "cursor", "exports", "incoming", "erased", "erased_at")


@dataclass(slots=True)
class Ledger:
    """What a trial knows by itself: what the host and the operator did, and what each row is."""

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
    cursor: int | None = None  # in the feed of outcomes
    misspelt: dict[str, str] = field(default_factory=dict)  # the host's number, by GIS's id
    strangers: dict[str, str] = field(default_factory=dict)  # the same, for mere lookalikes
    twins: dict[str, Name] = field(default_factory=dict)  # the host's payment, by a bank's row
    overwritten: set[Name] = field(default_factory=set)  # on an operator's word
    restored: set[tuple[Name, int]] = field(default_factory=set)  # unsettled in a restored backup
    called_off: set[tuple[Name, int]] = field(default_factory=set)  # as only the marks recall
    lost: dict[str, Send] = field(default_factory=dict)  # by TransportGUID family
    reached: set[Milestone | Excuse] = field(default_factory=set)

    def copy(self) -> Self:
        """Return a copy whose notes on the relay's database will not change with these."""
        return replace(self, **{name: copy(getattr(self, name)) for name in _RESTORED})

    def go_back_to(self, earlier: Self) -> None:
        """Forget what the relay's database has forgotten by a restore."""
        for name in _RESTORED:
            setattr(self, name, copy(getattr(earlier, name)))

    def number_of(self, thing: Thing) -> str | None:
        """Return the host's number for a thing, however an earlier program spelt it."""
        return self.misspelt.get(thing.guid, thing.number)

    def rows_like(self, gis: FakeGis, name: Name) -> Iterator[Thing]:
        """Yield the rows that a record is about, with any others of that kind and number."""
        org, key = kin(name)
        # A month's keys begin with the kind, and go on with the flat's number.
        word, number = key.split()[:2] if " " in key else (Kind.ACCOUNT, key)
        for thing in gis.held(_KINDS.get(word, word), org):
            named = thing if thing.number else gis.register.named.get(str(thing.parent), thing)
            own = self.strangers.get(named.guid) or self.number_of(named)
            if thing.kind in (Kind.HOUSE, Kind.DEBT_REQUEST) or str(own).endswith(number):
                yield thing

    def versions(self, name: Name) -> dict[int, Submitting]:
        """A record's items by number."""
        return {number: each for (other, number), each in self.items.items() if other == name}

    def status(self, name: Name, item: int) -> str | None:
        """An item's final status, if the host has heard one."""
        outcome = self.heard.get((name, item))
        return outcome.status if outcome else None
