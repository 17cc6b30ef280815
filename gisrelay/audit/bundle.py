"""An evidence bundle: some streams, their own vault content, and proofs that they are sealed."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import Annotated, Literal

import msgspec

from gisrelay.adapters.store.log import digest
from gisrelay.application.ports.raw_rows import EventRow, RawRows, VaultRow
from gisrelay.application.ports.store import Recorded
from gisrelay.application.topics import TOPIC_OF
from gisrelay.audit import seals, streams
from gisrelay.audit.flaws import Flaw, Verification
from gisrelay.audit.formats import CURRENT, HOUSE_REPORTS, REPORTS, v2_house
from gisrelay.audit.formats.v1 import Report, events_of
from gisrelay.audit.streams import Replayed, flaw_at
from gisrelay.domain import merkle
from gisrelay.domain.errors import DamagedStreamError, RelayError
from gisrelay.domain.journal import STREAM, Anchor, Sealed
from gisrelay.domain.message.events import Created
from gisrelay.domain.record.events import Batched, ReadOrdered, Submitted
from gisrelay.domain.record.state import Record

# A long log is sealed in parts, each dated a little later than the events of the next.
_CLOCK_SLACK_SECONDS = 86_400

_SOME = msgspec.Meta(min_length=1)


class Lacking(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How much of a record the bundle lacks, because it came after the last seal.

    `events` counts those of the record and of its messages, and `versions` the items submitted.
    """

    record: str
    events: int
    versions: int


