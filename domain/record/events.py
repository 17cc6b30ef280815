"""What can happen to a record's items. Names and fields are a storage contract.

A `note` says which operator acted, and why.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

from gisrelay.domain.values import Instant, Ref


class Status(StrEnum):
    """What became of an item."""

    PENDING = "pending"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    UNKNOWN = "unknown"
    CANCELLED = "cancelled"
    SUPERSEDED = "superseded"


class Basis(StrEnum):
    """What a final status rests on."""

    RESULT = "result"
    SNAPSHOT = "snapshot"
    READ_BACK = "read-back"
    OPERATOR = "operator"
    NEWER_ITEM = "newer item"
    ADOPTION = "adoption"
    REFERENCE = "reference"
    CONFLICT = "conflict"
    DAMAGE = "damage"


class Finding(StrEnum):
    """What a whole export showed of an item."""

    OURS = "our content"
    OURS_AS_BEFORE = "our content, as before"
    OURS_IN_PART = "our content, as far as it can be compared"
    NOTHING = "nothing"
    AS_BEFORE = "the earlier content"
    OTHER = "other content"
    SEVERAL = "several matches"
    TAKEN = "a row that is not this record's"
    NOT_COVERED = "nothing, but the export may not cover it"
    LOST_VERSION = "perhaps a later version, which the log has lost"
    UNCLAIMED = "an equal row, which a lost or erased record may have made"
    NO_ROW = "no row to change or adopt"
    NO_RECIPE = "what no export can be asked for"
    LOOKALIKE = "a row that may be the same thing"
    WITHHELD = "more than its export gives back"
    INCOMPLETE = "rows that its export lacks"
    DAMAGED = "what cannot be told, since our copy is damaged"


class Answer(StrEnum):
    """What an operator says to a question."""

    SAME = "same"
    NEW = "new"
    OVERWRITE = "overwrite"


class Doubt(StrEnum):
    """Whether the message can still change anything."""

    CLOSED = "closed"
    OPEN = "open"


class RequeueReason(StrEnum):
    """Why an item goes back to the queue."""

    DENIED = "access denied"
    SPLIT = "batch split"
    NOT_STORED = "not stored"
    UNPROVEN = "not provably stored"
    STALE = "snapshot too old"
    FORCED = "resent by an operator"


Setback = RequeueReason  # OLD NAME


@dataclass(frozen=True, slots=True)
class Submitted:
    """The host handed over a new version.

    `export` reads it back; without a recipe there is none. An item that `amends` needs the one
    before it, and one that `ends` the row is needed by the one after it, so neither pair is
    merged. A `patient` one is read only once exports must show the record's last write.

    An ending that `repeats` an earlier one may come from a job that ran twice, so it is held until
    the next item shows whether it is news. A `refused` item came through the outbox, conflicts
    with what is stored, and is only there to be rejected.
    """

    item: int
    org: str
    operation: str
    house: str
    key: Ref
    content: Ref
    export: str | None = None
    linked: bool = False
    amends: bool = False
    ends: bool = False
    patient: bool = False
    due: Instant | None = None
    note: Ref | None = None
    files: tuple[str, ...] = ()  # the streams of their uploads, in the order of the links
    repeats: bool = False
    refused: bool = False


@dataclass(frozen=True, slots=True)
class Rescheduled:
    """The host gave the same content another due date."""

    due: Instant | None


@dataclass(frozen=True, slots=True)
class Linked:
    """The item's references were followed, and this is what will be sent."""

    item: int
    content: Ref


@dataclass(frozen=True, slots=True)
class ReadOrdered:
    """An export was ordered for the item as it stands now."""

    item: int
    message: str


@dataclass(frozen=True, slots=True)
class ReadFailed:
    """The export failed, hung, was partial or came too soon after a restore, and so is no proof.

    If its size or one record may have spoilt it, the next names no more than `limit`. That is
    progress, unless it is only a `guess`. A read-back has `missed` if GIS said that it does not
    know what was asked about.
    """

    item: int
    message: str
    limit: int | None = None
    missed: bool = False
    guess: bool = False


