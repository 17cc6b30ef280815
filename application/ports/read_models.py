"""The tables that find records, messages, exports and incoming work."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from gisrelay.domain.export.events import Purpose
from gisrelay.domain.incoming import Feed
from gisrelay.domain.record import events as record_events
from gisrelay.domain.record.events import Finding, Settled, Status
from gisrelay.domain.record.state import Phase
from gisrelay.domain.values import Instant, Ref


class RecordRow(NamedTuple):
    """A record as its shown item stands. `message` is the one that it waits for."""

    record: str
    org: str
    operation: str
    key: str
    house: str
    item: int
    status: Status
    phase: Phase
    gis_id: str | None
    message: str | None
    finding: Finding | None
    errors: Ref | None
    basis: record_events.Basis | None
    waiting: int | None  # a newer item, held up by this one
    overtaken: bool
    export: str | None  # that reads it
    blocked: bool  # by a rejected ending, whose `errors` it shows
    ids: Ref | None
    due: Instant | None  # unless it needs nothing more
    since: Instant  # it was submitted, or else came to this status
    cause: str | None = None  # for which it needs attention


class Counted(NamedTuple):
    """What a record is counted under."""

    status: Status | None = None
    cause: str | None = None
    due: Instant | None = None


@dataclass(frozen=True, slots=True)
class Selection:
    """Narrows records down. None matches all."""

    org: str | None = None
    operation: str | None = None
    key: str | None = None
    house: str | None = None
    status: Status | None = None


@dataclass(frozen=True, slots=True)
class Settlement:
    """An entry of the feed of outcomes."""

    cursor: int
    record: str
    org: str
    operation: str
    key: str
    settled: Settled


class Claims(Protocol):
    """Says which record owns a natural key or a GIS row. `application/claims.py` spells a claim."""

    def put_claims(self, record: str, org: str, operation: str, claims: Collection[str]) -> None:
        """Replace all the claims of a record."""

    def rival(self, record: str, org: str, operation: str, claim: str) -> str | None:
        """Return another record of that organisation and operation which has the claim."""

    def claimants(self, claim: str) -> Sequence[str]:
        """Return the records, of any organisation, that have the claim."""

    def prefetch_claims(self, claims: Collection[str]) -> None:
        """Read the owners of many claims at once, so that asking about each costs no query."""

    def claims_like(self, prefix: str) -> Sequence[tuple[str, str, str]]:
        """Return the claims that begin with the prefix, each with its record and organisation."""

    def has_claim_like(self, prefix: str) -> bool:
        """Return whether any claim begins with the prefix."""


class OutcomeFeed(Protocol):
    """Lists every settled item in the order of the log, for hosts to follow by cursor."""

    def add_settlement(self, record: str, settled: Settled, hour: int) -> None:
        """Append an entry, and count it in the hour that begins at `hour`."""

    def last_cursor(self) -> int:
        """Return the cursor of the newest entry, or 0 if there is none."""

    def settlements(self, after: int, limit: int) -> Sequence[Settlement]:
        """Return the entries that follow a cursor, except those of erased records."""


class Records(Claims, OutcomeFeed, Protocol):
    """Finds records by the host's key, and keeps the map to GIS's ids."""

    def put(self, row: RecordRow) -> None: ...

    def remove(self, record: str) -> None: ...

    def find(self, org: str, operation: str, key: str) -> str | None: ...

    def find_all(self, places: Collection[tuple[str, str, str]]) -> Sequence[str]:
        """The records that there are, by organisation, operation and key."""

    def get(self, record: str) -> RecordRow | None: ...

    def last_cause(self, record: str) -> str | None:
        """That of a record whose row is known to have one."""

    def tally(self, org: str, operation: str, before: Counted, after: Counted) -> None:
        """Move a record from some counters to others."""

    def oldest_pending(self) -> Instant | None:
        """When the item was submitted that has been pending longest."""

    def select(self, selection: Selection) -> Iterator[RecordRow]: ...

    def ids_in_house(self, org: str, operation: str, house: str) -> Sequence[tuple[str, str]]:
        """Return the house's records that have an id in GIS, each with that id."""

    def latest_accepted(self, org: str, operation: str, limit: int) -> Sequence[str]:
        """Return the records that GIS has accepted from us, the latest first."""

    def count(self, org: str | None) -> Sequence[tuple[str, str, Status, int]]:
        """Records by organisation, operation and status."""


class MessageEnding(NamedTuple):
    """When a message ended whose raw XML is still kept."""

    is_import: bool
    at: Instant


class Messages(Protocol):
    """Finds messages by the other GUIDs that they are known by, and by when they ended."""

    def put_aliases(self, message: str, guids: Collection[str]) -> None: ...

    def known_as(self, guid: str) -> str | None: ...

    def put_ending(self, message: str, ending: MessageEnding | None) -> None: ...

    def ended_before(self, moment: Instant, *, imports: bool, limit: int) -> Sequence[str]: ...


class ExportRow(NamedTuple):
    """An export, as far as it must be found. It is `kept` until its rows are dropped."""

    stream: str
    org: str
    operation: str
    purpose: str
    name: str
    ended_at: Instant | None
    complete: int
    kept: int


class Exports(Protocol):
    """Finds exports by what they are for, and by when they ended."""

    def put(self, row: ExportRow) -> None: ...

    def latest(self, purpose: Purpose, name: str, org: str | None, *, complete: bool) -> str | None:
        """The last one ordered, or the last that is `complete`, of an organisation or of any."""

    def under_way(self, org: str, operation: str) -> Sequence[str]:
        """The host's that have not ended, newest first."""

    def kept(self, purpose: Purpose, ended_before: Instant, limit: int) -> Sequence[str]: ...


class IncomingRow(NamedTuple):
    """An entry of the feed of incoming work. An erased one has no `page`."""

    stream: str
    org: str
    feed: str
    fingerprint: str
    gis_id: str
    received_at: Instant
    due: Instant | None
    page: Ref | None


class IncomingWork(Protocol):
    """The feed of incoming work."""

    def put(self, row: IncomingRow) -> None: ...

    def has(self, org: str, feed: Feed, fingerprint: str) -> bool: ...

    def after(self, cursor: int, limit: int) -> Sequence[tuple[int, IncomingRow]]: ...

    def due_of(self, org: str, gis_id: str | None) -> Instant | None:
        """When GIS wants the answer to the request with that id."""

    def due_between(self, start: Instant, end: Instant) -> Sequence[IncomingRow]: ...
