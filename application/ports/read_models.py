"""The ports of the read models: tables that find records, messages, exports and incoming work."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from gisrelay.domain.export.events import Purpose
from gisrelay.domain.incoming import Feed
from gisrelay.domain.record import events as record_events
from gisrelay.domain.record.events import Finding, Settled, Status
from gisrelay.domain.record.state import Phase
from gisrelay.domain.values import Instant, Ref


class RecordRow(NamedTuple):
    """The state of a record's shown item, as the table `records` holds it."""

    record: str
    org: str
    operation: str
    key: str
    house: str
    item: int
    status: Status
    phase: Phase
    gis_id: str | None
    message: str | None  # the message that the item waits for
    finding: Finding | None
    errors: Ref | None
    basis: record_events.Basis | None
    waiting: int | None  # the number of a newer item that waits behind this one
    overtaken: bool
    export: str | None  # the export operation that reads the record from GIS
    blocked: bool  # it waits behind a rejected ending, whose `errors` it shows
    ids: Ref | None
    due: Instant | None  # the deadline, unless the item needs nothing more
    since: Instant  # when the item settled, came into doubt, or else was submitted
    cause: str | None = None  # why the record needs attention; see `attention.cause`
    input_digest: str | None = None  # of an input that would only repeat the item


class AtRest(NamedTuple):
    """A record's last item, and the digest of an input that would only repeat it."""

    record: str
    item: int
    input_digest: str


class Counted(NamedTuple):
    """The status, cause, deadline, house and hour of settling under which a record is counted."""

    status: Status | None = None
    cause: str | None = None
    due: Instant | None = None
    house: str | None = None
    hour: int | None = None


@dataclass(frozen=True, slots=True)
class Selection:
    """A filter for records. A field that is None matches every record."""

    org: str | None = None
    operation: str | None = None
    key: str | None = None
    house: str | None = None
    status: Status | None = None


@dataclass(frozen=True, slots=True)
class Settlement:
    """An entry of the feed of outcomes. `at` is its time, unless the record has gone on since."""

    cursor: int
    record: str
    org: str
    operation: str
    key: str
    settled: Settled
    at: Instant | None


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

    def claims_among(self, claims: Collection[str]) -> Sequence[tuple[str, str]]:
        """Return those of many claims that a record has, each with its organisation."""

    def claims_like(self, prefix: str) -> Sequence[tuple[str, str, str]]:
        """Return the claims that begin with the prefix, each with its record and organisation."""

    def has_claim_like(self, prefix: str) -> bool:
        """Return whether any claim begins with the prefix."""


class Positions(Protocol):
    """Numbers a feed's entries from 1. `domain/cursors.py` makes the cursors that hosts get."""

    def last_cursor(self) -> int:
        """Return the position of the newest entry, or 0 if there is none."""

    def last_of_format_1(self) -> int:
        """Return how many entries there were when the database was upgraded from format 1."""


class OutcomeFeed(Positions, Protocol):
    """Lists every settled item in the order of the log, for hosts to follow by cursor."""

    def add_settlement(self, record: str, settled: Settled) -> None:
        """Append an entry."""

    def settlements(
        self, after: int, limit: int, orgs: Collection[str] | None = None
    ) -> Sequence[Settlement]:
        """Return the entries that follow a cursor, except those of erased records."""

    def settlement_at(self, cursor: int) -> tuple[str, Settled] | None:
        """Return the record and the event of the entry with that cursor, even an erased one."""


class Records(Protocol):
    """Finds records by the host's key, and keeps their statuses and GIS ids."""

    def put(self, row: RecordRow) -> None: ...

    def remove(self, record: str) -> None: ...

    def find(self, org: str, operation: str, key: str) -> str | None:
        """Return the stream of the record with that key, if there is one."""

    def find_all(self, full_keys: Collection[tuple[str, str, str]]) -> Sequence[str]:
        """Return the streams of those records that exist, given organisation, operation and key."""

    def prefetch_houses(self, houses: Collection[tuple[str, str]]) -> None:
        """Read at once what adding records to those organisations' houses will need."""

    def at_rest(
        self, full_keys: Collection[tuple[str, str, str]]
    ) -> Mapping[tuple[str, str, str], AtRest]:
        """Return those of the records whose committed rows have an `input_digest`."""

    def get(self, record: str) -> RecordRow | None: ...

    def last_cause(self, record: str) -> str | None:
        """Return the stored cause of a record that needs attention."""

    def tally(self, org: str, operation: str, before: Counted, after: Counted) -> None:
        """Move a record from the counters of `before` to those of `after`."""

    def oldest_pending(self) -> Instant | None:
        """Return when the item that has been pending longest was submitted."""

    def select(self, selection: Selection) -> Iterator[RecordRow]:
        """Yield the rows that match, in the order in which their records were first submitted."""

    def dated_between(
        self, org: str, operation: str, start: Instant, end: Instant
    ) -> Iterator[RecordRow]:
        """Yield the rows whose `since` is at `start` or later, and before `end`."""

    def following(
        self, org: str, operation: str, houses: Sequence[str], after: int, limit: int
    ) -> Sequence[tuple[int, str]]:
        """Return the positions and streams of the records after a position, in any of `houses`.

        With no houses, those of every house are returned.
        """

    def count_in_house(self, org: str, house: str) -> int:
        """Return how many records of any operation the organisation has in the house."""

    def ids_in_house(self, org: str, operation: str, house: str) -> Sequence[tuple[str, str]]:
        """Return the house's records that have an id in GIS, each with that id."""

    def houses(self, org: str | None, limit: int = ..., first: str = "") -> Sequence[str]:
        """Return the houses in which an organisation has records, or any has, from `first` on."""

    def houses_among(self, org: str, houses: Collection[str]) -> Sequence[str]:
        """Return those of the houses in which an organisation has records."""

    def latest_accepted(self, org: str, operation: str, limit: int) -> Sequence[str]:
        """Return the records that GIS has accepted from us, the latest first."""

    def accepted_since(self, org: str, operation: str, since: Instant) -> Sequence[tuple[str, str]]:
        """Return the house and the stream of each record that has been accepted since then.

        So too of one whose later item was rejected or cancelled, since GIS may hold an earlier.
        """

    def count(self, org: str | None) -> Sequence[tuple[str, str, Status, int]]:
        """Count the records by organisation, operation and status."""


