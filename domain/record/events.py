"""The events of a record. Their names, fields and enum values are stored, and must not change.

Most are about one item, which `item` gives by number. A `Ref` names a piece in the vault, where all
personal data is kept. A `note` says which operator acted, and why. A *read* is an export made for
an item: a snapshot before it is sent, or a read-back while it is in doubt.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

from gisrelay.domain.values import Instant, Ref


class Status(StrEnum):
    """What became of an item, which is one submitted version of a record.

    It is `PENDING` while on its way, and `UNKNOWN` while GIS may or may not have applied it. The
    rest are final. `ACCEPTED` means that GIS held every field given. An item that is `REJECTED`,
    `CANCELLED` by an operator, or `SUPERSEDED` by a newer one was never applied.
    """

    PENDING = "pending"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    UNKNOWN = "unknown"
    CANCELLED = "cancelled"
    SUPERSEDED = "superseded"


class Basis(StrEnum):
    """The evidence that an item's final status rests on.

    GIS's word is an import's `RESULT`, the `SNAPSHOT` exported before sending, or a `READ_BACK`
    exported after a doubt. `OPERATOR` is a person's word, `NEWER_ITEM` a version that replaced this
    one, and `ADOPTION` a row of GIS's that was taken over unsent. gisrelay itself rejects an item
    for a `REFERENCE` that leads nowhere, a `CONFLICT` with what is already stored, or `DAMAGE` to
    its stored content.
    """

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
    """What GIS holds for an item, as far as a whole export shows. It completes "GIS holds ..."."""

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
    """An operator's answer to the question that holds an item back."""

    SAME = "same"
    NEW = "new"
    OVERWRITE = "overwrite"


class Doubt(StrEnum):
    """Whether the import of an item in doubt has finished (closed), or may still run (open)."""

    CLOSED = "closed"
    OPEN = "open"


class RequeueReason(StrEnum):
    """Why an item goes back to the queue, to be read and sent again."""

    DENIED = "access denied"
    SPLIT = "batch split"
    NOT_STORED = "not stored"
    UNPROVEN = "not provably stored"
    STALE = "snapshot too old"
    ENDED = "ended meanwhile"
    FORCED = "resent by an operator"


@dataclass(frozen=True, slots=True)
class Submitted:
    """The host submitted a new version of the record, which becomes its next item.

    `export` is the operation that reads the item back; without a recipe there is none. A `linked`
    item has references to follow. An item that `amends` needs the one before it, and one that
    `ends` the row is needed by the one after it, so neither pair is merged. A `patient` item is
    read only once exports must show the record's last write.

    An ending that `repeats` an earlier one may come from a job that ran twice, so it is held until
    the next item shows whether it is news. A `refused` item came through the outbox, conflicts with
    what is stored, and is only there to be rejected. A `forced` item repeats the accepted one, and
    is sent only if GIS now shows other content. An ending may be `sent_as` another operation.

    `period` is the month that the item is for. `rule_due` is that month's deadline by the rule in
    the settings, and is its `due` too unless the host gave one. An item that is to go only
    `if_vacant` is rejected unsent if another writer has filled its row.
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
    forced: bool = False
    sent_as: str | None = None
    period: str = ""
    rule_due: Instant | None = None
    if_vacant: bool = False


@dataclass(frozen=True, slots=True)
class Rescheduled:
    """The host submitted the same content again with another due date, or a rule gave it one."""

    due: Instant | None
    rule_due: Instant | None = None


@dataclass(frozen=True, slots=True)
class Linked:
    """The item's references were replaced by GIS's ids, and `content` is the result."""

    item: int
    content: Ref


@dataclass(frozen=True, slots=True)
class ReadOrdered:
    """A snapshot or a read-back was ordered for the item, in the export `message`."""

    item: int
    message: str


@dataclass(frozen=True, slots=True)
class ReadFailed:
    """The item's export proved nothing, so the item needs another.

    The export failed, hung, was partial or came too soon after a restore. If its size or one record
    may have spoilt it, the next names no more than `limit` records. That counts as progress, unless
    it is only a `guess`. An export has `missed` if it lacks what it should show, or GIS said that
    it does not know what was asked about. If that may mean "no such row", it is `unconfirmed`.
    """

    item: int
    message: str
    limit: int | None = None
    missed: bool = False
    guess: bool = False
    unconfirmed: bool = False


@dataclass(frozen=True, slots=True)
class ReadExtended:
    """The export showed no live row for the item, and a different export must confirm that.

    The next export is the recipe's wider query, and `held` has what this one showed. Or it asks
    about a `witness`: a record that GIS is known to hold, as it was last accepted. An export that
    shows the witness has `vouched` for its kind, and the next is an ordinary export again.
    """

    item: int
    message: str
    witness: str | None = None
    vouched: bool = False
    held: Ref | None = None


@dataclass(frozen=True, slots=True)
class Questioned:
    """An operator was asked first, since sending the item might double or damage a row in GIS.

    `finding` is the kind of question. `rows` are GIS's ids of the lookalikes, and `held` has their
    labels. `fields` are those that GIS would lose.
    """

    item: int
    message: str
    finding: Finding
    rows: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    held: Ref | None = None


@dataclass(frozen=True, slots=True)
class Answered:
    """An operator answered the item's question. For "same", `gis_id` is the row that was chosen."""

    item: int
    answer: Answer
    note: Ref
    gis_id: str | None = None


