"""The Organisation aggregate: which work is paused, why, and what would end the pause.

Pauses that hold for every organisation share one stream, whose `org` is `ANY`.
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TypeAlias

from gisrelay.domain.timing import Ladder, Timing
from gisrelay.domain.values import Instant, Ref, follow

ANY = ""


@dataclass(frozen=True, slots=True, order=True)
class Scope:
    """A part of the work, by organisation, house and operation. `ANY` leaves a field open."""

    org: str = ANY
    house: str = ANY
    operation: str = ANY

    def covers(self, other: "Scope") -> bool:
        """Return whether all of `other` lies in this scope."""
        return (
            self.org in (ANY, other.org)
            and self.house in (ANY, other.house)
            and self.operation in (ANY, other.operation)
        )

    def __str__(self) -> str:
        parts = {"organisation": self.org, "house": self.house, "operation": self.operation}
        return ", ".join(f"{name} {part}" for name, part in parts.items() if part) or "all work"


class Cause(StrEnum):
    """The reason why work is paused."""

    OPERATOR = "operator"
    OUTAGE = "outage"
    TLS = "TLS failure"
    SIGNER = "cannot sign"
    UNTRUSTED = "replies are not signed by a pinned certificate"
    LOGIN = "login refused"
    DENIED = "access denied"
    MAINTENANCE = "maintenance"
    BAD_REQUEST = "bad request"
    UNREADABLE = "exports keep failing"
    RESTORED = "restored from a backup"
    LOST_IMPORT = "an import that the log has lost may still land"
    CONTROL_CHECK = "the control check failed"


class Proof(StrEnum):
    """What must be seen for a pause to end.

    An answer is not always enough, since GIS may acknowledge a request and deny it later.
    """

    ANSWER = "any answer"
    SIGNED_SEND = "an answer to a signed request"
    TRUSTED_RESULT = "a result that can be believed"
    RESULT = "any result"
    IMPORT_RESULT = "an import's result"
    OPERATOR = "an operator"


@dataclass(frozen=True, slots=True)
class Paused:
    """Work in `scope` was paused, and only probes may run there.

    `until` says what ends the pause, and `message` is the message that ran into its cause. A
    control check names the `record` that GIS shows otherwise.
    """

    scope: Scope
    cause: Cause
    until: Proof
    detail: str = ""
    message: str | None = None
    note: Ref | None = None
    record: str | None = None

    @property
    def why(self) -> str:
        """The cause and its detail, as one phrase."""
        return f"{self.cause} ({self.detail})" if self.detail else self.cause.value

    def probe_ladder(self, timing: Timing) -> Ladder:
        """Return the waits between probes: long ones if a person must first give rights back."""
        needs_a_person = self.scope.org != ANY and self.cause is Cause.DENIED
        return timing.recheck if needs_a_person else timing.retry


@dataclass(frozen=True, slots=True)
class Resumed:
    """The pause of `scope` for `cause` ended."""

    scope: Scope
    cause: Cause
    note: Ref | None = None


Event: TypeAlias = Paused | Resumed


class State(StrEnum):
    """Whether one scope is paused for one cause."""

    RUNNING = "running"
    PAUSED = "paused"


TRANSITIONS: dict[tuple[State, type], State] = {
    (State.RUNNING, Paused): State.PAUSED,
    (State.PAUSED, Resumed): State.RUNNING,
}


@dataclass(frozen=True, slots=True)
class Organisation:
    """An organisation's state: its pauses that are in force."""

    id: str
    version: int = 0
    pauses: frozenset[tuple[Scope, Cause]] = frozenset()

    def state(self, event: Event) -> State:
        """Return the state of the scope and cause that the event is about."""
        return State.PAUSED if (event.scope, event.cause) in self.pauses else State.RUNNING


def evolve(organisation: Organisation, event: Event) -> Organisation:
    """Return the organisation's state after the event."""
    pauses = organisation.pauses - {(event.scope, event.cause)}
    if follow(TRANSITIONS, organisation.state(event), event) is State.PAUSED:
        pauses |= {(event.scope, event.cause)}
    return replace(organisation, version=organisation.version + 1, pauses=pauses)


def is_news(organisation: Organisation, event: Event) -> bool:
    """Return whether the event changes anything. A repeat does not, and so raises no new alert."""
    return (organisation.state(event), type(event)) in TRANSITIONS


@dataclass(frozen=True, slots=True)
class Evidence:
    """What one call showed to be working, and as of when."""

    answered_at: Instant | None = None
    served_at: Instant | None = None
    was_import: bool = False
    was_send: bool = False
    was_result: bool = False


def is_over(pause: Paused, since: Instant, evidence: Evidence) -> bool:
    """Return whether the evidence ends the pause. A call from before the pause proves nothing."""
    proofs = {
        Proof.ANSWER: evidence.answered_at,
        Proof.SIGNED_SEND: evidence.answered_at if evidence.was_send else None,
        Proof.TRUSTED_RESULT: evidence.answered_at if evidence.was_result else None,
        Proof.RESULT: evidence.served_at,
        Proof.IMPORT_RESULT: evidence.served_at if evidence.was_import else None,
        Proof.OPERATOR: None,
    }
    proven_at = proofs[pause.until]
    return proven_at is not None and proven_at >= since
