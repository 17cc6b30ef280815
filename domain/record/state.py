"""A record's state, and the table of the phases that its items go through.

Only the oldest unsettled item, the *current* one, moves. A newer one can only wait or be dropped,
which keeps at most one item of a record in flight or in doubt. `fold` builds this state from
events, and `schedule` says what it needs next.
"""

from enum import StrEnum

from msgspec import Struct

from gisrelay.domain.record.events import (
    Answered,
    Basis,
    Batched,
    Checked,
    Deferred,
    Doubted,
    Escalated,
    Finding,
    Linked,
    Questioned,
    ReadExtended,
    ReadFailed,
    ReadOrdered,
    Requeued,
    Retried,
    Settled,
    Status,
    Submitted,
)
from gisrelay.domain.values import Instant, Ref


class Phase(StrEnum):
    """The step of delivery that an item has reached."""

    QUEUED = "queued"  # waits for a snapshot to be ordered
    READING = "reading"  # waits for its snapshot
    ASKING = "asking"  # waits for an operator's answer
    READY = "ready"  # waits to be put into an import
    IN_FLIGHT = "in flight"  # waits for the import's result
    DOUBTED = "doubted"  # waits for a read-back to be ordered
    CHECKING = "checking"  # waits for its read-back
    ESCALATED = "escalated"  # waits for an operator to settle the doubt
    SETTLED = "settled"


UNSENT = frozenset({Phase.QUEUED, Phase.READING, Phase.ASKING, Phase.READY})
IN_DOUBT = frozenset({Phase.DOUBTED, Phase.CHECKING, Phase.ESCALATED})

TRANSITIONS: dict[tuple[Phase, type], Phase] = {
    (Phase.QUEUED, Linked): Phase.QUEUED,
    (Phase.QUEUED, ReadOrdered): Phase.READING,
    (Phase.QUEUED, Batched): Phase.IN_FLIGHT,  # only where no export can read it first
    (Phase.QUEUED, Retried): Phase.QUEUED,
    (Phase.QUEUED, Requeued): Phase.QUEUED,  # the parent that it watched for has come
    (Phase.QUEUED, Escalated): Phase.ESCALATED,
    (Phase.QUEUED, Settled): Phase.SETTLED,
    (Phase.READING, ReadOrdered): Phase.READING,  # the next page
    (Phase.READING, Checked): Phase.READY,
    (Phase.READING, ReadFailed): Phase.QUEUED,
    (Phase.READING, ReadExtended): Phase.QUEUED,
    (Phase.READING, Deferred): Phase.QUEUED,
    (Phase.READING, Questioned): Phase.ASKING,
    (Phase.READING, Retried): Phase.READING,
    (Phase.READING, Settled): Phase.SETTLED,
    (Phase.ASKING, Answered): Phase.QUEUED,
    (Phase.ASKING, Retried): Phase.QUEUED,
    (Phase.ASKING, Settled): Phase.SETTLED,
    (Phase.READY, Batched): Phase.IN_FLIGHT,
    (Phase.READY, Requeued): Phase.QUEUED,
    (Phase.READY, Retried): Phase.READY,
    (Phase.READY, Escalated): Phase.ESCALATED,
    (Phase.READY, Settled): Phase.SETTLED,
    (Phase.IN_FLIGHT, Doubted): Phase.DOUBTED,
    (Phase.IN_FLIGHT, Requeued): Phase.QUEUED,
    (Phase.IN_FLIGHT, Retried): Phase.IN_FLIGHT,
    (Phase.IN_FLIGHT, Settled): Phase.SETTLED,
    (Phase.DOUBTED, Linked): Phase.DOUBTED,
    (Phase.DOUBTED, ReadOrdered): Phase.CHECKING,
    (Phase.DOUBTED, Escalated): Phase.ESCALATED,
    (Phase.CHECKING, ReadOrdered): Phase.CHECKING,
    (Phase.CHECKING, Checked): Phase.DOUBTED,
    (Phase.CHECKING, ReadFailed): Phase.DOUBTED,
    (Phase.CHECKING, ReadExtended): Phase.DOUBTED,
    # After a restore from a backup, even an item that seems unsent may have been sent.
    **{(phase, Doubted): Phase.DOUBTED for phase in sorted(UNSENT)},
    # A late result or an operator can end any doubt. Leaving CHECKING this way disowns the
    # export, which was ordered for the doubt as it stood then.
    **{(phase, Doubted): Phase.DOUBTED for phase in sorted(IN_DOUBT)},
    **{(phase, Retried): Phase.DOUBTED for phase in sorted(IN_DOUBT)},
    **{(phase, Requeued): Phase.QUEUED for phase in sorted(IN_DOUBT)},
    **{(phase, Settled): Phase.SETTLED for phase in sorted(IN_DOUBT)},
}


