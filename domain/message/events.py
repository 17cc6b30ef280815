"""The events of a message. Their names, fields and enum values are stored, and must not change.

`request`, `poll` and `reply` name raw XML in the vault. `signature` and `signer` describe the
reply, if it was signed or should have been. `detail` is a short account of a failure, such as GIS's
error codes.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

from msgspec import Struct

from gisrelay.domain.signature import Signed
from gisrelay.domain.values import Instant, Ref, Stage


class Entry(Struct, frozen=True, gc=False):
    """An item that an import carries, or that an export is ordered for.

    `lines` is how many lines of the result must be about the item. With 0, the item has no
    TransportGUID to go by.
    """

    record: str
    item: int
    transport_guid: str | None = None
    lines: int = 1


@dataclass(frozen=True, slots=True)
class Created:
    """A message was made for some items or for an export's page. Its GUID and entries are final.

    `stage` says whether it is an import, a snapshot, a read-back or a page. An export that starts
    anew names the message that it `replaces`. A `routine` one only rechecks an old doubt.
    """

    message_guid: str
    org: str
    operation: str
    house: str
    stage: Stage
    entries: tuple[Entry, ...]
    replaces: str | None = None
    earlier_tries: int = 0
    routine: bool = False
    follows: str | None = None  # of a later page of a snapshot or read-back: its first page
    held: Ref | None = None  # the rows of the pages before it
    read_at: Instant | None = None  # of an import: when its oldest snapshot was read
    export: str | None = None  # the Export aggregate that the message is a page of
    due: Instant | None = None  # the earliest due date of its records
    sent_as: str | None = None  # GIS's operation, if the items are endings that have their own
    mixed: bool = False  # its items lie in several houses, so it names none

    @property
    def called(self) -> str:
        """The operation that GIS is called for."""
        return self.sent_as or self.operation


@dataclass(frozen=True, slots=True)
class Sent:
    """The request was about to be sent.

    This is committed before the call, so it means only that the request may have left.
    """

    request: Ref


class Attempt(StrEnum):
    """Whether a send that brought no Ack can have reached GIS."""

    NOT_SENT = "not sent"
    AMBIGUOUS = "ambiguous"
    REFUSED = "refused"


@dataclass(frozen=True, slots=True)
class SendFailed:
    """The latest send brought no Ack. `fault` is set if GIS itself blamed this very message."""

    attempt: Attempt
    detail: str
    fault: bool = False
    reply: Ref | None = None
    signature: Signed | None = None
    signer: str = ""


@dataclass(frozen=True, slots=True)
class Acked:
    """GIS acknowledged the request, and gave it the `gis_guid` under which it can be polled."""

    gis_guid: str
    reply: Ref | None = None


@dataclass(frozen=True, slots=True)
class StateChecked:
    """GIS was polled, and gave no result yet.

    `state` is 1 if GIS has received the request, 2 if it is processing it, and None if the poll
    failed.
    """

    state: int | None
    detail: str = ""
    fault: bool = False
    reply: Ref | None = None
    poll: Ref | None = None
    signature: Signed | None = None
    signer: str = ""


class Lapse(StrEnum):
    """Why we stopped expecting a message's result."""

    DEADLINE = "deadline"
    FAULTS = "repeated faults"
    FORGOTTEN = "unknown to GIS"


@dataclass(frozen=True, slots=True)
class TimedOut:
    """We stopped expecting a result, although GIS may still run the message."""

    lapse: Lapse


class Verdict(StrEnum):
    """What a finished import means for one item."""

    ACCEPTED = "accepted"
    REJECTED = "rejected"
    EXISTS = "exists already"  # not stored now, but GIS may have had it
    ENDED = "ended already"
    PARTLY = "partly stored"
    DENIED = "denied"  # not run, for want of rights
    MALFORMED = "malformed"  # not run, perhaps through another item's fault
    INTERRUPTED = "interrupted"  # in doubt, and worth another try
    SPOILED = "spoiled"  # in doubt, perhaps through another item's fault
    FAILED = "failed"  # in doubt, and another try would fail too


@dataclass(frozen=True, slots=True)
class Completed:
    """GIS finished the message, or refused it before it could run.

    An import has a verdict for each entry. An export has its number of `rows`, or None if it was
    not whole.
    """

    verdicts: tuple[Verdict, ...] = ()
    rows: int | None = None
    detail: str = ""
    reply: Ref | None = None
    poll: Ref | None = None
    signature: Signed | None = None
    signer: str = ""


class Retirement(StrEnum):
    """Why an unfinished message needs no more calls."""

    MOVED_ON = "its items moved on"
    STALE = "never arrived, and its snapshot is too old"
    RESTORED = "the log was restored from a backup"


@dataclass(frozen=True, slots=True)
class Retired:
    """The message was given up unfinished, and no call will be made for it again."""

    reason: Retirement


class Purge(StrEnum):
    """Why a message's raw XML was deleted."""

    ERASURE = "it names an erased record"
    RETENTION = "it was kept long enough"


@dataclass(frozen=True, slots=True)
class Purged:
    """These pieces of the message's raw XML were deleted from the vault."""

    pieces: tuple[Ref, ...]
    reason: Purge


Event: TypeAlias = (
    Created | Sent | SendFailed | Acked | StateChecked | TimedOut | Completed | Retired | Purged
)