@dataclass(frozen=True, slots=True)
class Deferred:
    """The item's snapshot was set aside, because something else must happen first.

    GIS may not yet show the item's parent or our last write, a related record may be on its way, or
    an ending may let its children go first. If the item is `watched`, nothing of ours is bound to
    end the wait, so GIS is asked now and then.
    """

    item: int
    message: str
    watched: bool = False


@dataclass(frozen=True, slots=True)
class Checked:
    """A snapshot or a read-back came back whole, and `finding` is what it showed of the item.

    `gis_id` is the item's row. A snapshot keeps what GIS `held`, for a read-back to compare with.
    The result is no older than `read_at`, however long it lay in GIS before we fetched it.
    `content` is the item completed with what GIS is to keep, if that adds anything. A snapshot is
    `guarded` unless it is of format 1, which neither kept fields nor looked for lookalikes.
    An item has `moved` if its subject, such as a reading's meter, is not the last accepted one's.
    """

    item: int
    message: str
    finding: Finding
    read_at: Instant
    gis_id: str | None = None
    held: Ref | None = None
    content: Ref | None = None
    guarded: bool = False
    moved: bool = False


@dataclass(frozen=True, slots=True)
class Batched:
    """The item was put into the import `message`, whose result will name it by `transport_guid`."""

    item: int
    message: str
    transport_guid: str


@dataclass(frozen=True, slots=True)
class Doubted:
    """It became unknown whether GIS has applied the item, so a read-back must find out.

    If GIS has not, the item may be sent `again`, in batches no larger than `batch_limit`. GIS may
    have `said` enough to end the doubt by, should the read-back not find the item.

    After a restore from a backup, the `message` that the item may have been in is not known. The
    lost log may have sent the items that wait behind it too, as far as the number `sent_up_to`.
    The item itself is `marked` if the marks show that a lost import carried it.
    """

    item: int
    message: str | None
    doubt: Doubt
    again: bool = True
    batch_limit: int | None = None
    errors: Ref | None = None
    said: Status | None = None
    sent_up_to: int = 0
    marked: bool = False


@dataclass(frozen=True, slots=True)
class Requeued:
    """The item went back to the queue for a new snapshot and a new import. `setback` says why."""

    item: int
    setback: RequeueReason
    batch_limit: int | None = None
    note: Ref | None = None


@dataclass(frozen=True, slots=True)
class Escalated:
    """The item was handed to an operator, since no export can settle its doubt."""

    item: int
    finding: Finding


@dataclass(frozen=True, slots=True)
class Retried:
    """An operator asked for the item to be looked at again now."""

    item: int
    note: Ref


@dataclass(frozen=True, slots=True)
class Settled:
    """The item got its final status, on the evidence that `basis` names.

    `gis_id` is an accepted item's row, and `ids` are that row's other ids, which may be personal. A
    rejection has GIS's `errors`, or a `finding` if the rejection is our own.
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
class Drifted:
    """The export `message` showed the accepted item otherwise, in the fields that `drift` has.

    The item stays accepted, since GIS did hold it. The export shows every write up to `as_of`.
    """

    item: int
    message: str
    as_of: Instant
    drift: Ref


@dataclass(frozen=True, slots=True)
class Reconciled:
    """The export `message` showed a drifted item as it was accepted, so the drift is over."""

    item: int
    message: str
    as_of: Instant


@dataclass(frozen=True, slots=True)
class Overtaken:
    """A restore from a backup lost a later item that had been sent, so GIS may hold that one."""


@dataclass(frozen=True, slots=True)
class Erased:
    """The record's data was deleted from the vault. Only this event's note is left there."""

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
Event: TypeAlias = Submitted | Change | Rescheduled | Drifted | Reconciled | Overtaken | Erased