class MessageEnding(NamedTuple):
    """When a message ended. The row lasts for as long as the message's raw XML is kept."""

    is_import: bool
    at: Instant


class Messages(Protocol):
    """Finds messages by the other GUIDs that they are known by, and by when they ended."""

    def put_aliases(self, message: str, guids: Collection[str]) -> None: ...

    def known_as(self, guid: str) -> str | None:
        """Return the message with that alias: GIS's GUID, a TransportGUID, or their stem."""

    def put_ending(self, message: str, ending: MessageEnding | None) -> None:
        """Store when a message ended, or with None remove that row."""

    def ended_before(self, moment: Instant, *, imports: bool, limit: int) -> Sequence[str]:
        """Return the imports, or else the exports, that ended by then and still keep raw XML."""


class ExportRow(NamedTuple):
    """The row by which an export is found. `kept` is 1 until the exported rows are dropped."""

    stream: str
    org: str
    operation: str
    purpose: str
    name: str
    ended_at: Instant | None
    complete: int
    kept: int


class StreamStates(Protocol):
    """Keeps states as `application/stream_states.py` encodes them."""

    def put(self, stream: str, state: bytes) -> None: ...

    def get(self, stream: str) -> bytes | None: ...


class Exports(Protocol):
    """Finds exports by what they are for, and by when they ended."""

    def put(self, row: ExportRow) -> None: ...

    def latest(self, purpose: Purpose, name: str, org: str | None, *, complete: bool) -> str | None:
        """Return the export that was ordered last, or the last complete one.

        With no `org`, any organisation's will do.
        """

    def last_round(self, feed: Feed, org: str, *, complete: bool) -> str | None:
        """Return a feed's last export among those that are complete, or among the others."""

    def under_way(self, org: str, operation: str) -> Sequence[str]:
        """Return the exports that the host ordered and that have not ended, newest first."""

    def unended(self, purpose: Purpose, org: str | None = None) -> Sequence[str]:
        """Return one organisation's, or all, unended exports of that purpose, oldest first."""

    def named(self, purpose: Purpose, prefix: str, org: str) -> Sequence[str]:
        """Return the organisation's kept exports whose names begin so, oldest first."""

    def kept(
        self, purpose: Purpose, ended_before: Instant, limit: int, operation: str | None = None
    ) -> Sequence[str]:
        """Return the exports that ended before that time and still keep their rows."""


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
    dated: Instant
    is_answered: bool  # as GIS last showed it, whoever gave the answer


class IncomingWork(Positions, Protocol):
    """The feed of incoming work."""

    def put(self, row: IncomingRow) -> None: ...

    def has(self, org: str, feed: Feed, fingerprint: str) -> bool:
        """Return whether an entry with that fingerprint has been received already."""

    def get(self, org: str, feed: Feed, fingerprint: str) -> IncomingRow | None: ...

    def orgs(self, feed: Feed) -> Sequence[str]:
        """Return the organisations that have entries in a feed."""

    def before(
        self,
        feed: Feed,
        org: str,
        place: tuple[Instant, int],
        start: Instant,
        limit: int,
        *,
        by_arrival: bool,
    ) -> Sequence[tuple[int, IncomingRow]]:
        """Return the entries before a time and cursor and from `start` on, newest first.

        The time is the one that they are `dated`, or else that of their arrival.
        """

    def has_erased(self, org: str, feed: Feed, fingerprints: Collection[str]) -> bool:
        """Return whether an entry with one of those fingerprints has been erased."""

    def after(
        self, cursor: int, limit: int, orgs: Collection[str] | None = None
    ) -> Sequence[tuple[int, IncomingRow]]:
        """Return the entries that follow a cursor, each with its own. Erased ones are left out."""

    def at(self, cursor: int) -> IncomingRow | None:
        """Return the entry with that cursor, even an erased one."""

    def due_of(self, org: str, gis_id: str | None) -> Instant | None:
        """Return when GIS wants the answer to the request with that id."""

    def due_between(self, start: Instant, end: Instant) -> Sequence[tuple[int, IncomingRow]]:
        """Return the entries due in that period, earliest first, each with its cursor."""
