"""Parses a PostgreSQL URL so that no part of its password can be taken for a host or a name."""

import re
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from gisrelay.domain.errors import SettingsError

# libpq splits at the first `@` or `/`, even inside a password, and its errors quote the rest.
_URL = re.compile(r"postgres(ql)?://([^:@/?=]*(:(?![^@]*\?\w+=)[^@/]*)?@)?[^@=?]*(\?[^@]*)?")


def parameters(url: str) -> dict[str, Any]:
    """Return libpq's connection parameters. An error never quotes the URL."""
    try:
        found = conninfo_to_dict(url) if _URL.fullmatch(url) else None
    except (psycopg.Error, ValueError):
        found = None
    if found is None or not re.fullmatch("[0-9,]*", str(found.get("port", ""))):
        raise SettingsError(
            "database: must be like postgresql://user@host:5432/name, "
            "with any @ / ? or % in a password written as %40 %2F %3F or %25"
        )
    return found
