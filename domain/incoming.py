"""The Incoming aggregate: one row that GIS had for the host, such as a resident's reading."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from gisrelay.domain.errors import IllegalTransitionError
from gisrelay.domain.values import Instant, Ref


class Feed(StrEnum):
    """The kinds of incoming work."""

    READINGS = "readings"
    DEBT_REQUESTS = "debt_requests"
    PAYMENTS = "payments"


@dataclass(frozen=True, slots=True)
class Received:
    """A feed brought a row that no earlier export had.

    `gis_id` is that of the meter, debt request or payment. `fingerprint` tells the row if it comes
    again, and `page` holds its data in the vault. It is `dated` at the start of the day that GIS
    gives it, if any.
    """

    org: str
    feed: Feed
    message: str
    fingerprint: str
    gis_id: str
    page: Ref
    due: Instant | None = None
    dated: Instant | None = None


@dataclass(frozen=True, slots=True)
class AnswerSeen:
    """An export showed that a debt request `is_answered`, or that its answer has been revoked."""

    message: str
    is_answered: bool


@dataclass(frozen=True, slots=True)
class Forgotten:
    """The row's data was erased. Its fingerprint stays, so that it does not arrive again."""

    pieces: tuple[Ref, ...]
    note: Ref | None = None  # None if it was erased with a record, whose event has the note


Event: TypeAlias = Received | AnswerSeen | Forgotten


class Incoming(NamedTuple):
    """One row that a feed brought for the host."""

    id: str
    received: Received
    received_at: Instant
    version: int = 1
    is_answered: bool = False
    forgotten: bool = False


def evolve(row: Incoming | None, event: Event, at: Instant, stream: str) -> Incoming:
    """Return the row after the event, or raise `IllegalTransitionError`."""
    if row is None and isinstance(event, Received):
        return Incoming(stream, event, at)
    if row is None or row.forgotten or isinstance(event, Received):
        raise IllegalTransitionError("a row is received once, and never changes once forgotten")
    if isinstance(event, AnswerSeen):
        return row._replace(version=row.version + 1, is_answered=event.is_answered)
    return row._replace(version=row.version + 1, forgotten=True)
