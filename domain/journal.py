"""The Journal aggregate: the log's stand, seals and restores, and actions that are on no record."""

import re
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from gisrelay.domain.errors import IllegalTransitionError, RelayError
from gisrelay.domain.values import Instant, Ref

STREAM = "journal"

FINGERPRINT_BYTES = 8
"""Fingerprints can be short: the root proves that an event changed, and they only say which."""


@dataclass(frozen=True, slots=True)
class Sealed:
    """A run of the log's events was sealed, which fixes their content and their order.

    The run is the `size` events at the positions past `after` and up to `through`. Every stream's
    head is among the events of some seal. `fingerprints` holds the first bytes of each event's
    hash.
    """

    after: int
    through: int
    size: int
    root: str
    fingerprints: Ref


@dataclass(frozen=True, slots=True)
class Restored:
    """An operator resumed work on a log that had lost its end, with `lost_imports` imports in it.

    With `without_marks`, a worker found no marks and acted as if the log had lost its end, which it
    may not have.
    """

    lost_imports: int
    note: Ref
    operations: tuple[str, ...] = ()  # of the lost imports
    without_marks: bool = False


@dataclass(frozen=True, slots=True)
class Bound:
    """The database was bound to a stand of GIS. It has a `note` if an operator asked for that.

    With `upgraded_to`, the stand does not change. `stand` is then a notice for workers of format 1,
    which know no other reason to stop.
    """

    stand: str
    note: Ref | None = None
    upgraded_to: int | None = None


@dataclass(frozen=True, slots=True)
class Unparked:
    """An operator gave parked work another try, or `dropped` it."""

    subject: str
    note: Ref
    dropped: bool = False


Event: TypeAlias = Sealed | Restored | Bound | Unparked


class Journal(NamedTuple):
    """The journal's state: how far the log is sealed, its stand, and when it was last restored.

    `seal` is the version of the latest `Sealed`.
    """

    id: str = STREAM
    version: int = 0
    seal: int = 0
    through: int = 0
    stand: str = ""
    stands: frozenset[str] = frozenset()  # every stand that it has been bound to
    marks_lost_at: Instant = float("-inf")
    restored_at: Instant = float("-inf")


def evolve(journal: Journal, event: Event, at: Instant) -> Journal:
    """Return the journal's state after the event."""
    journal = journal._replace(version=journal.version + 1)
    if isinstance(event, Unparked) or (isinstance(event, Bound) and event.upgraded_to):
        return journal
    if isinstance(event, Bound):
        return journal._replace(stand=event.stand, stands=journal.stands | {event.stand})
    if isinstance(event, Restored):
        marks_lost_at = at if event.without_marks else journal.marks_lost_at
        return journal._replace(marks_lost_at=marks_lost_at, restored_at=at)
    if not isinstance(event, Sealed) or event.after != journal.through:
        raise IllegalTransitionError("a seal must begin where the one before it ends")
    return journal._replace(seal=journal.version, through=event.through)


class Anchor(NamedTuple):
    """Names a seal by its version and hash, and so the whole log up to it."""

    version: int
    digest: str

    def __str__(self) -> str:
        return f"{self.version}-{self.digest}"


def parse_anchor(text: str) -> Anchor:
    """Parse an anchor that a person has copied. Raises `RelayError`."""
    found = re.fullmatch(r"([0-9]{1,12})-([0-9a-f]{64})", text.strip().lower())
    if not found:
        raise RelayError(f"{text[:80]!r} is not an anchor: a number, a hyphen and 64 hex digits")
    return Anchor(int(found[1]), found[2])