@dataclass(frozen=True, slots=True)
class ReadExtended:
    """The export came back whole and shows no row in force for the item, which another explains.

    The next one is wider, and `held` has what this one showed. Or it asks about a `witness`: a
    record that GIS is known to hold, as it was last accepted. An export that shows that record
    has `vouched` for its kind, and the next is an ordinary export again.
    """

    item: int
    message: str
    witness: str | None = None
    vouched: bool = False
    held: Ref | None = None


@dataclass(frozen=True, slots=True)
class Questioned:
    """Sending the item might double or damage what GIS holds, so an operator is asked first.

    `rows` are GIS's ids of the lookalikes, and `held` has their numbers. `fields` would be lost.
    """

    item: int
    message: str
    finding: Finding
    rows: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    held: Ref | None = None


@dataclass(frozen=True, slots=True)
class Answered:
    """An operator answered the question. `gis_id` is the row that is the same thing."""

    item: int
    answer: Answer
    note: Ref
    gis_id: str | None = None


@dataclass(frozen=True, slots=True)
class Deferred:
    """GIS does not yet show what the item lies in, or an ending lets its children go first.

    If it is `watched`, nothing of ours is bound to bring that, so GIS is asked now and then.
    """

    item: int
    message: str
    watched: bool = False


@dataclass(frozen=True, slots=True)
class Checked:
    """The export came back whole. A snapshot keeps what GIS `held`, to compare with later.

    The result is no older than `read_at`, however long it lay in GIS before we fetched it.
    `content` is the item completed with what GIS is to keep, if that adds anything. A snapshot
    is `guarded` unless it is of format 1, which neither kept fields nor looked for lookalikes.
    """

    item: int
    message: str
    finding: Finding
    read_at: Instant
    gis_id: str | None = None
    held: Ref | None = None
    content: Ref | None = None
    guarded: bool = False


@dataclass(frozen=True, slots=True)
class Batched:
    """The item is in an import."""

    item: int
    message: str
    transport_guid: str


@dataclass(frozen=True, slots=True)
class Doubted:
    """GIS may or may not have applied the item.

    If it has not, the item may go `again`, in batches no larger than `batch_limit`. After a
    restore from a backup, the `message` that it may have been in is not known. GIS may have
    `said` enough to end the doubt by, should the read-back not find the item. The lost log may
    have sent the items that wait behind it too, as far as the number `sent_up_to`.
    """

    item: int
    message: str | None
    doubt: Doubt
    again: bool = True
    batch_limit: int | None = None
    errors: Ref | None = None
    said: Status | None = None
    sent_up_to: int = 0


@dataclass(frozen=True, slots=True)
class Requeued:
    """The item starts over: a new snapshot, then a new message."""

    item: int
    setback: RequeueReason
    batch_limit: int | None = None
    note: Ref | None = None


@dataclass(frozen=True, slots=True)
class Escalated:
    """Only an operator can settle the doubt."""

    item: int
    finding: Finding


@dataclass(frozen=True, slots=True)
class Retried:
    """An operator asked for another look, now."""

    item: int
    note: Ref


@dataclass(frozen=True, slots=True)
class Settled:
    """The item's final status. `finding` explains a rejection that is ours and not GIS's.

    `ids` are the row's other ids, which may be personal.
    """

    item: int
    status: Status
    basis: Basis
    gis_id: str | None = None
    errors: Ref | None = None
    finding: Finding | None = None
    note: Ref | None = None
    ids: Ref | None = None


@dataclass(frozen=True, slots=True)
class Overtaken:
    """A later item was sent, which the log has lost to a restore. GIS may hold that one."""


@dataclass(frozen=True, slots=True)
class Erased:
    """All that the vault held of the record is gone, but for this event's note."""

    note: Ref


Change: TypeAlias = (
    Linked
    | ReadOrdered
    | ReadFailed
    | ReadExtended
    | Questioned
    | Answered
    | Deferred
    | Checked
    | Batched
    | Doubted
    | Requeued
    | Escalated
    | Retried
    | Settled
)
Event: TypeAlias = Submitted | Change | Rescheduled | Overtaken | Erased
