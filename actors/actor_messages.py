"""What actors tell themselves and their supervisor."""

from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

from gisrelay.application.ports.gateway import Answer, Call
from gisrelay.application.ports.work import Arrival
from gisrelay.domain.message.events import Created
from gisrelay.domain.outage import Miss
from gisrelay.domain.record.state import Item


@dataclass(frozen=True, slots=True)
class Wake:
    """The message is due."""


@dataclass(frozen=True, slots=True)
class Drafted:
    """A request is ready to be signed, which no transaction is to wait for."""

    request: bytes


@dataclass(frozen=True, slots=True)
class Arrived:
    """An answer is safely stored, and can be read."""

    arrival: Arrival
    answer: Answer


@dataclass(frozen=True, slots=True)
class HungUp:
    """The actor's call has ended, so another may have its connection."""

    message: str


@dataclass(frozen=True, slots=True)
class Finished:
    """The actor has no more work for now. `created` is None if it decided nothing."""

    message: str
    created: Created | None = None
    first_send: bool = False
    in_progress: bool = False
    items: list[Item] = field(default_factory=list)
    answered: bool = False
    miss: Miss | None = None


@dataclass(frozen=True, slots=True)
class Failed:
    """The actor raised. What it had not committed is gone, and its message is in the log."""

    message: str
    error: BaseException


OwnMail: TypeAlias = Drafted | Arrived
Mail: TypeAlias = Wake | Answer | OwnMail


class Behaviour(Protocol):
    """An actor that lives for one call. `message` is the subject of its job."""

    message: str

    def receive(self, mail: Mail) -> Call | OwnMail | Finished:
        """Returns a call to make, mail for itself, or its last word to the supervisor."""
