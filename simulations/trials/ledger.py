"""Keeps a trial's own notes of what happened, so that the invariants need not trust the relay."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self, TypeAlias

from gisrelay.api.diff import Diff
from gisrelay.application.queries.incoming import Incoming
from gisrelay.application.queries.reports import Outcome
from gisrelay.domain.values import Data
from gisrelay.simulations.fake_gis import FakeGis
from gisrelay.simulations.fake_gis.register import Kind, Thing
from gisrelay.simulations.trials.milestones import Excuse, Milestone

Name: TypeAlias = tuple[str, str]
"""A record as the host knows it: organisation and key. No two operations share a key."""


def lookalike_group(name: Name) -> Name:
    """Return the name shared by an account and its successor, or by equal payments."""
    org, key = name
    return org, key.removesuffix("-next").partition(" #")[0]


@dataclass(frozen=True, slots=True)
class SubmittedItem:
    """An item that the relay confirmed in answer to `submit` or `retry`.

    `at` is by GIS's clock. Attachments are in `files`, and are left out of `data`.
    """

    operation: str
    data: Data
    context: Data
    at: float
    adopt: bool = False
    files: tuple[bytes, ...] = ()
    retry_of: int | None = None  # the number of the host's original item
    is_repeat: bool = False  # whether the host was running a job again


class Loss(NamedTuple):
    """A restore that made the log forget a send: its time, and whether the marks survived it."""

    at: float
    has_marks: bool
    looks_unused: bool  # the backup had made no call, so missing marks are no sign of a restore


@dataclass(frozen=True, slots=True)
class Send:
    """One item in one import. The item's snapshot showed all that GIS did up to `seen_at`.

    If a restore made the log forget the send, `loss` is set. `item` may then be a fraction, because
    the relay gives a forgotten item's number out again.
    """

    name: Name
    item: float
    submitted: SubmittedItem
    seen_at: float
    is_resent_by_rule: bool = False  # read-back could not tell whether the last send was stored
    loss: Loss | None = None

    @property
    def is_untraceable(self) -> bool:
        """Whether a restore left no way to tell what was sent. A mark only names the item."""
        return self.loss is not None and not (self.loss.has_marks and self.item % 1 == 0)

    def is_blind_to(self, other: "Send") -> bool:
        """Return whether the relay made this send with no trace of `other`, not even a mark."""
        return other.loss is not None and not other.loss.has_marks and self.loss != other.loss


@dataclass(slots=True)
class HostExport:
    """An export that the host ordered, and the rows that it read. Times are by GIS's clock."""

    org: str
    ordered_at: float
    read_at: float | None = None
    rows: list[Data] = field(default_factory=list)
    complete: bool = False


class DiffRun(NamedTuple):
    """A diff that was finished. It read GIS between `read_from` and `ended_at`, by GIS's clock."""

    org: str
    operation: str
    found: Diff
    versions: dict[Name, int]  # each record's latest item at the time
    read_from: float
    ended_at: float
    is_final: bool


_KINDS = {
    "flat": Kind.PREMISES,
    "readings": Kind.READING,
    "answer": Kind.DEBT_REQUEST,
    "contract": Kind.SUPPLY_CONTRACT,
    "address": Kind.SUPPLY_ADDRESS,
    "match": Kind.ACKNOWLEDGMENT,
}
_RESTORED = (
    "items",
    "heard",
    "handled",
    "cursor",
    "exports",
    "incoming",
    "erased",
    "erased_at",
    "diffs",
)


def kind_of(key: str) -> Kind:
    """Return the kind of a record's row. A month's key begins with it, as in "meter CANARY-0"."""
    word, *rest = key.split()
    return Kind(_KINDS.get(word, word)) if rest else Kind.ACCOUNT


