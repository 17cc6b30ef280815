"""Submitting inside the host's own transaction: a row in the outbox, on the host's connection.

The row takes none of the workers' locks, so however long the transaction lasts, they go on.
"""

import inspect
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, Protocol

from gisrelay import submitting
from gisrelay.actors import posting, storing
from gisrelay.actors.intake import Submission
from gisrelay.actors.ports import Ports
from gisrelay.actors.turn import Turn, reading
from gisrelay.domain.errors import InvalidRecordError, RelayError
from gisrelay.submitting import Refusal

_HAS_TABLES = "SELECT to_regclass('gisrelay.format') IS NOT NULL"
_INSERT = """
    INSERT INTO gisrelay.outbox (org, operation, key, submission)
    SELECT %s, %s, %s, %s FROM gisrelay.format WHERE identity = %s
"""


class HostConnection(Protocol):
    """One of psycopg 2 or 3, Django's `connection`, or any other that takes `%s`."""

    def cursor(self) -> Any: ...  # noqa: ANN401 - the driver's own


def post(
    ports: Ports,
    connection: HostConnection,
    operation: str,
    records: Iterable[object],
    org: str | None,
    folder: Path | None,
) -> list[Refusal]:
    """Write the good records, and name the bad ones. It neither commits nor rolls back."""
    if not ports.store.has_outbox:
        raise RelayError(
            "submitting in a transaction needs the relay in the host's own PostgreSQL database: "
            "on SQLite an open transaction would stop every worker"
        )
    if inspect.iscoroutinefunction(getattr(connection, "commit", None)):
        raise RelayError("submit_in takes a synchronous connection")
    refused: list[Refusal] = []
    with closing(connection.cursor()) as cursor:
        for chunk in submitting.checked_chunks(ports, operation, records, org, folder, adopt=False):
            with reading(ports) as turn:
                identity = turn.tx.outbox.identity()
                storing.prefetch(turn, [each for _, each in chunk if isinstance(each, Submission)])
                judged = [(index, _foreseen(turn, each)) for index, each in chunk]
            refused += [Refusal(n, each) for n, each in judged if not isinstance(each, Submission)]
            _insert(cursor, [each for _, each in judged if isinstance(each, Submission)], identity)
    return refused


def _foreseen(
    turn: Turn, checked: Submission | InvalidRecordError
) -> Submission | InvalidRecordError:
    """What the worker would refuse as things stand, the host hears while it can still roll back."""
    try:
        if isinstance(checked, Submission):
            storing.foresee(turn, checked)
    except InvalidRecordError as error:
        return InvalidRecordError(*error.problems)
    return checked


def _insert(cursor: Any, submissions: list[Submission], identity: str) -> None:  # noqa: ANN401
    rows = [(*each.place, posting.pack(each), identity) for each in submissions]
    if not rows:
        return
    cursor.execute(_HAS_TABLES)  # first, since a statement that fails would end the transaction
    (has_tables,) = found.values() if isinstance(found := cursor.fetchone(), dict) else found
    if has_tables:
        cursor.executemany(_INSERT, rows)
    if not has_tables or cursor.rowcount != len(rows):
        raise RelayError("that connection is to another database than the relay's")
