"""Tells, without writing, whether a PostgreSQL database and role can hold a relay."""

from typing import Any

import psycopg

from gisrelay.domain.errors import StorageError


def check_encoding(raw: psycopg.Connection[Any], database: object) -> None:
    """Raises `StorageError`."""
    if (encoding := raw.info.parameter_status("server_encoding")) != "UTF8":
        raise StorageError(f"the database {database} is in {encoding}, and must be in UTF8")


def check(raw: psycopg.Connection, schema: str, database: object) -> None:
    """Raises `StorageError` unless the role can make the tables, or write to those that exist."""

    def holds(condition: str) -> bool:
        return raw.execute(f"SELECT {condition}".encode()).fetchone() == (True,)

    check_encoding(raw, database)
    role, tables = raw.info.user, f"SELECT FROM pg_tables WHERE schemaname = '{schema}'"
    if holds(f"EXISTS ({tables} AND tablename = 'format')"):
        if not holds(f"has_table_privilege('{schema}.stored_events', 'INSERT')"):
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
