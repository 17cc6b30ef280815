"""A message's state: the transition table and the fold.

Everything rests on knowing whether GIS can have the request. `Sent` is written before the
call, so a `Sent` with nothing after it may have arrived. Once one attempt may have arrived,
nothing that a later attempt brings takes that back.
"""

from enum import StrEnum
from typing import NamedTuple, assert_never

from gisrelay.domain.errors import IllegalTransitionError
from gisrelay.domain.message.events import (
    Acked,
    Attempt,
    Completed,
    Created,
    Event,
    Purge,
    Purged,
    Retired,
    SendFailed,
    Sent,
    StateChecked,
    TimedOut,
)
from gisrelay.domain.organisation import Scope
from gisrelay.domain.values import Instant, Ref, Stage, follow


class State(StrEnum):
    """The step that a message has reached on its way from creation to result."""

    NEW = "new"
    READY = "ready"
    SENDING = "sending"
    POLLING = "polling"
    TIMED_OUT = "timed out"
    DONE = "done"


TRANSITIONS: dict[tuple[State, type], State] = {
    (State.NEW, Created): State.READY,
    (State.READY, Sent): State.SENDING,
    (State.READY, Retired): State.DONE,
    (State.SENDING, Sent): State.SENDING,
    (State.SENDING, SendFailed): State.SENDING,
    (State.SENDING, Acked): State.POLLING,
    (State.SENDING, TimedOut): State.TIMED_OUT,
    (State.SENDING, Completed): State.DONE,
    (State.SENDING, Retired): State.DONE,
    (State.POLLING, StateChecked): State.POLLING,
    (State.POLLING, TimedOut): State.TIMED_OUT,
    (State.POLLING, Completed): State.DONE,
    (State.POLLING, Retired): State.DONE,
    (State.TIMED_OUT, Sent): State.SENDING,
    (State.TIMED_OUT, StateChecked): State.TIMED_OUT,
    (State.TIMED_OUT, Completed): State.DONE,
    (State.TIMED_OUT, Retired): State.DONE,
    **{(state, Purged): state for state in State if state not in (State.NEW, State.READY)},
}


class Message(NamedTuple):
    """One request to GIS, with what is known of its sends and polls."""

    created: Created
    created_at: Instant
    changed_at: Instant
    version: int = 1
    state: State = State.READY
    request: Ref | None = None
    gis_guid: str | None = None
    unanswered_at: Instant | None = None  # of the latest `Sent`, until it is answered
    arrived_at: Instant | None = None  # of the first earlier `Sent` that may have arrived
    acked_at: Instant | None = None
    unfinished_at: Instant = 0  # when the message was last known to have no result yet
    timed_out_at: Instant | None = None
    sends: int = 0
    polls: int = 0
    failed_polls: int = 0  # in a row
    faults: int = 0  # since GIS last took or reported on the message
    looks: int = 0  # calls since the message timed out
    expired: bool = False  # none of its raw XML is kept

    @property
    def id(self) -> str:
        """The MessageGUID, which also names the stream."""
        return self.created.message_guid

    @property
    def scope(self) -> Scope:
        """The organisation, house and operation whose pauses hold the message back."""
        return Scope(self.created.org, self.created.house, self.created.operation)

    @property
    def is_import(self) -> bool:
        """Whether the message changes what GIS holds."""
        return self.created.stage is Stage.SEND

    @property
    def may_have_arrived_at(self) -> Instant | None:
        """The earliest time at which GIS can have had the request."""
        return self.unanswered_at if self.arrived_at is None else self.arrived_at

    @property
    def is_over(self) -> bool:
        """Whether nothing more can come of the message. An export that timed out is replaced."""
        return self.state is State.DONE or (self.state is State.TIMED_OUT and not self.is_import)


def evolve(message: Message | None, event: Event, at: Instant) -> Message:
    """Return the message after the event, or raise `IllegalTransitionError`."""
    state = follow(TRANSITIONS, message.state if message else State.NEW, event)
    if isinstance(event, Created):
        return Message(event, created_at=at, changed_at=at)
    assert message is not None, "the table lets only Created begin a stream"
    # "Timed out" is one state with or without an Ack, but only one kind of call fits each.
    if isinstance(event, Sent if message.gis_guid else StateChecked):
        raise IllegalTransitionError(f"{type(event).__name__} does not fit the Ack")
    if isinstance(event, Purged):  # `changed_at` stays, or the next call would move
        expired = message.expired or event.reason is Purge.RETENTION
        return message._replace(version=message.version + 1, expired=expired)
    changed = _apply(message, event, at)
    return changed._replace(version=message.version + 1, state=state, changed_at=at)


def _apply(
    message: Message,
    event: Sent | SendFailed | Acked | StateChecked | TimedOut | Completed | Retired,
    at: Instant,
) -> Message:
    """Return the message with the event's counters and instants, but not yet its new state."""
    match event:
        case Sent():
            return message._replace(
                request=event.request,
                sends=message.sends + 1,
                arrived_at=message.may_have_arrived_at,
                unanswered_at=at,
            )
        case SendFailed():
            ambiguous = event.attempt is Attempt.AMBIGUOUS
            return message._replace(
                arrived_at=message.may_have_arrived_at if ambiguous else message.arrived_at,
                unanswered_at=None,
                faults=message.faults + event.fault,
            )
        case Acked():
            return message._replace(
                gis_guid=event.gis_guid,
                acked_at=at,
                unfinished_at=message.may_have_arrived_at or at,
                arrived_at=message.may_have_arrived_at,
                unanswered_at=None,
                faults=0,
                looks=0,
            )
        case StateChecked():
            failed = event.state is None
            return message._replace(
                polls=message.polls + (not failed),
                unfinished_at=message.unfinished_at if failed else at,
                failed_polls=message.failed_polls + 1 if failed else 0,
                faults=message.faults + event.fault if failed else 0,
                looks=message.looks + (message.state is State.TIMED_OUT),
            )
        case TimedOut():
            first = at if message.timed_out_at is None else message.timed_out_at
            return message._replace(timed_out_at=first, looks=message.looks + 1)
        case Completed() | Retired():
            return message
        case _:
            assert_never(event)