@dataclass(slots=True)
class Ledger:
    """What a trial knows without asking the relay.

    It holds what the host and the operator did, what the host was told, and what each row in GIS
    really stands for.
    """

    # What the host submitted, and what it was told. Items are by record and item number.
    items: dict[tuple[Name, int], SubmittedItem] = field(default_factory=dict)
    by_number: set[Name] = field(default_factory=set)  # records whose references are numbers
    heard: dict[tuple[Name, int], Outcome] = field(default_factory=dict)
    cursor: int | None = None  # the host's place in the feed of outcomes
    handled: list[Outcome] | None = None  # what the host's handler took, if there is one
    exports: dict[str, HostExport] = field(default_factory=dict)
    incoming: list[Incoming] = field(default_factory=list)

    # What the operator did.
    forced: set[Name] = field(default_factory=set)  # overruled records, by `lookalike_group`
    overruled: set[tuple[Name, int]] = field(default_factory=set)  # resent or resolved items
    overwritten: set[Name] = field(default_factory=set)  # answered with "overwrite"
    erased: dict[str, Name] = field(default_factory=dict)  # by stream id
    erased_at: dict[Name, float] = field(default_factory=dict)
    resolved_at: dict[tuple[Name, int], float] = field(default_factory=dict)  # declared accepted
    diffs: list[DiffRun] = field(default_factory=list)

    # The course of the run.
    log_lines: list[str] = field(default_factory=list)
    healed_at: float = 0  # by the relay's clock
    round_began_at: float = 0  # when the wait for the last scheduled comparison began, likewise
    after_round: list[Outcome] = field(default_factory=list)  # the results once it was over

    # What others' rows really are, by GIS id.
    misspelt: dict[str, str] = field(default_factory=dict)  # the number as the host spells it
    strangers: dict[str, str] = field(default_factory=dict)  # the number that it only resembles
    foreign: dict[Name, str] = field(default_factory=dict)  # another organisation's, by our key
    twins: dict[str, Name] = field(default_factory=dict)  # the host's payment that a bank reported

    # What a restore left behind.
    restored: set[tuple[Name, int]] = field(default_factory=set)  # unsettled in the backup
    lost_the_marks: bool = False
    cancelled_since_backup: set[tuple[Name, int]] = field(default_factory=set)  # if marks survive
    lost: dict[str, Send] = field(default_factory=dict)  # by TransportGUID family
    forgotten_ids: set[str] = field(default_factory=set)  # GIS ids first heard since the backup

    reached: set[Milestone | Excuse] = field(default_factory=set)

    def copy(self) -> Self:
        """Return a copy for a backup. It has its own copy of each note that a restore undoes."""
        return replace(self, **{name: copy(getattr(self, name)) for name in _RESTORED})

    def go_back_to(self, earlier: Self) -> None:
        """Roll the notes back to a backup's copy, as a restore rolls back the relay's database."""
        for name in _RESTORED:
            setattr(self, name, copy(getattr(earlier, name)))

    def number_of(self, thing: Thing) -> str | None:
        """Return the host's number for a thing, however an earlier program spelt it."""
        return self.misspelt.get(thing.guid, thing.number)

    def follow_renewals(self, gis: FakeGis) -> None:
        """Note of an address under a new id what was noted of it under its first."""
        firsts: dict[object, str] = {}
        for row in gis.held(Kind.SUPPLY_ADDRESS):
            first = firsts.setdefault((row.parent, row.writes[0].data["ApartmentNumber"]), row.guid)
            for notes in (self.misspelt, self.strangers):
                if first in notes:
                    notes[row.guid] = notes[first]

    def rows_like(self, gis: FakeGis, name: Name) -> Iterator[Thing]:
        """Yield a record's rows in GIS, and any other rows of the same kind and number."""
        org, key = lookalike_group(name)
        number = key.split()[:2][-1]
        for thing in gis.held(kind_of(key), org):
            named = thing if thing.number else gis.register.named.get(str(thing.parent), thing)
            own = self.strangers.get(named.guid) or self.number_of(named)
            if thing.kind in (Kind.HOUSE, Kind.DEBT_REQUEST) or str(own).endswith(number):
                yield thing

    def versions(self, name: Name) -> dict[int, SubmittedItem]:
        """Return a record's items by their numbers."""
        return {number: each for (other, number), each in self.items.items() if other == name}

    def status(self, name: Name, item: int) -> str | None:
        """Return an item's final status, or None if the host has heard none."""
        outcome = self.heard.get((name, item))
        return outcome.status if outcome else None
