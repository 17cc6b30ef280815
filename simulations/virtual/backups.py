"""Takes and restores backups of a sandbox's SQLite database while the relay stays open."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from gisrelay.adapters.store.sqlite import SqliteConnection
from gisrelay.adapters.store.store import SqlStore
from gisrelay.domain.errors import RelayError


@dataclass(frozen=True, slots=True)
class Backup:
    """A copy of the database. It can be restored any number of times."""

    image: bytes = field(repr=False)


def back_up(store: SqlStore) -> Backup:
    """Copy the database as its last commit left it."""
    with _connected(store) as live:
        image = bytearray(live.serialize())
    image[18:20] = b"\x01\x01"  # the header's WAL mode, in which no image can be opened
    return Backup(bytes(image))


def restore(store: SqlStore, backup: Backup) -> None:
    """Replace the database's whole content with the backup's."""
    with _connected(store) as live, closing(sqlite3.connect(":memory:")) as copy:
        copy.deserialize(backup.image)
        copy.backup(live)


@contextmanager
def _connected(store: SqlStore) -> Iterator[sqlite3.Connection]:
    with store.read() as tx:
        if not isinstance(connection := tx.sql.connection, SqliteConnection):
            raise RelayError("a sandbox backs up only SQLite; use pg_dump for PostgreSQL")
        tx.sql.rollback()  # which also drops what the session remembers
        yield connection.raw
