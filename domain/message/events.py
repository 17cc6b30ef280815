"""What can happen to a message. Names and fields are a storage contract.

`signature` and `signer` are of the reply, if that was signed or should have been.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

from gisrelay.domain.signature import Signed
from gisrelay.domain.values import Instant, Ref, Stage


@dataclass(frozen=True, slots=True)
class Entry:
    """An item that an import carries, or that an export is ordered for.

    `lines` is how many of a result's it must have. With none, it has no TransportGUID to go by.
    """

    record: str
    item: int
    transport_guid: str | None = None
    lines: int = 1


@dataclass(frozen=True, slots=True)
class Created:
    """The message is frozen from here. An export that starts anew names the one it `replaces`."""

    message_guid: str
    org: str
    operation: str
    house: str
    stage: Stage
    entries: tuple[Entry, ...]
    replaces: str | None = None
    earlier_tries: int = 0
    routine: bool = False
    read_at: Instant | None = None  # of an import: the age of its oldest snapshot
    export: str | None = None  # the stream that it is a page of
    due: Instant | None = None  # the earliest of its records'


@dataclass(frozen=True, slots=True)
class Sent:
    """Committed before the call, so it means that the request may have left."""

    request: Ref


class Attempt(StrEnum):
    """What is known of a send that brought no Ack."""

    NOT_SENT = "not sent"
    AMBIGUOUS = "ambiguous"
    REFUSED = "refused"


@dataclass(frozen=True, slots=True)
class SendFailed:
    """The latest send brought no Ack. A `fault` is GIS's own, and about this very message."""

    attempt: Attempt
    detail: str
    fault: bool = False
    reply: Ref | None = None
    signature: Signed | None = None
    signer: str = ""


@dataclass(frozen=True, slots=True)
class Acked:
    """GIS holds the request, under its own GUID."""

    gis_guid: str
    reply: Ref | None = None


@dataclass(frozen=True, slots=True)
class StateChecked:
    """A poll brought state 1 or 2, or it failed and has no state."""

    state: int | None
    detail: str = ""
    fault: bool = False
    reply: Ref | None = None
    poll: Ref | None = None
    signature: Signed | None = None
    signer: str = ""


class Lapse(StrEnum):
    """Why regular polling ended."""

    DEADLINE = "deadline"
    FAULTS = "repeated faults"
    FORGOTTEN = "unknown to GIS"


@dataclass(frozen=True, slots=True)
class TimedOut:
    """We stop expecting a result. GIS may still run the message."""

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
    """GIS is done: a verdict for each entry of an import, or the `rows` of a whole export."""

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
    """No call will be made for this message again."""

    reason: Retirement


class Purge(StrEnum):
    """Why raw XML was deleted."""

    ERASURE = "it names an erased record"
    RETENTION = "it was kept long enough"


@dataclass(frozen=True, slots=True)
class Purged:
    """These pieces of the message's raw XML are gone from the vault."""

    pieces: tuple[Ref, ...]
    reason: Purge


Event: TypeAlias = (
    Created | Sent | SendFailed | Acked | StateChecked | TimedOut | Completed | Retired | Purged
)
