"""Submits inside the host's own transaction, by writing outbox rows on the host's connection.

A row takes none of the workers' locks, so they go on however long the transaction lasts.
"""

import inspect
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Protocol, TypeAlias, cast

from gisrelay.api import submitting
from gisrelay.api.submitting import Refusal
from gisrelay.application.intake import outbox_consumer, storing
from gisrelay.application.intake.validation import Submission
from gisrelay.application.ports import Ports
from gisrelay.application.unit_of_work import UnitOfWork, read_unit, write_unit
from gisrelay.domain.errors import DamagedStreamError, InvalidRecordError, RelayError

_HAS_TABLES = "SELECT 1 WHERE to_regclass('gisrelay.format') IS NOT NULL"
_IS_OURS = "SELECT 1 FROM gisrelay.format WHERE identity = %s"
_IS_WAITING = """
    SELECT 1 FROM gisrelay.outbox WHERE refusal IS NULL AND org = %s AND key = ANY(%s) LIMIT 1
"""
_INSERT = "INSERT INTO gisrelay.outbox (org, operation, key, submission) VALUES (%s, %s, %s, %s)"

HostConnection: TypeAlias = Any
"""A connection of psycopg's or Django's, or SQLAlchemy's `Session` or `Connection`."""


class _Cursor(Protocol):
    """The part of a DB-API cursor that is used. No row is fetched, so any row factory serves."""

    @property
    def rowcount(self) -> int: ...

    def execute(self, statement: str, parameters: Sequence[object], /) -> object: ...

    def executemany(self, statement: str, rows: Sequence[Sequence[object]], /) -> object: ...

    def close(self) -> None: ...


def post(
    ports: Ports,
    connection: HostConnection,
    operation: str,
    records: Iterable[object],
    org: str | None,
    folder: Path | None,
) -> list[Refusal]:
    """Write the good records to the outbox, and return the refusals. The host commits."""
    if not ports.store.has_outbox:
        raise RelayError(
            "submitting in a transaction needs the relay in the host's own PostgreSQL database: "
            "on SQLite an open transaction would stop every worker"
        )
    refused: list[Refusal] = []
    with closing(_cursor(connection)) as cursor:
        with read_unit(ports) as uow:
            identity, is_upgraded = uow.tx.outbox.identity(), uow.tx.is_upgraded
        if not is_upgraded:  # an older worker would misread the rows, and any write upgrades
            with write_unit(ports):
                pass
        # In two steps, since a statement that fails would end the host's transaction.
        if not (_finds(cursor, _HAS_TABLES) and _finds(cursor, _IS_OURS, identity)):
            raise RelayError("that connection is to another database than the relay's")
        for chunk in submitting.checked_chunks(ports, operation, records, org, folder, adopt=False):
            refused += _post_chunk(ports, cursor, chunk)
    return refused


def _cursor(connection: HostConnection) -> _Cursor:
    """Return a psycopg cursor within the transaction of any supported kind of connection."""
    if inspect.iscoroutinefunction(getattr(connection, "commit", None)):
        raise RelayError("submit_in takes a synchronous connection")
    if hasattr(connection, "get_bind"):  # SQLAlchemy's Session
        connection = connection.connection()
    if hasattr(connection, "exec_driver_sql"):  # SQLAlchemy's Connection
        if not connection.in_transaction():  # without one, the host's `commit` would do nothing
            connection.begin()
        connection = connection.connection
    if not callable(getattr(connection, "cursor", None)):
        raise RelayError(f"submit_in takes a connection, not {type(connection).__name__}")
    import psycopg

    cursor = connection.cursor()
    if isinstance(cursor, psycopg.RawCursor):  # a raw cursor takes $1, not %s
        cursor = psycopg.Cursor(cursor.connection)
    if isinstance(getattr(cursor, "connection", None), sqlite3.Connection):
        raise RelayError("that connection is to SQLite, and not to the relay's PostgreSQL database")
    return cast(_Cursor, cursor)


def _post_chunk(
    ports: Ports, cursor: _Cursor, chunk: Sequence[tuple[int, Submission | InvalidRecordError]]
) -> list[Refusal]:
    """Write one chunk's records, less those that a worker would be sure to refuse."""
    with read_unit(ports) as uow:
        storing.prefetch(uow, [each for _, each in chunk if isinstance(each, Submission)])
        doubts = {
            index: outbox_consumer.keys_concerned(uow, each)
            for index, each in chunk
            if isinstance(each, Submission) and _foreseen(uow, each)
        }
    refused: list[Refusal] = []
    rows: list[tuple[str, str, str, bytes]] = []
    for index, checked in chunk:
        if not isinstance(checked, Submission):
            refused.append(Refusal(index, checked))
            continue
        if index in doubts:
            _write(cursor, rows)
            if error := _sure_refusal(ports, cursor, checked, doubts[index]):
                refused.append(Refusal(index, error))
                continue
        rows.append((*checked.full_key, outbox_consumer.pack(checked)))
    _write(cursor, rows)
    return refused


def _sure_refusal(
    ports: Ports, cursor: _Cursor, submission: Submission, concerned: set[str]
) -> InvalidRecordError | None:
    """Return the refusal that a record is sure to meet, or None if it may yet be taken in.

    An earlier row of the outbox may make way for this one, as by closing an account. The worker
    then decides.
    """
    if _finds(cursor, _IS_WAITING, submission.org, sorted(concerned)):
        return None
    with read_unit(ports) as uow:  # read again: a worker may just have taken that row in
        return _foreseen(uow, submission)


def _foreseen(uow: UnitOfWork, submission: Submission) -> InvalidRecordError | None:
    """Return the refusal that a worker would give as things stand, if any.

    The host thus hears of it while it can still roll back.
    """
    try:
        storing.check_storable(uow, submission)
    except InvalidRecordError as error:
        return InvalidRecordError(*error.problems)
    except DamagedStreamError:  # the row is kept, and shown to an operator
        pass
    return None


def _finds(cursor: _Cursor, statement: str, *parameters: object) -> bool:
    """Whether a query finds any row."""
    cursor.execute(statement, parameters)
    if cursor.rowcount < 0:
        raise RelayError("submit_in needs answers at once, so call it outside a pipeline")
    return cursor.rowcount > 0


def _write(cursor: _Cursor, rows: list[tuple[str, str, str, bytes]]) -> None:
    """Insert the gathered rows, and empty the list."""
    if rows:
        cursor.executemany(_INSERT, list(rows))
        rows.clear()