class _State(Struct, frozen=True, gc=False):
    """Each event copies the state, which is far quicker for a Struct than for a dataclass."""


class ReadProgress(_State, frozen=True):
    """How far an item's snapshot or read-back has got, and what its next export is to ask."""

    message: str | None = None  # the latest export
    failures: int = 0  # exports in a row that led nowhere
    misses: int = 0  # those failures that lacked a row which they should have shown
    unconfirmed: int = 0  # those failures whose error may mean that there is no such row
    watches: int = 0  # the latest misses, if they are repeated at the pace of `timing.recheck`
    checks: int = 0  # whole read-backs of the present doubt
    asked: bool = False  # an operator wants a read-back now
    limit: int | None = None  # the most records that the next export may name
    is_wide: bool = False  # the next export is the recipe's wider query
    held: Ref | None = None  # what the narrower query showed
    witness: str | None = None  # the record that the next export asks about instead


class Answers(_State, frozen=True):
    """What operators have answered to an item's questions."""

    same_as: str | None = None  # GIS's id of the row that is this record
    distinct: frozenset[str] = frozenset()  # the lookalikes that are other things
    waived: frozenset[Finding] = frozenset()  # the questions not to ask again
    given_up: frozenset[str] = frozenset()  # the fields that GIS may lose


class Item(_State, frozen=True):
    """One submitted version of a record."""

    submitted: Submitted
    submitted_at: Instant
    content: Ref  # as submitted, and later with its references replaced by GIS's ids
    changed_at: Instant
    phase: Phase = Phase.QUEUED
    reads: ReadProgress = ReadProgress()
    snapshot: Checked | None = None
    message: str | None = None  # the import that carries the item
    transport_guid: str | None = None
    doubted: Doubted | None = None
    doubted_at: Instant = 0
    finding: Finding | None = None  # of the latest read-back, question or escalation
    linked_at: Instant = float("-inf")
    denied_at: Instant | None = None
    found_ended_at: Instant | None = None  # when GIS said that another had ended its row
    lost_tries: int = 0  # imports that GIS finished without provably storing the item
    batch_limit: int | None = None
    may_be_stored: bool = False  # by an earlier message, so "never applied" cannot be said
    settled: Settled | None = None
    question: Questioned | None = None  # the latest one asked
    answers: Answers = Answers()
    is_vouched_for: bool = False  # an export was seen to list what we send
    stale_snapshots: int = 0
    may_be_overtaken: bool = False  # since its snapshot, by a later item that a restore lost
    is_marked: bool = False  # the marks show it in an import that a restore lost
    dues: tuple[Instant, ...] = ()  # each deadline that it has had
    rule_due: Instant | None = None

    @property
    def number(self) -> int:
        """The item's number within its record, counted from 1."""
        return self.submitted.item

    @property
    def house(self) -> str:
        """The FIAS GUID of the item's house, or an empty string if it has none."""
        return self.submitted.house

    @property
    def is_unlinked(self) -> bool:
        """Whether the item has references that are still to be followed."""
        return self.submitted.linked and self.content == self.submitted.content

    @property
    def status(self) -> Status:
        """The status that the host is told."""
        if self.settled:
            return self.settled.status
        return Status.UNKNOWN if self.phase in IN_DOUBT else Status.PENDING

    @property
    def due(self) -> Instant | None:
        """The item's deadline, which no longer changes once it is settled."""
        return self.dues[-1] if self.dues else None

    @property
    def accepted_at(self) -> Instant | None:
        """When the item was accepted, which is when we learnt that GIS held it."""
        return self.changed_at if self.status is Status.ACCEPTED else None

    @property
    def target(self) -> str | None:
        """GIS's id for the row that the item updates, or None if the item creates one."""
        return self.snapshot.gis_id if self.snapshot else None

    @property
    def outgoing(self) -> Ref:
        """The content that is sent: the host's, completed with what GIS is to keep."""
        return (self.snapshot and self.snapshot.content) or self.content

    @property
    def was_sent(self) -> bool:
        """Whether GIS holds the item because we sent it, and did not have it before."""
        unsent = (Basis.SNAPSHOT, Basis.ADOPTION)
        is_accepted = self.status is Status.ACCEPTED
        return is_accepted and self.settled is not None and self.settled.basis not in unsent

    @property
    def was_surely_sent(self) -> bool:
        """Whether the item `was_sent` in an import that the log or the marks show.

        After a restore, a read-back also accepts an item whose content others had entered.
        """
        return self.was_sent and (self.transport_guid is not None or self.is_marked)

    @property
    def held(self) -> Ref | None:
        """What the snapshot showed of the item's row."""
        return self.snapshot.held if self.snapshot else None

    @property
    def can_be_dropped(self) -> bool:
        """Whether the item surely was never applied, and never will be unless we send it."""
        return self.phase in UNSENT and not self.may_be_stored

    @property
    def is_dropped_repeat(self) -> bool:
        """Whether the item is a repeated ending that turned out not to be meant."""
        return self.submitted.repeats and self.status in (Status.SUPERSEDED, Status.CANCELLED)

    @property
    def is_watching(self) -> bool:
        """Whether the item waits to look again for a parent row that GIS did not show."""
        return self.phase is Phase.QUEUED and self.reads.watches > 0

    @property
    def awaited_read(self) -> str | None:
        """The message of the snapshot or read-back that the item waits for, if there is one."""
        return self.reads.message if self.phase in (Phase.READING, Phase.CHECKING) else None


