"""The mail that actors send to themselves and to their supervisor.

A `subject` names what an actor works on: a message, an upload, or one of the host's handlers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from gisrelay.application.delivery.message_calls import CallResult
from gisrelay.application.ports.gateway import Answer, Call
from gisrelay.application.ports.work import Arrival
from gisrelay.application.unit_of_work import UnitOfWork


@dataclass(frozen=True, slots=True)
class Wake:
    """Tells a new actor to begin its work."""


@dataclass(frozen=True, slots=True)
class Drafted:
    """Carries a request that is to be signed. No transaction may wait for the signer."""

    request: bytes


@dataclass(frozen=True, slots=True)
class Arrived:
    """Carries an answer that is safely stored, and can now be parsed."""

    arrival: Arrival
    answer: Answer


@dataclass(frozen=True, slots=True)
class HungUp:
    """Tells the supervisor that an actor's call has ended, which frees its connection."""

    subject: str
    status: int  # HTTP's, or 0 for none
    seconds: float  # with any wait for the connection


@dataclass(frozen=True, slots=True)
class Finished:
    """Tells the supervisor that an actor is done. `result` is None if it changed no message."""

    subject: str
    result: CallResult | None = None


@dataclass(frozen=True, slots=True)
class Answered:
    """Tells the supervisor that an actor is done but for a small answer, which it is to commit.

    `apply` stores and applies the answer. `keep` only stores it, for a new actor to apply.
    """

    subject: str
    apply: Callable[[UnitOfWork], Finished]
    keep: Callable[[UnitOfWork], object]


@dataclass(frozen=True, slots=True)
class Failed:
    """Tells the supervisor that an actor raised. Only what the actor had committed is kept."""

    subject: str
    error: BaseException


OwnMail: TypeAlias = Drafted | Arrived
Mail: TypeAlias = Wake | Answer | OwnMail
LastMail: TypeAlias = Answered | Finished | Failed


class Behaviour(Protocol):
    """What an actor does with its mail, on either runtime. It lives for one call or one batch."""

    subject: str

    def receive(self, mail: Mail) -> Call | OwnMail | Answered | Finished:
        """Handle the mail, and return a call to make, mail for this actor, or its last mail."""
