"""The database as an auditor sees it: rows as they lie, trusted in nothing."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol


class Stored(NamedTuple):
    """A row of the log."""

    position: int
    stream: str
    version: int
    topic: str
    state: bytes


class Piece(NamedTuple):
    """A row of the vault."""

    stream: str
    ref: str
    kind: str
    secret: bytes
    content: bytes


class Dossier(NamedTuple):
    """All that any table holds under one stream. `derived` has the rows by table, less that id."""

    stream: str
    events: Sequence[Stored]
    pieces: Sequence[Piece]
    derived: dict[str, list[tuple[Any, ...]]]


class Archive(Protocol):
    """Whatever has been done to the tables, values come back in the right types."""

    def events(self, after: int, limit: int) -> Sequence[Stored]:
        """The events that follow a position."""

    def stream(self, stream: str) -> Sequence[Stored]: ...

    def piece(self, ref: str) -> Piece | None: ...

    def dossiers(self) -> Iterator[Dossier]:
        """One for each id that any table mentions. Memory holds one at a time."""

    def miscounted(self, hours: Mapping[tuple[int, str], int]) -> Sequence[str]:
        """The tables of counters that differ from what they count. `hours` are the log's."""