class Record(_State, frozen=True):
    """One thing in GIS, such as an account, with every version that the host has submitted."""

    id: str
    org: str
    operation: str
    key: Ref
    version: int = 0
    items: tuple[Item, ...] = ()
    gis_id: str | None = None
    ids: Ref | None = None
    due: Instant | None = None
    accepted: Item | None = None  # the last accepted item: what GIS holds, as far as we know
    overtaken: bool = False  # GIS may hold a lost, later item; cleared by a new submission
    unconfirmed: bool = False  # likewise, but cleared only when an item is accepted
    erased: bool = False
    drift: Ref | None = None  # how GIS's row was last seen to differ from the accepted item
    drift_as_of: Instant = float("-inf")  # when that was last seen to begin, change or end

    @property
    def unsettled(self) -> list[Item]:
        """The current item, then those that wait behind it."""
        return [item for item in self.items if item.settled is None]

    @property
    def current(self) -> Item | None:
        """The item that is being delivered: the oldest that is not settled."""
        for item in self.items:
            if item.settled is None:
                return item
        return None

    @property
    def shown(self) -> Item:
        """The item whose status is the record's: the current one, or else the latest."""
        return self.items[0] if len(self.items) == 1 else self.current or self.latest

    @property
    def latest(self) -> Item:
        """The newest item, not counting repeated endings that were dropped."""
        if not (last := self.items[-1]).submitted.repeats:
            return last
        return next(item for item in reversed(self.items) if not item.is_dropped_repeat)

    @property
    def held_ending(self) -> Item | None:
        """The repeated ending that waits for the host's next item, or for an operator."""
        for item in reversed(self.items):
            if not item.submitted.refused:
                return item if item.submitted.repeats and item.settled is None else None
        return None

    @property
    def is_on_hold(self) -> bool:
        """Whether the current item is the `held_ending`, so that nothing is sent."""
        item = self.held_ending
        return item is not None and item is self.current and item.phase is Phase.QUEUED

    @property
    def live_id(self) -> str | None:
        """GIS's id for the record's row, unless we have ended that row for good."""
        return None if self.accepted and self.accepted.submitted.ends else self.gis_id

    @property
    def awaits_a_successor(self) -> bool:
        """Whether the record's row has ended, and its successor is on its way or was rejected."""
        if self.accepted is None or self.gis_id is None or self.live_id:
            return False
        since = (item for item in self.items[self.accepted.number :] if not item.submitted.ends)
        return bool(self.current) or any(item.status is Status.REJECTED for item in since)

    @property
    def blocker(self) -> Item | None:
        """The rejected ending that holds the current item back, since the old row is still live."""
        item = self.current if len(self.items) > 1 else None
        if item is None or item.phase is not Phase.QUEUED or item.submitted.ends:
            return None
        earlier = reversed(self.items[: item.number - 1])
        last = next((each for each in earlier if each.status is not Status.SUPERSEDED), None)
        if not (last and last.settled and last.submitted.ends and last.status is Status.REJECTED):
            return None
        never_looked = last.settled.basis is Basis.REFERENCE
        return last if last.target or self.live_id or never_looked else None

    @property
    def is_sure_of_its_row(self) -> bool:
        """Whether GIS itself confirmed the record's id, and has rejected no update since."""
        if self.accepted is None or self.accepted.settled is None or self.live_id is None:
            return False
        since = (item for item in self.items[self.accepted.number :] if not item.submitted.refused)
        by_word = self.accepted.settled.basis is Basis.OPERATOR
        return not by_word and all(item.status is not Status.REJECTED for item in since)

    @property
    def last_sent_at(self) -> Instant:
        """The latest time at which an import of ours may have changed the record's row."""
        sent = (item.changed_at for item in self.items if item.transport_guid or item.doubted)
        return max(sent, default=float("-inf"))

    @property
    def rows_accepted_at(self) -> dict[str, Instant]:
        """GIS's ids of the rows that the record has had, each with when it was first accepted."""
        return {
            item.settled.gis_id: item.changed_at
            for item in reversed(self.items)
            if item.status is Status.ACCEPTED and item.settled and item.settled.gis_id
        }

    def item(self, number: int) -> Item:
        """Return the item with that number, counted from 1."""
        return self.items[number - 1]

    def due_of(self, item: Item) -> Instant | None:
        """Return an item's deadline. Until it is settled, that of a newer item counts first."""
        return item.due if item.settled else self.due or item.due

    def row_of(self, item: Item) -> str | None:
        """Return GIS's id for the row that an item is about, as far as the log tells."""
        same = self.present_id(item.answers.same_as)
        return same or (self.gis_id if item.submitted.ends else self.live_id)

    def present_id(self, named: str | None) -> str | None:
        """Return the current id of a row that the host names by an id since renewed by GIS."""
        accepted = (item for item in self.items if item.status is Status.ACCEPTED)
        renewed = (
            earlier
            for item in accepted
            for earlier in (item.target, item.answers.same_as)  # a first try may have renewed it
            if item.settled and item.settled.gis_id != earlier
        )
        return self.gis_id if named and named in renewed else named

    def awaits(self, number: int, message: str) -> bool:
        """Return whether the item with that number still waits for the message."""
        item = self.item(number)
        return item.settled is None and message in (item.message, item.awaited_read)

    def was_written_after(self, moment: Instant) -> bool:
        """Return whether our last write may be missing from an export that lags to `moment`."""
        return self.accepted is not None and self.accepted.changed_at > moment
