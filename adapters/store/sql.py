"""What the store needs from a database. Every failure of it is a `StorageError`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from eventsourcing.persistence import AggregateRecorder, ApplicationRecorder

from gisrelay.domain.errors import StorageError
from gisrelay.domain.values import Instant

Parameters: TypeAlias = Mapping[str, object] | Sequence[object]
"""For placeholders that are written `:name`, or else `?`."""

Row: TypeAlias = tuple[Any, ...]


MISSING_TABLE_ADVICE = "if that is a derived table, `gisrelay audit rebuild` makes it again"


class NoAnswerError(StorageError):
    """The server is frozen or out of reach."""


@dataclass(frozen=True, slots=True)
class Dialect:
    """The few words in which the databases differ.

    `relations` is a query for the names of all tables and indexes.
    `as_text`, `as_blob` and `as_integer` make a column, `{0}`, of that type whatever it holds.
    """

    position: str
    relations: str
    skip_locked: str = ""
    as_text: str = "coalesce({0}, '')"
    as_blob: str = "coalesce({0}, '')"
    as_integer: str = "{0}"


class Connection(Protocol):
    """One connection, for one thread at a time. Its `recorder` works within its transaction."""

    @property
    def dialect(self) -> Dialect: ...

    @property
    def recorder(self) -> AggregateRecorder: ...

    def application_recorder(self) -> ApplicationRecorder:
        """Return a recorder that reads the log by position. `recorder` is the faster to write."""

    def execute(self, statement: str, parameters: Parameters = (), /) -> list[Row]: ...

    def define(self, statement: str) -> None:
        """Run a statement of the schema or of a migration, given as SQLite spells it."""

    def stream(self, statement: str, parameters: Parameters, rows_at_once: int) -> Iterator[Row]:
        """A result that may be too large for memory."""

    def is_alive(self) -> bool:
        """False if it is closed, or the server has said goodbye. It does not wait."""

    def begin_reading(self) -> None:
        """Begin a transaction that sees one moment, and holds up no writer."""

    def begin_writing(self, waited_seconds: float) -> bool:
        """Take the one lock that all writers share. False if another may have had it since us."""

    def commit(self) -> None: ...

    def rollback(self) -> None:
        """Does nothing outside a transaction, and never fails."""

    def scrub(self, *, thoroughly: bool) -> None: ...

    def close(self) -> None: ...


class Database(Protocol):
    """Opens connections. As text, it is its place without any password."""

    @property
    def name(self) -> str: ...

    @property
    def read_only(self) -> bool: ...

    @property
    def is_in_memory(self) -> bool:
        """Whether it lives in one connection, and ends with that."""

    @property
    def minds_forks(self) -> bool:
        """Whether a child is unsafe in it if it has inherited an open connection."""

    @property
    def has_outbox(self) -> bool: ...

    def now(self) -> Instant:
        """The `Clock` port, by a clock that all its workers share."""

    def exists(self) -> bool: ...

    def check_fit(self) -> None:
        """Raises `StorageError` if a worker could not use it. Writes nothing."""

    def connect(self) -> Connection:
        """A connection to the database, whose tables it has made if there were none."""


def each_org(table: str, condition: str) -> str:
    """Defines `orgs`, ending in a NULL, by hops through an index, however many rows each has."""
    # Never `min`, which PostgreSQL may plan as a full read when its statistics are behind.
    first = f"SELECT org FROM {table} WHERE {condition}"
    return f"""
        WITH RECURSIVE orgs (org) AS (
            SELECT ({first} ORDER BY org LIMIT 1)
            UNION ALL
            SELECT ({first} AND org > orgs.org ORDER BY org LIMIT 1) FROM orgs WHERE org IS NOT NULL
        )
    """


def scalar(rows: Iterable[Row]) -> Any:  # noqa: ANN401 - whatever the column holds
    """The first column of the first row, or None."""
    return next((row[0] for row in rows), None)
