"""The stored format's number, and the statements that create its tables or migrate to them.

All SQL here is spelled as for SQLite. A connection's `define` translates it.
"""

import re
from collections.abc import Container
from importlib.resources import files

from gisrelay.application.ports.store import NewerFormatError
from gisrelay.domain.errors import StorageError

FORMAT = 2

DERIVED_TABLES = (
    "labels",
    "records",
    "tallies",
    "causes",
    "dues",
    "hours",
    "claims",
    "houses",
    "house_index",
    "parent_names",
    "settlements",
    "aliases",
    "endings",
    "exports",
    "incoming",
    "work",
    "holdups",
    "pauses",
    "organisations",
    "stream_states",
)

CLOSED_TO_FORMAT_1 = "a newer format by a newer gisrelay"
"""What migrations/2.sql leaves in `format.moved_to`. The database has not moved."""

_CREATION = re.compile(r"CREATE (?:TABLE|INDEX) (\w+)(?: ON (\w+))?")


def creation(identity: str) -> list[str]:
    """Return the statements that make every table but the log's."""
    first_row = f"INSERT INTO format (version, identity) VALUES ({FORMAT}, '{identity}')"
    return [*_statements("schema.sql"), first_row]


def migration(to_format: int) -> list[str]:
    """Return the statements that lead to that format from the one before it.

    They need not fill a derived table or make its indexes, since a rebuild follows.
    """
    return _statements(f"migrations/{to_format}.sql")


def missing_derived(present: Container[str]) -> list[str]:
    """Return the statements that make the derived tables and indexes which are not `present`."""
    found = filter(None, map(_CREATION.match, _statements("schema.sql")))
    return [
        each.string
        for each in found
        if (each[2] or each[1]) in DERIVED_TABLES and each[1] not in present
    ]


def checked_format(found: object, database: object) -> int:
    """Return a stored format number, unless this gisrelay must not use that database."""
    if not isinstance(found, int) or found < 1:
        raise StorageError(f"the database {database} is damaged: it has no format number")
    if found > FORMAT:
        raise NewerFormatError(
            f"the database {database} has format {found}, from a newer gisrelay; "
            f"this one reads formats up to {FORMAT}, so upgrade it"
        )
    return found


def _statements(name: str) -> list[str]:
    script = re.sub("--.*", "", files(__package__).joinpath(name).read_text(encoding="utf-8"))
    return list(filter(None, map(str.strip, script.split(";"))))
