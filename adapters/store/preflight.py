"""Tells, without writing, whether a PostgreSQL database and role can hold a relay."""

from collections.abc import Callable

from gisrelay.adapters.store.sql import Row, scalar
from gisrelay.domain.errors import StorageError

_WRITING = ("INSERT", "UPDATE", "DELETE")


def check_encoding(ask: Callable[[str], list[Row]], database: object) -> None:
    """Raise `StorageError` unless the database is in UTF-8."""
    if (encoding := scalar(ask("SHOW server_encoding"))) != "UTF8":
        raise StorageError(f"the database {database} is in {encoding}, and must be in UTF8")


def check(ask: Callable[[str], list[Row]], schema: str, database: object) -> None:
    """Raise `StorageError` unless the role can create the tables, or write to those that exist."""

    def holds(condition: str) -> bool:
        return bool(scalar(ask(f"SELECT {condition}")))

    check_encoding(ask, database)
    if holds("pg_is_in_recovery()"):
        raise StorageError(f"the database {database} is a standby; name the primary server")
    role = scalar(ask("SELECT current_user"))
    tables = f"SELECT FROM pg_tables WHERE schemaname = '{schema}'"
    if holds(f"EXISTS ({tables} AND tablename = 'format')"):
        rights = [f"has_table_privilege('{schema}.vault', '{each}')" for each in _WRITING]
        if not holds(" AND ".join([*rights, f"has_sequence_privilege('{schema}.turns', 'USAGE')"])):
            raise StorageError(
                f"in {database}, the role {role} may not write; use the role that made the tables"
            )
    elif holds(f"EXISTS ({tables})"):
        raise StorageError(f"in {database}, the schema {schema} is another program's")
    elif not holds(
        f"""coalesce(has_schema_privilege(to_regnamespace('{schema}'), 'CREATE'),
                     has_database_privilege(current_database(), 'CREATE'))"""
    ):
        raise StorageError(
            f"in {database}, the role {role} may not make the tables; have an administrator run "
            f'CREATE SCHEMA {schema} AUTHORIZATION "{role}"'
        )
