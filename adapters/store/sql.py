"""What the store needs from a database driver. Every failure of one is a `StorageError`."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias

from eventsourcing.persistence import AggregateRecorder, ApplicationRecorder

from gisrelay.domain.errors import StorageError
from gisrelay.domain.values import Instant

Parameters: TypeAlias = Mapping[str, object] | Sequence[object]
"""A mapping for placeholders that are written `:name`, or a sequence for `?`."""

Row: TypeAlias = tuple[Any, ...]


MISSING_TABLE_ADVICE = "if that is a derived table, `gisrelay audit rebuild` makes it again"


class NoAnswerError(StorageError):
    """The server is frozen or out of reach."""


class TableSize(NamedTuple):
    """The bytes that a table takes on disk."""

    name: str
    data_bytes: int
    index_bytes: int


@dataclass(frozen=True, slots=True)
class Dialect:
    """The few pieces of SQL in which the databases differ.

    `position` is the log's column of positions. `relations` is a query for the names of all tables
    and indexes. `as_text`, `as_blob` and `as_integer` give a column, `{0}`, that type whatever it
    holds. `size_of` gives the bytes in which its value is stored.
    """

    position: str
    relations: str
    size_of: str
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

    def pipeline(self) -> AbstractContextManager[None]:
        """Open a block for statements that return no rows. Each need not wait for the last to run.

        An error may therefore come only as the block ends.
        """

    def define(self, statement: str) -> None:
        """Run a statement of the schema or of a migration, given as SQLite spells it."""

    def stream(self, statement: str, parameters: Parameters, rows_at_once: int) -> Iterator[Row]:
        """Yield the rows of a query whose result may be too large for memory."""

    def is_alive(self) -> bool:
        """Return False if the connection is closed, or the server has ended it.

        It does not wait.
        """

    def begin_reading(self) -> None:
        """Begin a transaction that sees one moment, and holds up no writer."""

    def begin_writing(self, waited_seconds: float) -> bool:
        """Begin a transaction, and take the one lock that all writers share.

        Returns False if another writer may have had the lock since this connection did.
        `waited_seconds` have been spent in a queue already, and count against the wait for the
        lock.
        """

    def commit(self) -> None: ...

    def rollback(self) -> None:
        """Undo the transaction. It does nothing outside a transaction, and never fails."""

    def scrub(self, *, thoroughly: bool) -> None: ...

    def shrink(self) -> None:
        """Rewrite the tables without their unused room, and give that back to the disk."""

    def table_sizes(self) -> list[TableSize]: ...

    def free_bytes(self) -> int | None:
        """Return the bytes that belong to no table, or None if each table keeps its free room."""

    def close(self) -> None: ...


class Database(Protocol):
    """Opens connections to one database. Its `str` is its address without any password."""

    @property
    def name(self) -> str: ...

    @property
    def read_only(self) -> bool: ...

    @property
    def is_in_memory(self) -> bool:
        """Whether the database lives in one connection, and ends when that is closed."""

    @property
    def is_unsafe_after_fork(self) -> bool:
        """Whether a child process must not use the database if it has inherited a connection."""

    @property
    def has_outbox(self) -> bool: ...

    def now(self) -> Instant:
        """Return the time by a clock that all the database's workers share."""

    def exists(self) -> bool: ...

    def check_fit(self) -> None:
        """Raise `StorageError` if a worker could not use the database. It writes nothing."""

    def connect(self) -> Connection:
        """Open a connection, and create the tables if there are none."""


def each_org(table: str, condition: str) -> str:
    """Return a WITH clause that defines `orgs`: the table's organisations, and then a NULL.

    It hops from one to the next through an index, so its cost does not grow with their rows.
    """
    # Never `min`, which PostgreSQL may plan as a full read when its statistics are behind.
    first = f"SELECT org FROM {table} WHERE {condition}"
    return f"""
        WITH RECURSIVE orgs (org) AS (
            SELECT ({first} ORDER BY org LIMIT 1)
            UNION ALL
            SELECT ({first} AND org > orgs.org ORDER BY org LIMIT 1) FROM orgs WHERE org IS NOT NULL
        )
    """


def among(orgs: Collection[str] | None, org: str = "org") -> str:
    """Return a condition that `org` is one of those, with a placeholder for each. None allows any.

    No index can serve it, so a query keeps to the index that gives its order.
    """
    return "TRUE" if orgs is None else f"{org} || '' IN ({', '.join('?' * len(orgs)) or 'NULL'})"


def scalar(rows: Iterable[Row]) -> Any:  # noqa: ANN401 - whatever the column holds
    """Return the first column of the first row, or None if there is no row."""
    return next((row[0] for row in rows), None)


def prefix_span(prefix: str) -> tuple[str, str]:
    """Return the bounds of the range of texts that begin with the prefix."""
    return prefix, prefix[:-1] + chr(ord(prefix[-1]) + 1)