class HouseMonth(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The house and the month of a report, with the accounts and meters that lack a record."""

    house: str
    period: str
    org_name: str | None
    address: str | None
    no_bill: list[str]
    no_reading: list[str]
    has_houseless: bool


class Subject(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the operator says the bundle is about. No seal vouches for this.

    `names` are those of books' elements, by the GUID or stand-in that the content has for each.
    """

    org: str
    made_at: float
    language: Literal["ru", "en"]
    since: float | None = None
    until: float | None = None
    whole_org: bool = False
    lacking: tuple[Lacking, ...] = ()
    names: dict[str, str] = {}
    house_month: HouseMonth | None = None

    def report_type(self, bundle_format: int) -> type[Report]:
        """Return the class that draws such a bundle in that format."""
        return (HOUSE_REPORTS if self.house_month else REPORTS)[bundle_format]


class Proof(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A Merkle proof that event `version` of a stream is leaf `index` of the seal `seal`.

    The stream's hash chain extends the proof to every earlier event.
    """

    version: int
    seal: int
    index: int
    path: list[bytes]


class Stream(msgspec.Struct, forbid_unknown_fields=True):
    """A stream's events from the first on, with the vault rows and the proofs that go with them."""

    events: Annotated[list[EventRow], _SOME]
    pieces: list[VaultRow] = []  # the bundle's format fixes this name
    proofs: list[Proof] = []

    @property
    def id(self) -> str:
        """The stream's id."""
        return self.events[0].stream


class Bundle(msgspec.Struct, forbid_unknown_fields=True):
    """The evidence in a bundle. `journal` runs from the first seal that it needs to the latest."""

    format: Annotated[int, msgspec.Meta(ge=1, le=CURRENT)]
    subject: Subject
    records: Annotated[list[Stream], _SOME]
    messages: list[Stream]
    journal: Annotated[list[EventRow], _SOME]

    @property
    def report_type(self) -> type[Report]:
        """The class that draws this bundle."""
        return self.subject.report_type(self.format)

    @property
    def anchor(self) -> Anchor:
        """The anchor of the bundle's last seal."""
        last, _ = list(seals.seals_in(self.journal))[-1]
        return Anchor(last.version, digest(*last[1:]).hex())


def gather(raw_rows: RawRows, subject: Subject, record_ids: Iterable[str]) -> Bundle:
    """Return the bundle of those records, and of the messages that they were in.

    It ends where the seals do, since only sealed events can be proved, and says what it lacks.
    """
    journal = raw_rows.stream(STREAM)
    through = max((seal.through for _, seal in seals.seals_in(journal)), default=0)
    rows_of = cache(raw_rows.stream)

    def sealed_part(stream: str) -> list[EventRow]:
        return [stored for stored in rows_of(stream) if stored.position <= through]

    records: list[Stream] = []
    lacking: list[Lacking] = []
    message_ids: dict[str, None] = {}
    for stream in record_ids:
        events = [each.event for each in streams.decoded(stream, rows_of(stream))]
        if stored := sealed_part(stream):
            pieces = map(raw_rows.vault_row, sorted(_carried(subject.report_type(CURRENT), stored)))
            records.append(Stream(stored, list(filter(None, pieces))))
            message_ids |= dict.fromkeys(_messages_of(events[: len(stored)]))
        related = {stream} if subject.house_month else {stream, *_messages_of(events)}
        if later := sum(row.position > through for each in related for row in rows_of(each)):
            versions = sum(isinstance(event, Submitted) for event in events[len(stored) :])
            lacking.append(Lacking(stream, later, versions))

    if not records:
        raise RelayError("none of this is sealed yet; run `audit seal` on the original database")
    if subject.house_month:
        message_ids = dict.fromkeys(_own_replies(records, sealed_part))
    messages = [Stream(sealed_part(stream)) for stream in message_ids]
    first = _prove(raw_rows, journal, [*records, *messages])
    held = b"".join(piece.content for stream in records for piece in stream.pieces)
    names = {guid: name for guid, name in subject.names.items() if guid.encode() in held}
    subject = msgspec.structs.replace(subject, lacking=tuple(lacking), names=names)
    return Bundle(
        CURRENT, subject, records, messages, [each for each in journal if each.version >= first]
    )


def _own_replies(
    records: Sequence[Stream], rows_of: Callable[[str], Sequence[EventRow]]
) -> Iterator[str]:
    """Yield the messages that the acceptances rest on, if they are about these records alone.

    Any other may tell of another house, as an import of payments does.
    """
    own = {each.id for each in records}
    lines = map(v2_house.Line, msgspec.to_builtins(records))
    for message in dict.fromkeys(filter(None, (line.message for line in lines))):
        for first in streams.decoded(message, rows_of(message)[:1]):
            entries = first.event.entries if isinstance(first.event, Created) else ()
            if entries and own.issuperset(entry.record for entry in entries):
                yield message


def _carried(report_type: type[Report], stored: Sequence[EventRow]) -> set[str]:
    """Return the references to the vault content that the format has of a stream."""
    return report_type.carried(events_of(msgspec.to_builtins(stored)))


def _messages_of(events: Iterable[object]) -> Iterator[str]:
    return (event.message for event in events if isinstance(event, ReadOrdered | Batched))


def _prove(raw_rows: RawRows, journal: Sequence[EventRow], shown: Sequence[Stream]) -> int:
    """Add a proof of each stream's last event under each seal. Return the first seal's version."""
    sealed = list(seals.seals_in(journal))
    ends = [seal.through for _, seal in sealed]
    wanted: dict[int, list[tuple[Stream, EventRow]]] = defaultdict(list)
    for stream in shown:
        for number, events in groupby(stream.events, lambda each: bisect_left(ends, each.position)):
            wanted[number].append((stream, list(events)[-1]))

    for number in sorted(wanted):
        stored, seal = sealed[number]
        leaves = seals.covered(raw_rows, seal)
        tree = merkle.Tree([digest(*each[1:]) for each in leaves])
        index_of = {each.position: index for index, each in enumerate(leaves)}
        for stream, event in wanted[number]:
            index = index_of[event.position]
            stream.proofs.append(Proof(event.version, stored.version, index, tree.proof(index)))
    return sealed[min(wanted)][0].version


def check(bundle: Bundle, anchor: Anchor | None) -> Verification:
    """Verify a bundle's evidence, without the database that it came from."""
    found = Verification(anchor=str(anchor) if anchor else None)
    sealed = _checked_seals(bundle.journal, anchor, found)
    replayed: dict[str, Replayed] = {}
    for stream in (*bundle.records, *bundle.messages):
        found.events += len(stream.events)
        result = streams.replay(stream.id, stream.events)
        if isinstance(result, Flaw):
            found.add(result)
            continue
        replayed[stream.id] = result
        pieces = {piece.ref: piece for piece in stream.pieces}
        carried = _carried(bundle.report_type, stream.events)
        for flaw in streams.vault_flaws(stream.events, result.events, pieces, only=carried):
            found.add(flaw)
        if not carried.issuperset(pieces):
            found.add(
                flaw_at(stream.events[-1], "it comes with content that the report does not show")
            )
        _check_proofs(stream, result, sealed, anchor, found)

    for flaw in _flaws_of_scope(bundle, replayed) if found.ok else ():
        found.add(flaw)
    if found.ok and anchor and not found.anchored:
        found.add(Flaw("the anchor is older than every event here, and vouches for none of them"))
    return found


def _flaws_of_scope(bundle: Bundle, replayed: dict[str, Replayed]) -> Iterator[Flaw]:
    """Yield a flaw for each stream that does not belong in the bundle, or that it must not lack."""
    for stream in bundle.records:
        events, state = replayed[stream.id]
        if not isinstance(state, Record) or state.org != bundle.subject.org:
            yield flaw_at(stream.events[0], "it is not a record of the organisation named")
            return
        needed = () if bundle.subject.house_month else _messages_of(each.event for each in events)
        for missing in set(needed) - replayed.keys():
            yield Flaw("a message that a record was in has been left out", None, missing)
    if bundle.subject.house_month:
        for stranger in v2_house.strangers(msgspec.to_builtins(bundle)):
            yield Flaw("it stands twice, or is of another house or month", None, stranger)


def _checked_seals(
    journal: Sequence[EventRow], anchor: Anchor | None, found: Verification
) -> dict[int, Recorded]:
    try:
        events = list(streams.decoded(STREAM, journal, journal[0].version))
    except DamagedStreamError as error:
        found.add(Flaw(error.cause, None, STREAM, error.version))
        return {}
    own = next((each for each in events if anchor and each[1] == anchor.version), None)
    if anchor and anchor.version > journal[-1].version:
        cause = f"the anchor is newer than this bundle; use one up to number {journal[-1].version}"
        found.add(Flaw(cause))
    elif anchor and own and own.digest != anchor.digest:
        found.add(Flaw(seals.NOT_THE_ANCHOR, None, STREAM, anchor.version))
    return {each.originator_version: each for each in events}


def _check_proofs(
    stream: Stream,
    replayed: Replayed,
    sealed: dict[int, Recorded],
    anchor: Anchor | None,
    found: Verification,
) -> None:
    hashes = {each.originator_version: bytes.fromhex(each.digest) for each in replayed.events}
    proven = anchored = 0
    for proof in stream.proofs:
        seal, leaf = sealed.get(proof.seal), hashes.get(proof.version)
        if not (seal and leaf and _proves(seal.event, proof, leaf)):
            found.add(Flaw("it is not the event that was sealed", None, stream.id, proof.version))
            return
        proven = max(proven, proof.version)
        if anchor and proof.seal <= anchor.version:
            anchored = max(anchored, proof.version)
    if proven < len(hashes):
        found.add(flaw_at(stream.events[proven], "no seal vouches for it"))
    found.sealed += proven
    found.anchored += anchored
    if anchor and anchor.version in sealed:
        for stored, recorded in zip(
            stream.events[anchored:], replayed.events[anchored:], strict=True
        ):
            if recorded.at < sealed[anchor.version].at - _CLOCK_SLACK_SECONDS:
                found.backdated += 1
                name = TOPIC_OF[type(recorded.event)].event_name
                found.first_backdated = found.first_backdated or flaw_at(stored, name)


def _proves(seal: object, proof: Proof, leaf: bytes) -> bool:
    return isinstance(seal, Sealed) and merkle.proves(
        bytes.fromhex(seal.root), seal.size, proof.index, leaf, proof.path
    )
