"""Looks into a database of either kind, behind the relay's back."""

import sqlite3
from contextlib import closing

import pytest


def connect(database):
    if not database.startswith("postgresql://"):
        return sqlite3.connect(database, isolation_level=None)
    psycopg = pytest.importorskip("psycopg")
    return psycopg.connect(database, autocommit=True, options="-c search_path=gisrelay")


def ask(database, statement):
    with closing(connect(database)) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []
